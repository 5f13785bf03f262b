// Numbers, times and record bytes, as people read them.
import { h } from './dom.js';

export const count = (number) => (number == null ? '–' : number.toLocaleString('en'));
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
export const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;
export const sentence = (words) => `${words.charAt(0).toUpperCase()}${words.slice(1)}.`;

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(4)).toLocaleString('en', { maximumFractionDigits: 1 })} ${
    ['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]
  }`;
}

export function age(millis) {
  const units = [['d', 86_400_000], ['h', 3_600_000], ['min', 60_000], ['s', 1000]];
  const [unit, length] = units.find(([, each]) => millis >= each) ?? ['ms', 1];
  return `${Math.floor(millis / length)} ${unit}`;
}

// In UTC, like the command line. A record's timestamp can be any number.
export function time(millis) {
  const iso = millis < 0 ? null : new Date(millis).toJSON();
  if (!iso) return h('time', String(millis));
  const isToday = iso.slice(0, 10) === new Date().toJSON().slice(0, 10);
  return h('time', { datetime: iso, title: iso }, iso.slice(isToday ? 11 : 0, -1).replace('T', ' '));
}

const LONGEST_SHOWN = 20_000;
const DEEPEST_INDENT = 20;
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],"]+/g;

// Control characters would be invisible, or would reorder the text around them.
function visible(text) {
  const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
  return text.replace(hidden, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function isJson(text) {
  try {
    return /^\s*[{[]/.test(text) && JSON.parse(text) !== null;
  } catch {
    return false;
  }
}

// From its tokens, as parsing it would round long numbers and drop repeated names.
function laidOut(json, onOneLine) {
  let depth = 0;
  const gap = () => (onOneLine ? ' ' : `\n${'  '.repeat(Math.min(depth, DEEPEST_INDENT))}`);
  return [...json.matchAll(JSON_TOKEN)].map(([token, colon]) => {
    if (token === '{' || token === '[') depth += 1;
    if (token === '}' || token === ']') depth -= 1;
    if (/^[{[,]$/.test(token)) return token + gap();
    if (/^[}\]]$/.test(token)) return gap() + token;
    if (colon) return [h('span.json-name', visible(token.slice(0, -colon.length))), ': '];
    return h(token.startsWith('"') ? 'span.json-string' : 'span.json-literal', visible(token));
  });
}

// The key or the value of a record or a header: in full, or the start of it on one line.
export function bytes(holder, field, onOneLine = false) {
  const [text, base64] = [holder[field], holder[`${field}_base64`]];
  if (base64 != null) return [h('span.badge', 'base64'), ' ', bytes({ base64 }, 'base64', onOneLine)];
  if (!text) return h('em.quiet', text === '' ? 'empty' : 'null');
  const limit = onOneLine ? 300 : LONGEST_SHOWN;
  if (text.length <= limit) return isJson(text) ? laidOut(text, onOneLine) : visible(text);
  return [visible(text.slice(0, limit)), h('em.quiet', ` … and ${counted(text.length - limit, 'more character')}`)];
}
