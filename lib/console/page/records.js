// A topic's records: its tail, or pages from an offset or a time; and a form that sends one.
import { get, post, to } from './api.js';
import { h, redraw, reload } from './dom.js';
import { bytes, count, counted, time } from './format.js';
import { checkbox, empty, notice, panel, warnings } from './parts.js';
import { topicHeading } from './topic.js';

const PAGE_SIZE = 50;
const TAIL_LENGTH = 100;
const LARGEST_RECORD = 2 * 1024 * 1024;

const field = (label, control) => h('label.field', h('span', label), control);
const input = (name, value, placeholder, more = {}) =>
  h('input', { name, value, placeholder, autocomplete: 'off', spellcheck: 'false', ...more });

// The browser keeps them with the address, so that a reload or Back returns to the same page.
const savedPageStarts = () => history.state?.pageStarts ?? [''];

function submitted(act) {
  return (event) => {
    event.preventDefault();
    act(Object.fromEntries(new FormData(event.target)));
  };
}

// What `klog consume -o` takes, from an offset or a time as the list shows it.
function asRange(from) {
  if (/^\d\d:\d\d(:[\d.]+)?$/.test(from)) return `@${new Date().toJSON().slice(0, 11)}${from}`;
  if (/^(\d{4}-\d\d-\d\d|-[\d.]+[a-z]|now$)/.test(from)) return `@${from.replace(' ', 'T')}`;
  return from.replaceAll(',', '');
}

function recordOf({ key, value, headers, partition, tombstone }) {
  const pairs = headers.split(',').filter((pair) => pair.trim() !== '').map((pair) => pair.trim().split('='));
  return {
    key: key || null,
    value: tombstone ? null : value,
    headers: pairs.map(([name, ...rest]) => ({ key: name, value: rest.join('=') })),
    partition: partition === '' ? undefined : Number(partition),
  };
}

class Sender {
  #outcome = null;

  constructor(topic, onSent) {
    this.topic = topic;
    this.onSent = onSent;
  }

  async #send(record) {
    const isTooLarge = new Blob([JSON.stringify(record)]).size > LARGEST_RECORD;
    this.#outcome = isTooLarge ? ['bad', 'The console sends records of up to 2 MiB.'] : ['quiet', 'Sending…'];
    redraw();
    if (isTooLarge) return;
    this.#outcome = await post('records', { topic: this.topic }, record).then(
      (sent) => ['good', `Written to partition ${sent.partition} at offset ${count(sent.offset)}.`],
      (error) => ['bad', `Not confirmed: ${error.message}.`],
    );
    this.onSent();
    reload();
  }

  draw() {
    const onkeydown = (event) => {
      if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
    };
    const [tone, words] = this.#outcome ?? [];
    return panel('Send a test record', h('output', { class: tone }, words),
      h('form.send', { onsubmit: submitted((values) => this.#send(recordOf(values))) },
        field('Key', input('key', '', 'none')),
        field('Value', h('textarea', { name: 'value', rows: 1, placeholder: '{"id": 42}', onkeydown })),
        field('Headers', input('headers', '', 'a=1, b=2')),
        field('Partition', input('partition', '', 'by key', { type: 'number', min: 0 })),
        h('label.check', h('input', { type: 'checkbox', name: 'tombstone' }), 'Tombstone'),
        h('button.primary', { title: 'Ctrl+Enter' }, 'Send')));
  }
}

export class RecordsView {
  #records = [];
  #opened = new Set();
  #follows = true;
  #pageStarts = savedPageStarts();  // The cursor of each page up to this one.
  #answer = null;                   // The last one for this page.
  #problem = null;

  constructor({ topic, ...search }) {
    this.title = topic;
    this.search = search;
    this.sender = new Sender(topic, () => (this.#follows = true));
  }

  // A search that has yet to fill its page goes on at once.
  get interval() {
    const isSearching = this.search.from && this.#records.length < PAGE_SIZE && this.#answer?.remaining > 0;
    return isSearching && !this.#problem ? 50 : 500;
  }

  // Says whether this view can show that address too, which keeps the focus and what was typed.
  adopt({ topic, ...search }) {
    if (topic !== this.title || JSON.stringify(search) !== JSON.stringify(this.submittedSearch)) return false;
    this.search = search;
    this.#turnTo(savedPageStarts());
    return true;
  }

  #turnTo(pageStarts) {
    history.replaceState({ pageStarts }, '');
    this.#pageStarts = pageStarts;
    this.#records = [];
    this.#answer = this.#problem = null;
    reload();
  }

  async load() {
    const { from } = this.search;
    const pageStarts = this.#pageStarts;
    const limit = from ? PAGE_SIZE - this.#records.length : TAIL_LENGTH;
    if (limit === 0 || (!from && !this.#follows && this.#answer)) return;
    const after = this.#answer?.next ?? pageStarts.at(-1);
    const answer = await get('records', { ...this.search, topic: this.title, from: from && asRange(from), after, limit })
      .catch((error) => ({ problem: error.message }));
    if (pageStarts !== this.#pageStarts) return;
    this.#problem = answer.problem;
    if (answer.problem) return;
    this.#answer = answer;
    this.#records = [...this.#records, ...answer.records].slice(-TAIL_LENGTH);
  }

  #searchForm() {
    const { from, partition, key, text } = this.search;
    const onsubmit = submitted((values) => {
      const given = Object.entries({ ...values, from: values.from.trim() }).filter(([, value]) => value !== '');
      this.submittedSearch = Object.fromEntries(given);
      location.hash = to('records', { topic: this.title, ...this.submittedSearch });
    });
    return h('form.search', { onsubmit },
      field('From', input('from', from, 'newest; or start, 1200, -5m, 08:30')),
      field('Key is', input('key', key, 'any')),
      field('Contains', input('text', text, 'any text  /', { type: 'search' })),
      field('Partition', input('partition', partition, 'all', { type: 'number', min: 0 })),
      h('button.primary', 'Show'));
  }

  #row(record) {
    const key = `${record.partition} ${record.offset}`;
    const ontoggle = (event) => {
      this.#opened[event.target.open ? 'add' : 'delete'](key);
      if (event.target.open) this.#follows = false;  // Or newer records would push it away.
      redraw();
    };
    const part = (name, content) => [h('dt', name), h('dd', h('pre', content))];
    return h('details.record', { key, ontoggle },
      h('summary', h('span.number', record.partition), h('span.number', count(record.offset)), time(record.timestamp),
        h('code.key', bytes(record, 'key', true)), h('code.value', bytes(record, 'value', true))),
      this.#opened.has(key) && h('dl',
        part('Key', bytes(record, 'key')),
        part('Value', bytes(record, 'value')),
        record.headers.slice(0, 100).map((header) => part('Header', [bytes(header, 'key'), ': ', bytes(header, 'value')]))));
  }

  #tools() {
    if (!this.search.from) return checkbox('Follow', this.#follows, (checked) => (this.#follows = checked));
    const step = (label, applies, pageStarts) =>
      h('button', { 'aria-disabled': !applies, onclick: () => applies && this.#turnTo(pageStarts) }, label);
    const remaining = this.#answer?.remaining;
    return [
      h('span.quiet.remaining', remaining > 0 ? `${counted(remaining, 'offset')} to go` : remaining === 0 && 'At the end'),
      step('Previous', this.#pageStarts.length > 1, this.#pageStarts.slice(0, -1)),
      step('Next', this.#records.length === PAGE_SIZE, [...this.#pageStarts, this.#answer?.next]),
    ];
  }

  #nothing() {
    const { from, key, text } = this.search;
    if (this.#problem) return null;
    if (!this.#answer || this.#answer.remaining > 0) return empty('Searching…');
    if (from) return empty('No record from there on matches.');
    if (!key && !text) return empty('There is no committed record yet. New ones appear here.');
    return empty('None of the newest records matches. ',
      h('a', { href: to('records', { topic: this.title, ...this.search, from: 'start' }) }, 'Search from the start'));
  }

  draw() {
    const records = this.search.from ? this.#records : this.#records.toReversed();
    const headings = h('div.headings', { 'aria-hidden': true },
      h('span.number', 'Partition'), h('span.number', 'Offset'), h('span', 'Time, UTC'), h('span', 'Key'), h('span', 'Value'));
    return [
      topicHeading(this.title, 'Records'),
      this.sender.draw(),
      panel('Records', this.#tools(),
        this.#searchForm(),
        this.#problem && notice('bad', this.#problem),
        warnings(this.#answer?.warnings ?? []),
        records.length === 0 ? this.#nothing() : h('div.records', headings, records.map((record) => this.#row(record)))),
    ];
  }
}
