import { get, newestEvents } from './api.js';
import { Brokers } from './brokers.js';
import { chart } from './chart.js';
import { h } from './dom.js';
import { short, size } from './format.js';
import { Pager, checkbox, eventList, heading, panel } from './parts.js';

const isInternal = ({ topic }) => topic === '__consumer_offsets' || topic === '__transaction_state';

export class ClusterView {
  title = 'Cluster';
  #brokers = new Brokers();
  #pager = new Pager(100);
  #showsInternal = false;

  async load() {
    const events = newestEvents({ text: this.#pager.text, limit: 1000 });
    [this.activity, this.events] = await Promise.all([get('activity'), events]);
  }

  draw(status) {
    const { traffic } = this.activity;
    const events = this.events.filter((event) => this.#showsInternal || !isInternal(event));
    const tools = [
      checkbox('Internal topics', this.#showsInternal, (checked) => (this.#showsInternal = checked)),
      this.#pager.filter('Filter events'),
    ];
    return [
      heading('Cluster', h('code.quiet', status.bootstrap)),
      this.#brokers.draw(status, this.activity),
      h('div.cards', { key: 'charts' },
        chart('Records written', traffic, 'records_in', (number) => `${short(number)}/s`),
        chart('Bytes written', traffic, 'bytes_in', (number) => `${size(number)}/s`, 1024),
        chart('Bytes read', traffic, 'bytes_out', (number) => `${size(number)}/s`, 1024)),
      panel('Events', tools, this.#pager.show(events, eventList, (event) => `${event.type} ${event.message}`)),
    ];
  }
}
