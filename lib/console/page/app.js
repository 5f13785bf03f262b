// Picks the view that the address names, and keeps it loaded and drawn.
// A view has a `title`, `load()` and `draw(status)`, and may have an `interval` and `adopt(parameters)`.
import { get, to } from './api.js';
import { trouble } from './brokers.js';
import { ClusterView } from './cluster.js';
import { h, patchChildren } from './dom.js';
import { GroupView } from './group.js';
import { GroupsView, TopicsView } from './lists.js';
import { badge, notice } from './parts.js';
import { RecordsView } from './records.js';
import { TopicView } from './topic.js';

const SECTIONS = [
  { label: 'Cluster', shortcut: 'c', views: { cluster: ClusterView } },
  { label: 'Topics', shortcut: 't', views: { topics: TopicsView, topic: TopicView, records: RecordsView } },
  { label: 'Groups', shortcut: 'g', views: { groups: GroupsView, group: GroupView } },
];
const USUAL_INTERVAL = 500;
const HIDDEN_INTERVAL = 20_000;

const homeOf = (section) => to(Object.keys(section.views)[0]);

let status = null;
let visit = { number: 0 };

function health() {
  if (!status) return null;
  if (status.isOutdated) return badge('bad', 'no answer');
  const troubled = status.brokers.filter(trouble);
  if (troubled.length === 0) return badge('good', 'all brokers run');
  return badge('warn', troubled.length > 1 ? `${troubled.length} brokers have faults or are down`
    : `broker ${troubled[0].id} is ${trouble(troubled[0])}`);
}

function draw() {
  const link = (section) => h('a', {
    href: homeOf(section),
    'aria-current': section === visit.section && 'page',
    'aria-keyshortcuts': section.shortcut,
  }, section.label, h('kbd', { 'aria-hidden': true }, section.shortcut));
  patchChildren(document.body, h('body',
    h('header.bar',
      h('span.brand', h('img', { src: 'icon.svg', alt: '' }), 'klog'),
      h('nav', { 'aria-label': 'Sections' }, SECTIONS.map(link)),
      h('span.cluster', status?.name, health())),
    h('main', { key: visit.number, class: visit.problem && 'outdated' },
      visit.problem && notice('bad', visit.problem),
      status?.controller === null && notice('warn', 'no broker is the controller, so leaders and ISRs cannot change'),
      visit.isLoaded && visit.view.draw(status))));
  document.title = `${visit.view.title} · klog`;
}

// One load of a visit runs at a time. A call meanwhile has another follow at once.
async function load(mine = visit) {
  clearTimeout(mine.timer);
  mine.isDue = true;
  if (mine.isLoading) return;
  Object.assign(mine, { isLoading: true, isDue: false });
  const outcomes = await Promise.allSettled([get('status').then((fresh) => (status = fresh)), mine.view.load()]);
  mine.isLoading = false;
  if (mine !== visit) return;
  if (status && outcomes[0].reason) status.isOutdated = true;
  mine.problem = outcomes.find((outcome) => outcome.reason)?.reason.message;
  const isFirst = !mine.isLoaded && !mine.problem;
  mine.isLoaded ||= isFirst;
  const interval = document.hidden ? HIDDEN_INTERVAL : (mine.view.interval ?? USUAL_INTERVAL);
  mine.timer = setTimeout(load, mine.isDue ? 0 : interval, mine);
  draw();
  if (isFirst && mine.number > 1) document.querySelector('h1').focus({ preventScroll: true });
}

function navigate() {
  const address = new URL(location.hash.slice(1) || '/', location.origin);
  const name = address.pathname.slice(1);
  const parameters = Object.fromEntries(address.searchParams);
  const section = SECTIONS.find(({ views }) => Object.hasOwn(views, name));
  const View = section?.views[name] ?? ClusterView;
  if (visit.view instanceof View && visit.view.adopt?.(parameters)) return draw();
  clearTimeout(visit.timer);
  visit = { number: visit.number + 1, section: section ?? SECTIONS[0], view: new View(parameters) };
  draw();
  load();
}

function onKey(event) {
  if (event.key === 'Escape') document.activeElement.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input:not([type=checkbox]), textarea')) return;
  const section = SECTIONS.find(({ shortcut }) => shortcut === event.key);
  if (section) location.hash = homeOf(section);
  if (event.key !== '/') return;
  event.preventDefault();
  document.querySelector('input[type=search]')?.focus();
}

addEventListener('hashchange', navigate);
addEventListener('keydown', onKey);
addEventListener('redraw', () => queueMicrotask(draw));
addEventListener('reload', () => load());
document.addEventListener('visibilitychange', () => load());
navigate();
