// What several views are made of.
import { h, redraw, reload } from './dom.js';
import { count, sentence, time } from './format.js';

export const badge = (tone, ...words) => h('span.badge', { class: tone }, words);
export const empty = (...words) => h('p.empty', words);
export const notice = (tone, words) => h('p.notice', { class: tone, role: 'alert' }, sentence(words));
export const heading = (title, ...beside) => h('div.heading', h('h1', { tabindex: -1 }, title), beside);
export const warnings = (all) => all.slice(0, 3).map((words) => notice('warn', words));
export const panel = (title, tools, ...content) =>
  h('section.panel', { key: title, 'aria-label': title }, h('header', h('h2', title), tools), content);

export function checkbox(label, checked, change) {
  const onchange = (event) => {
    change(event.target.checked);
    redraw();
  };
  return h('label.check', h('input', { type: 'checkbox', checked, onchange }), label);
}

// A heading that starts with '#' is over numbers. Each row has its key first.
export function table(headings, rows) {
  const cell = (tag, column, content) => h(tag, { class: headings[column].startsWith('#') && 'number' }, content);
  return h('div.scrolls',
    h('table',
      h('thead', h('tr', headings.map((text, column) => cell('th', column, text.replace('#', ''))))),
      h('tbody', rows.map(([key, ...cells]) => h('tr', { key }, cells.map((each, at) => cell('td', at, each)))))));
}

// Shows a long list a page at a time, narrowed by what is typed.
export class Pager {
  text = '';
  #page = 0;

  constructor(size) {
    this.size = size;
  }

  filter(label) {
    const oninput = (event) => {
      this.text = event.target.value.trim().toLowerCase();
      this.#page = 0;
      redraw();
      reload();
    };
    return h('input', { type: 'search', value: this.text, placeholder: `${label}  /`, 'aria-label': label, oninput });
  }

  // `draw` gets the items of the page.
  show(all, draw, nameOf = () => '') {
    const items = all.filter((item) => nameOf(item).toLowerCase().includes(this.text));
    if (items.length === 0) return empty('Nothing matches.');
    const last = Math.ceil(items.length / this.size) - 1;
    const first = (this.#page = Math.max(0, Math.min(this.#page, last))) * this.size;
    const shown = items.slice(first, first + this.size);
    const step = (label, by, isAtEnd) => {
      const onclick = () => {
        this.#page += by;
        redraw();
      };
      return h('button', { 'aria-disabled': isAtEnd, onclick }, label);
    };
    const range = `${count(first + 1)} to ${count(first + shown.length)} of ${count(items.length)}`;
    return [
      last > 0 && h('div.pager', { key: 'pager' },
        h('span.quiet', range), step('Previous', -1, first === 0), step('Next', 1, this.#page === last)),
      draw(shown),
    ];
  }
}

const TONES = {
  bad: ['quorum_lost', 'broker_fenced', 'leader_lost', 'request_refused', 'producer_fenced', 'member_expelled'],
  warn: ['isr_shrunk', 'truncated', 'rebalance', 'member_left', 'transaction_open', 'transaction_aborted',
    'connection_closed'],
  good: ['isr_expanded', 'broker_serving', 'group_stable'],
  accent: ['leader_elected', 'controller_elected'],
};

export function eventList(events) {
  if (events.length === 0) return empty('Nothing has happened yet.');
  const row = ({ timestamp, type, broker, message }) =>
    h('li', { key: `${timestamp} ${broker} ${message}`, 'data-type': type },
      time(timestamp),
      h('span', badge(Object.keys(TONES).find((tone) => TONES[tone].includes(type)), type.replaceAll('_', ' '))),
      h('span', message));
  return h('ol.events', { tabindex: 0, 'aria-label': 'Events, newest first' }, events.map(row));
}
