import { h } from '../dom.js';
import { count, money, t, term, time } from '../i18n.js';
import { activityLink, badge, card, facts, idLink, table } from '../parts.js';

const MOST_FREE_SEATS_DRAWN = 10;
const deadlines = { unpaid: 'payBy', confirmed: 'shipBy', shipped: 'receiveBy' };

const standing = ({ status, reason }) => [badge(status), reason && h('small', term(reason))];
const titled = (key, id, subject) => [t(key), h('span.id', id), standing(subject)];

const linesOf = (order) => (order.lines ?? (order.productId ? [order] : [])).map((line) => h('div', `${line.productId} × ${line.quantity}`));

export const orderTable = (orders) => table(orders,
  ['order', (order) => idLink(order.orderId)], ['user', (order) => idLink(order.userId)], ['product', linesOf],
  ['amount', (order) => (order.status === 'rejected' ? '–' : money(order.amount))], ['status', standing], ['time', (order) => time(order.placedAt)]);

function timeline(order) {
  const { status, reason } = order;
  const deadline = deadlines[status];
  const steps = [
    status === 'rejected' ? [order.placedAt, 'bad', term(status), term(reason)] : [order.placedAt, 'good', term('placed')],
    ...order.payments.map((payment) => [payment.receivedAt, payment.accepted ? 'good' : 'warn', t('paymentReceived'),
      [idLink(payment.paymentId), ' · ', money(payment.amount), payment.reason && ` · ${term(payment.reason)}`]]),
    ...['confirmed', 'shipped', 'completed'].map((step) => [order[`${step}At`], 'good', term(step)]),
    [order.remindedAt, 'info', t('reminded')],
    [order.closedAt, 'bad', term('closed'), term(reason)],
    ...order.refunds.map((refund) => [refund.createdAt, 'warn', t('refund'), [money(refund.amount), ' · ', term(refund.reason), ' ', badge(refund.status)]]),
    deadline ? [order[deadline], 'ahead', t(deadline)] : [],
  ].filter(([at]) => at).sort(([a], [b]) => new Date(a) - new Date(b));
  return h('ol.timeline', steps.map(([at, tone, title, detail]) => h(`li.${tone}`, h('.spread', h('b', title), h('small', time(at))), h('p.hint', detail))));
}

export const orderCards = (order) => h('.halves',
  card(titled('order', order.orderId, order), facts(
    ['user', idLink(order.userId)], ['activity', activityLink(order.activityId)], ['product', order.productId ?? (order.lines && linesOf(order))], ['quantity', count(order.quantity)],
    ['amount', order.status !== 'rejected' && money(order.amount)], ['group', order.solo ? t('solo') : order.groupId && idLink(order.groupId)],
    ['coupon', order.couponId], ['shopDiscount', order.shopDiscount && money(order.shopDiscount)],
    ['carrier', order.carrier], ['tracking', order.trackingNumber],
  ), facts(['metadata', order.metadata && h('pre', JSON.stringify(order.metadata, null, 2))])),
  card(t('timeline'), timeline(order)));

export function groupCard(group) {
  const { members, size } = group;
  const seatsLeft = group.status === 'open' ? group.seatsLeft : 0;
  const seat = ({ userId, orderId, paid }) => h(paid ? '.seat.good' : '.seat.warn',
    h('.avatar', [...userId].slice(-2).join('')), h('div', h('b', idLink(userId)), userId === group.leaderId && h('small', t('leader')),
      h('p.hint', idLink(orderId), ' · ', term(paid ? 'paid' : 'unpaid'))));
  const free = (label) => h('.seat.free', h('.avatar', '+'), label);
  return card(titled('group', group.groupId, group),
    h('p.hint', t('seatsPaid', members.filter(({ paid }) => paid).length, size), ' · ', group.settledAt ? time(group.settledAt) : t('until', time(group.endsAt))),
    h('.seats', members.map(seat),
      seatsLeft > MOST_FREE_SEATS_DRAWN ? free(t('freeSeats', seatsLeft)) : Array.from({ length: seatsLeft }, () => free(t('freeSeat')))));
}

export const paymentCard = (payment) => card(
  titled('payment', payment.paymentId, { status: payment.accepted ? 'accepted' : 'rejected', reason: payment.reason }),
  facts(['order', idLink(payment.orderId)], ['activity', activityLink(payment.activityId)], ['amount', money(payment.amount)],
    ['channel', payment.channel], ['time', time(payment.receivedAt)],
    ...payment.refunds.map((refund) => ['refund', [money(refund.amount), ' ', badge(refund.status)]])));
