import { reasons } from './reasons.js';
import { terms, texts } from './texts.js';

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? 'en';
const column = /^zh/i.test(preferred) ? 1 : 0;
export const language = ['en', 'zh-CN'][column];

export const t = (key, ...values) => texts[key][column].replace(/\{(\d)\}/g, (_, i) => values[i]);

const labels = { ...reasons, ...terms };

/** Names a status or a reason. A shop's own reason stays as it is. */
export const term = (code) => (Object.hasOwn(labels, code) ? labels[code][column] : code);

const formatter = (options) => new Intl.NumberFormat(preferred, options).format;
const whole = formatter({ maximumFractionDigits: 0 });
const cents = formatter({ minimumFractionDigits: 2 });

export const count = (number) => whole(number.rawJSON ?? number);
export const compact = formatter({ notation: 'compact' });
export const percent = formatter({ style: 'percent' });
export const money = (minor) => cents(`${minor.rawJSON ?? minor}e-2`);

const dates = new Intl.DateTimeFormat(preferred, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
export const time = (text) => dates.format(new Date(text));
export const clock = new Intl.DateTimeFormat(preferred, { timeStyle: 'medium', hourCycle: 'h23' }).format;

export function age(ms) {
  const [unit, size] = [['day', 864e5], ['hour', 36e5], ['minute', 6e4]].find(([, size]) => ms >= 2 * size) ?? ['second', 1e3];
  return formatter({ style: 'unit', unit, unitDisplay: 'narrow', maximumFractionDigits: ms < 1e4 ? 1 : 0 })(ms / size);
}
