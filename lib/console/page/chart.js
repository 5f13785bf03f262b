import { h } from './dom.js';

const SHORTEST_SPAN = 30_000;

// The smallest round number that is not below `value`.
function ceiling(value, base) {
  const unit = base ** Math.floor(Math.log(Math.max(value, 1)) / Math.log(base));
  return unit * [1, 2, 5, 10, 20, 50, 100, 200, 500, base].find((factor) => factor * unit >= value);
}

// One field of samples that each have a timestamp, from the oldest to now. Bytes have 1024 as their `base`.
export function chart(title, samples, field, format, base = 10) {
  const end = samples.at(-1)?.timestamp ?? 0;
  const span = Math.max(SHORTEST_SPAN, end - (samples[0]?.timestamp ?? 0));
  const top = ceiling(Math.max(0, ...samples.map((sample) => sample[field])), base);
  const x = (sample) => (100 - (100 * (end - sample.timestamp)) / span).toFixed(2);
  const line = samples.map((sample) => `${x(sample)},${(100 - (100 * sample[field]) / top).toFixed(2)}`).join('L');
  const now = samples.length > 0 ? format(samples.at(-1)[field]) : '–';
  return h('figure.chart.panel', { key: title, 'data-field': field },
    h('figcaption', h('span', title), h('strong', now)),
    h('div.plot',
      h('span.top', format(top)),
      h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': `${title}: ${now}` },
        line && [h('path.area', { d: `M${x(samples[0])},100L${line}V100Z` }), h('path.line', { d: `M${line}` })])),
    h('div.axis', h('span', `${Math.round(span / 1000)} s ago`), h('span', 'now')));
}
