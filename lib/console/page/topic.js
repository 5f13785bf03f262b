// A topic: each partition as the logs of its replicas, along one axis of offsets.
import { get, newestEvents, to } from './api.js';
import { Brokers, trouble } from './brokers.js';
import { h } from './dom.js';
import { count, counted } from './format.js';
import { Pager, badge, checkbox, eventList, heading, panel } from './parts.js';

const MOST_GROUPS_SHOWN = 8;

export function topicHeading(name, current, ...beside) {
  const tab = (label, href) => h('a', { href, 'aria-current': label === current && 'page' }, label);
  return heading(name, beside, h('nav.tabs', { 'aria-label': 'Views of this topic' },
    tab('Partitions', to('topic', { name })), tab('Records', to('records', { topic: name }))));
}

// Zoomed, it starts a little before whoever is furthest behind, so that a lag of ten shows among millions.
function axisOf(logs, positions, isZoomed) {
  const ends = [...logs.map((log) => log.end_offset), ...positions.map((position) => position.committed)];
  const last = Math.max(0, ...logs.map((log) => log.end_offset));
  const start = Math.min(last, ...logs.map((log) => log.start_offset));
  const slowest = Math.min(last, ...ends);
  const first = isZoomed ? Math.max(start, slowest - Math.max(10, Math.ceil((last - slowest) / 4))) : start;
  const at = (offset) => (100 * (Math.min(Math.max(offset, first), last) - first)) / Math.max(last - first, 1);
  return { first, last, at };
}

const stretch = (selector, axis, from, until) =>
  h(selector, { style: { left: `${axis.at(from)}%`, width: `${axis.at(until) - axis.at(from)}%` } });

function replicaRow(partition, broker, log, axis, watermark) {
  const role = broker.id === partition.leader ? 'leader' : partition.isr.includes(broker.id) ? 'in sync' : 'out of sync';
  const tone = { leader: 'accent', 'in sync': 'good', 'out of sync': 'bad' }[role];
  const behind = log ? axis.last - log.end_offset : 0;
  return h('div.row', { key: broker.id, class: tone, 'data-broker': broker.id, 'data-role': role },
    h('span.who', `Broker ${broker.id}`, badge(tone, role), trouble(broker) && badge('warn', trouble(broker))),
    h('div.track', { class: log?.stale && 'stale' },
      log && stretch('div.held', axis, Math.min(log.end_offset, watermark), log.end_offset),
      log && stretch('div.committed', axis, log.start_offset, Math.min(log.end_offset, watermark)),
      log && h('div.watermark', { style: { left: `${axis.at(watermark)}%` } })),
    h('span.end', { title: log?.stale && 'As it last said' }, count(log?.end_offset)),
    h('span.behind', behind > 0 && `${count(behind)} behind`));
}

function groupRow({ group, committed }, axis, watermark) {
  return h('div.row.reader', { key: `group ${group}`, 'data-group': group },
    h('span.who', h('a', { href: to('group', { name: group }), title: group }, group), badge('violet', 'group')),
    h('div.track', stretch('div.read', axis, axis.first, committed),
      h('div.pin', { style: { left: `${axis.at(committed)}%` } })),
    h('span.end', count(committed)),
    h('span.behind', watermark > committed && `${count(watermark - committed)} behind`));
}

function drawPartition(status, partition, logs = [], positions = [], isZoomed) {
  const readers = positions.toSorted((one, other) => one.committed - other.committed).slice(0, MOST_GROUPS_SHOWN);
  const axis = axisOf(logs, readers, isZoomed);
  const watermark = partition.end_offset ?? Math.max(0, ...logs.map((log) => log.high_watermark));
  const { isr, replicas } = partition;
  const logOf = (id) => logs.find((log) => log.broker === id);
  const heldAt = logOf(partition.leader)?.held_at;
  return h('div.partition', { key: partition.partition, 'data-partition': partition.partition },
    h('div.summary',
      h('h3', `Partition ${partition.partition}`),
      (partition.leader == null || logOf(partition.leader)?.stale) && badge('bad', 'offline'),
      heldAt != null && badge('warn', `an open transaction holds back offset ${count(heldAt)} and later`),
      h('span.isr', badge(isr.length < replicas.length && 'warn', `ISR ${isr.length} of ${replicas.length}`)),
      h('span.quiet', `epoch ${partition.leader_epoch ?? '–'} · high watermark ${count(watermark)}`)),
    replicas.toSorted((one, other) => one - other)
      .map((id) => replicaRow(partition, status.brokers[id - 1], logOf(id), axis, watermark)),
    positions.filter((position) => readers.includes(position)).map((reader) => groupRow(reader, axis, watermark)),
    h('div.row', { key: 'axis' },
      h('span.quiet', positions.length > readers.length && counted(positions.length - readers.length, 'more group')),
      h('div.axis', h('span', count(axis.first)), h('span', count(axis.last)))));
}

export class TopicView {
  #brokers = new Brokers();
  #pager = new Pager(20);
  #isZoomed = false;

  constructor({ name }) {
    this.title = name;
  }

  async load() {
    [this.topic, this.events] = await Promise.all([
      get('topic', { name: this.title }),
      newestEvents({ topic: this.title, limit: 50 }),
    ]);
  }

  draw(status) {
    const { name, partitions, configs } = this.topic;
    const [logs, positions] = [this.topic.logs, this.topic.positions].map((all) =>
      Object.groupBy(all, (each) => each.partition));
    const draw = (each) => drawPartition(status, each, logs[each.partition], positions[each.partition], this.#isZoomed);
    const tools = [
      h('span.legend', h('i.committed'), 'committed', h('i.held'), 'not yet', h('i.watermark'), 'high watermark'),
      checkbox('Zoom to the end', this.#isZoomed, (checked) => (this.#isZoomed = checked)),
      partitions.length > this.#pager.size && this.#pager.filter('Partition number'),
    ];
    return [
      topicHeading(name, 'Partitions', h('span.quiet', counted(partitions.length, 'partition')),
        Object.entries(configs).map(([setting, value]) => badge(null, `${setting}=${value}`))),
      this.#brokers.draw(status),
      panel('Partitions', tools, this.#pager.show(partitions, (page) => page.map(draw), (each) => `${each.partition}`)),
      panel('Events', null, eventList(this.events)),
    ];
  }
}
