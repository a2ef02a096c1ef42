import { find, get, newId, Problem, send } from '../api.js';
import { dialog } from '../dialog.js';
import { h } from '../dom.js';
import { money, t } from '../i18n.js';
import { button, field, href, toast } from '../parts.js';

function localTime(text) {
  const date = new Date(text);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

const text = { attributes: { required: true }, read: String };
const number = { attributes: { type: 'number', min: 0, required: true }, read: Number };
const optional = (placeholder) => ({ attributes: { type: 'number', min: 0, placeholder }, read: (value) => (value === '' ? null : Number(value)) });
const moment = { attributes: { type: 'datetime-local', step: 1, required: true }, write: localTime, read: (value) => new Date(value).toISOString() };
const tick = { attributes: { type: 'checkbox' }, read: (_, input) => input.checked };
const limit = optional(t('optional'));

const settingKinds = {
  startsAt: moment, endsAt: moment, groupTtl: text, payTimeout: text, groupSize: number, perOrderLimit: limit, perUserLimit: limit, turnAway: tick,
};
const itemKinds = {
  productId: text, price: number,
  soloPrice: optional(t('notOffered')), leaderPrice: optional(t('samePrice')), leaderUnits: optional('1'), quota: limit,
};

const fields = (kinds, values) => Object.entries(kinds).map(([name, { attributes, write = String }]) => (
  field(t(name), { name, ...attributes, checked: values[name] === true, value: values[name] == null ? '' : write(values[name]) })));

const valuesIn = (scope, kinds) => Object.fromEntries(Object.entries(kinds).map(([name, { read }]) => {
  const input = scope.querySelector(`[name=${name}]`);
  return [name, read(input.value, input)];
}));

/** The form cannot edit an item's tiers. It shows them, and keeps them while the row is for the same product. */
function itemRow(item) {
  const tiers = item.tiers && h('p.hint', t('tiersKept', item.productId, item.tiers.map(({ members, price }) => t('tier', money(price), members)).join(', ')));
  const row = h('.item', fields(itemKinds, item), button(t('remove'), () => row.remove(), 'quiet'), tiers);
  row.read = () => {
    const values = valuesIn(row, itemKinds);
    return { ...values, tiers: values.productId === item.productId ? item.tiers : undefined };
  };
  return row;
}

function settingsForm(activity, ...first) {
  const items = h('div', activity.items.map(itemRow));
  const content = h('div', h('.fields', first, fields(settingKinds, activity)), items, button(t('addItem'), () => items.append(itemRow({}))));
  return { content, read: () => ({ ...valuesIn(content, settingKinds), items: [...items.children].map((row) => row.read()) }) };
}

export function createActivity() {
  const draft = { startsAt: Date.now(), endsAt: Date.now() + 7 * 864e5, groupSize: 2, groupTtl: '24h', payTimeout: '15m', turnAway: true, items: [{}] };
  const { content, read } = settingsForm(draft, field(t('activityId'), { name: 'activityId', required: true }));
  const submit = async ({ activityId: { value: id } }) => {
    if (await find(['activities', id])) throw new Problem(409, t('activityExists'), 'activityId');
    await send('PUT', ['activities', id], read());
    location.hash = href('activity', { id });
  };
  dialog({ title: t('newActivity'), kind: 'wide', content, submit });
}

/** Lays only what was changed over the activity as it is on saving, so every other setting stays, shown or not. */
export async function editActivity(id, reload) {
  const { content, read } = settingsForm(await get(['activities', id]));
  const before = read();
  const submit = async () => {
    const changes = Object.entries(read()).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
    await send('PUT', ['activities', id], { ...await get(['activities', id]), ...Object.fromEntries(changes) });
    toast(t('saved'));
    reload();
  };
  dialog({ title: `${t('editActivity')} · ${id}`, kind: 'wide', content, submit });
}

/** Keeps one adjustment id, so that saving again after a lost answer adds nothing twice. */
export function addStock(product, reload) {
  const adjustmentId = newId();
  dialog({
    title: `${t('addStock')} · ${product}`,
    content: [field(t('delta'), { name: 'delta', type: 'number', required: true }), h('p.hint', t('deltaHint'))],
    submit: ({ delta }) => send('POST', ['products', product, 'stock'], { adjustmentId, delta: Number(delta.value) }).then(reload),
  });
}
