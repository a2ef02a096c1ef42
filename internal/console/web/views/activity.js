import { get, send } from '../api.js';
import { dialog } from '../dialog.js';
import { every, h } from '../dom.js';
import { count, percent, t, term, time } from '../i18n.js';
import { badge, bar, card, heading, loading, show, writeButton } from '../parts.js';
import { funnelOf, phaseOf, stockBar } from './activities.js';
import { addStock, editActivity } from './activity-form.js';
import { orderTable } from './order.js';

const share = (label, part, whole, tone) => h('.share',
  h('.spread', h('span', label), h('span', h('small', percent(part / whole || 0)), h('b', count(part)))), bar(part / whole, tone));

function funnel(stats) {
  const steps = funnelOf(stats);
  return card(t('funnel'), steps.map(([step, orders]) => share(t(step), orders, steps[0][1], 'decided')), h('p.hint', t('funnelHint')));
}

function reasons(title, counts, total, tone) {
  const counted = counts.reduce((sum, { orders }) => sum + orders, 0);
  return card(title, counts.map(({ reason, orders }) => share(term(reason), orders, counted, tone)),
    !counted && h('p.hint', t('noneSoFar')), counted < total && h('p.hint', t('sampled', count(counted), count(total))));
}

function pauseButton({ activityId, paused }, reload) {
  const action = paused ? 'resume' : 'pause';
  return writeButton(t(action), () => dialog({
    title: activityId, content: h('p', t(`${action}Hint`)), confirm: t(action),
    submit: () => send('POST', ['activities', activityId, action]).then(reload),
  }));
}

export function activity(query, signal) {
  const id = query.get('id') ?? '';
  const region = h('.view', [...loading().childNodes]);
  const reload = () => show(region, async () => {
    const [settings, stats, orders] = await Promise.all([
      get(['activities', id]), get(['activities', id, 'stats']), get(['orders'], { activityId: id, limit: 8 })]);
    return [
      h('div', heading([id, badge(phaseOf(settings))], pauseButton(settings, reload), writeButton(t('edit'), () => editActivity(id, reload))),
        h('p.hint', t('groupsOf', settings.groupSize), ' · ', time(settings.startsAt), ' – ', time(settings.endsAt))),
      card(t('stock'), settings.items.map((item) => h('.stocked', stockBar(item, stats), writeButton(t('addStock'), () => addStock(item.productId, reload))))),
      h('.cards',
        funnel(stats),
        reasons(t('refusals'), stats.rejected, stats.orders.rejected, 'accepted'),
        stats.turnedAway.length > 0 && reasons(t('turnedAway'), stats.turnedAway, 0, 'accepted'),
        reasons(t('closes'), stats.closed, stats.orders.closed, 'backlog')),
      card(t('latestOrders'), orders.items.length ? orderTable(orders.items) : h('p.hint', t('noneSoFar'))),
    ];
  });
  every(3000, signal, reload);
  return region;
}
