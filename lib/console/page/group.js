import { get, newestEvents, to } from './api.js';
import { chart } from './chart.js';
import { h } from './dom.js';
import { age, count, sentence, time } from './format.js';
import { groupState } from './lists.js';
import { Pager, empty, eventList, heading, panel, table, warnings } from './parts.js';

const topicLink = (name) => h('a', { href: to('topic', { name }) }, name);

function memberRow(member) {
  const shares = [...Map.groupBy(member.assignment, (each) => each.topic)].map(([topic, partitions]) =>
    h('div', topicLink(topic), ` ${partitions.map((each) => each.partition).join(', ')}`));
  return [member.id, h('code', member.client_id), member.host.replace(/^\//, ''), shares.length > 0 ? shares : '–',
    h('code.quiet', member.id)];
}

function offsetRow(members, { topic, partition, committed, end_offset: end, lag, lag_exact: isExact, ...row }) {
  const waiting = h('a', { href: to('records', { topic, partition, from: committed }), title: 'The records that wait' },
    isExact ? '' : '~', count(lag));
  return [`${topic} ${partition}`, topicLink(topic), partition, count(committed), count(end),
    lag > 0 ? waiting : count(lag), lag > 0 && row.lag_ms != null ? age(row.lag_ms) : '–',
    h('code', members.find(({ id }) => id === row.member)?.client_id ?? '–')];
}

export class GroupView {
  interval = 1000;
  #members = new Pager(50);
  #offsets = new Pager(50);

  constructor({ name }) {
    this.title = name;
  }

  async load() {
    [this.group, this.events, [this.rebalance]] = await Promise.all([
      get('group', { name: this.title }),
      newestEvents({ group: this.title, limit: 50 }),
      newestEvents({ group: this.title, type: 'rebalance', limit: 1 }),
    ]);
  }

  #lastRebalance() {
    if (!this.rebalance) return empty('The events tell of none.');
    const { details, message, timestamp } = this.rebalance;
    return h('div.cause', h('p', sentence(details.cause ?? message)), h('p.quiet', 'At ', time(timestamp), ' UTC'));
  }

  draw() {
    const { group, state, protocol, assignor, coordinator, lag, members, offsets, history } = this.group;
    const facts = [`${protocol} protocol`, assignor, `coordinated by broker ${coordinator}`].filter(Boolean);
    const memberTable = (page) => table(['Client', 'Host', 'Assignment', 'Member'], page.map(memberRow));
    const offsetTable = (page) => table(['Topic', '#Partition', '#Committed', '#End', '#Lag', '#Age', 'Client'],
      page.map((row) => offsetRow(members, row)));
    return [
      heading(group, groupState(state), h('span.quiet', facts.join(' · '))),
      warnings(this.group.warnings),
      h('div.cards', { key: 'summary' },
        chart('Offsets behind', history, 'offset_lag', count),
        panel('Why it last rebalanced', null, this.#lastRebalance())),
      panel('Members', null, members.length > 0 ? this.#members.show(members, memberTable) : empty('None is known.')),
      panel('Offsets', h('span.quiet', 'Lag ', h('strong.lag', count(lag))),
        offsets.length > 0 ? this.#offsets.show(offsets, offsetTable) : empty('It has committed none.')),
      panel('Events', null, eventList(this.events)),
    ];
  }
}
