// Builds elements, and brings the page in line with them. A string only ever becomes a text node or an attribute's
// value, so nothing that a client has written can become markup.

const SVG_TAGS = new Set(['svg', 'path']);

// h('a.link.quiet', {href, onclick}, children...). The attributes may be left out. `key` tells siblings apart.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  const { key, style = {}, class: more, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes, ...(more ? [more] : []));
  element.key = key;
  element.handlers = {};
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element[name] = element.handlers[name] = value;
    else if (value === true) element.setAttribute(name, name.startsWith('aria-') ? 'true' : '');
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...rest.flat(Infinity).filter((child) => child !== false && child != null && child !== ''));
  return element;
}

// Changes as little as it can, so that focus, selection, scrolling and what was typed all stay.
export function patchChildren(shown, wanted) {
  const identity = (node) => `${node.nodeName} ${node.key}`;
  const spare = Map.groupBy(shown.childNodes, identity);
  const nodes = [...wanted.childNodes].map((node) => patch(spare.get(identity(node))?.shift(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  let place = shown.firstChild;
  for (const node of nodes) {
    if (node === place) place = place.nextSibling;
    else shown.insertBefore(node, place);
  }
}

function patch(shown, wanted) {
  if (!shown) return wanted;
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return shown;
  }
  for (const { name } of [...shown.attributes]) {
    if (!wanted.hasAttribute(name) && name !== 'open') shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) === value) continue;
    if (name === 'style') shown.style.cssText = value;
    else shown.setAttribute(name, value);
  }
  if (shown.type === 'checkbox' && 'onchange' in wanted.handlers) shown.checked = wanted.checked;
  for (const name of Object.keys({ ...shown.handlers, ...wanted.handlers })) shown[name] = wanted.handlers[name];
  shown.handlers = wanted.handlers;
  patchChildren(shown, wanted);
  return shown;
}

export const redraw = () => dispatchEvent(new Event('redraw'));
// Loads the view's data now, and not at its next turn.
export const reload = () => dispatchEvent(new Event('reload'));
