// All topics, and all groups.
import { get, to } from './api.js';
import { h } from './dom.js';
import { count, counted, size } from './format.js';
import { Pager, badge, checkbox, empty, heading, panel, table } from './parts.js';

export const groupState = (state) => badge(state === 'Stable' ? 'good' : state === 'Empty' ? null : 'warn', state);

function topicRow(topic) {
  const condition = topic.offline > 0 ? badge('bad', `${count(topic.offline)} offline`)
    : topic.under_replicated > 0 ? badge('warn', `${count(topic.under_replicated)} under-replicated`)
    : badge('good', 'in sync');
  return [
    topic.name,
    h('a', { href: to('topic', { name: topic.name }) }, topic.name),
    condition,
    count(topic.partition_count),
    count(topic.replication_factor),
    count(topic.offsets),
    size(topic.bytes),
    h('a', { href: to('records', { topic: topic.name }), 'aria-label': `Records of ${topic.name}` }, 'Records'),
  ];
}

// They outlast their views, so that going back finds the list as it was.
const topicsPager = new Pager(50);
const groupsPager = new Pager(50);

export class TopicsView {
  title = 'Topics';
  #pager = topicsPager;
  #showsInternal = false;

  async load() {
    this.topics = await get('topics');
  }

  draw() {
    const topics = this.topics.filter((topic) => this.#showsInternal || !topic.internal);
    const headings = ['Name', 'State', '#Partitions', '#Replicas', '#Offsets', '#Size', '#'];
    const tools = [
      checkbox('Internal topics', this.#showsInternal, (checked) => (this.#showsInternal = checked)),
      this.#pager.filter('Filter by name'),
    ];
    return [
      heading('Topics', h('span.quiet', counted(topics.length, 'topic'))),
      panel('All topics', tools, topics.length === 0
        ? empty('There is no topic yet. ', h('code', 'echo hello | klog produce orders'), ' makes one.')
        : this.#pager.show(topics, (page) => table(headings, page.map(topicRow)), (topic) => topic.name)),
    ];
  }
}

const groupRow = ({ group, state, protocol, coordinator, offset_lag: lag }) =>
  [group, h('a', { href: to('group', { name: group }) }, group), groupState(state), protocol, coordinator, count(lag)];

export class GroupsView {
  title = 'Groups';
  #pager = groupsPager;

  async load() {
    this.groups = await get('groups');
  }

  draw() {
    const headings = ['Name', 'State', 'Protocol', '#Coordinator', '#Offsets behind'];
    return [
      heading('Groups', h('span.quiet', counted(this.groups.length, 'group'))),
      panel('All groups', this.#pager.filter('Filter by name'), this.groups.length === 0
        ? empty('There is no group yet. ', h('code', 'klog consume orders -g billing'), ' starts one.')
        : this.#pager.show(this.groups, (page) => table(headings, page.map(groupRow)), ({ group }) => group)),
    ];
  }
}
