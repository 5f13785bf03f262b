// The brokers, with the buttons that break and mend them.
import { post } from './api.js';
import { h, redraw, reload } from './dom.js';
import { count } from './format.js';
import { badge, notice } from './parts.js';

const runs = (broker) => broker.state === 'running';
const VERBS = {
  kill: runs,
  pause: (broker) => runs(broker) && !broker.faults.includes('pause'),
  isolate: (broker) => runs(broker) && !broker.faults.includes('isolate'),
  start: (broker) => !runs(broker),
  heal: (broker) => broker.faults.some((fault) => fault !== 'power-cut'),
};
const FAULTS = { pause: 'paused', isolate: 'isolated', slow: 'slow', fail: 'failing', 'power-cut': 'without power' };

// The word for what is wrong with a broker, if anything is.
export const trouble = (broker) => (runs(broker) ? FAULTS[broker.faults[0]] : broker.state);

export class Brokers {
  #underWay = new Set();
  #pointedAt = new Map();
  #outcome = [];

  #command(status, broker, verb) {
    return `klog dev-cluster ${verb} ${broker.id}${status.name === 'default' ? '' : ` --name ${status.name}`}`;
  }

  async #act(command, verb, broker) {
    this.#underWay.add(command);
    this.#outcome = [];
    redraw();
    this.#outcome = await post('faults', { verb, broker: broker.id }).then(
      ({ warnings }) => warnings.map((words) => ['warn', words]),
      (error) => [['bad', error.message]],
    );
    this.#underWay.delete(command);
    reload();
  }

  #button(status, broker, verb) {
    const command = this.#command(status, broker, verb);
    const isBusy = this.#underWay.has(command);
    const applies = VERBS[verb](broker) && !isBusy;
    const point = () => {
      this.#pointedAt.set(broker.id, verb);
      redraw();
    };
    return h('button', {
      key: verb,
      class: verb,
      title: command,
      'aria-label': `${verb} broker ${broker.id}`,
      'aria-disabled': !applies,
      'aria-busy': isBusy,
      onclick: () => applies && this.#act(command, verb, broker),
      onfocus: point,
      onmouseenter: point,
    }, verb);
  }

  #card(status, broker, roles) {
    const tone = !runs(broker) ? 'bad' : trouble(broker) ? 'warn' : 'good';
    const verb = this.#pointedAt.get(broker.id) ?? (runs(broker) ? 'kill' : 'start');
    return h('article.broker.panel', { key: broker.id, class: tone, 'data-broker': broker.id },
      h('header',
        h('h2', `Broker ${broker.id}`),
        h('span.badges',
          status.controller === broker.id && badge('accent', 'controller'),
          broker.faults.length > 0 ? broker.faults.map((fault) => badge(tone, FAULTS[fault])) : badge(tone, broker.state))),
      roles && h('dl',
        h('div', h('dt', 'Address'), h('dd', broker.address)),
        h('div', h('dt', 'Leads'), h('dd', count(roles.leaders))),
        h('div', h('dt', 'In sync'), h('dd', `${count(roles.in_sync)} of ${count(roles.replicas)}`))),
      h('div.verbs', Object.keys(VERBS).map((each) => this.#button(status, broker, each))),
      h('code.command', this.#command(status, broker, verb)));
  }

  // Without `activity` the cards are small.
  draw(status, activity) {
    const rolesOf = (broker) => activity?.brokers.find(({ id }) => id === broker.id);
    return h('div', { key: 'brokers' },
      h('div.cards', status.brokers.map((broker) => this.#card(status, broker, rolesOf(broker)))),
      this.#outcome.map(([tone, words]) => notice(tone, words)));
  }
}
