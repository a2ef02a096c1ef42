import { find, get } from '../api.js';
import { h } from '../dom.js';
import { t } from '../i18n.js';
import { card, empty, heading, href, loading, paged, show } from '../parts.js';
import { groupCard, orderCards, orderTable, paymentCard } from './order.js';

// One id may name several things: a group has the id of the order that opened it.
async function lookUp(id) {
  const [ownOrder, ownGroup, payment, { items: bought }] = await Promise.all([
    find(['orders', id]), find(['groups', id]), find(['payments', id]), get(['orders'], { userId: id, limit: 1 })]);
  const order = ownOrder ?? (payment && await find(['orders', payment.orderId]));
  const seated = order && order.status !== 'rejected' && order.groupId && order.groupId !== id && await find(['groups', order.groupId]);
  const found = [payment && paymentCard(payment), order && orderCards(order), [seated, ownGroup].filter(Boolean).map(groupCard),
    bought.length > 0 && card(t('ordersOfUser'), ordersOf(id))];
  return found.flat().filter(Boolean);
}

function ordersOf(userId) {
  const list = paged((cursor) => get(['orders'], { userId, cursor, limit: 20 }), orderTable);
  list.reload();
  return list.region;
}

// An id may end in a space, but a pasted one more often does by mistake.
async function results(id) {
  const found = await lookUp(id);
  if (found.length) return h('.view', found);
  return id.trim() && id.trim() !== id ? results(id.trim()) : h('.card', empty('search', t('notFound'), t('notFoundHint')));
}

export function search(query) {
  const id = query.get('q') ?? '';
  const region = id ? loading() : h('.card', empty('search', t('searchPrompt'), t('searchHint')));
  const onsubmit = (event) => {
    event.preventDefault();
    const asked = event.target.elements.q.value;
    if (asked === id) dispatchEvent(new Event('hashchange'));
    else location.hash = href('search', { q: asked });
  };
  if (id) show(region, () => results(id));
  return h('.view', heading(t('search')), h('form.search', { onsubmit, role: 'search' },
    h('input', { name: 'q', value: id, placeholder: t('searchHint'), 'aria-label': t('searchHint'), required: true, autofocus: !id, autocomplete: 'off', autocapitalize: 'off' }),
    h('button.primary', t('search'))), region);
}
