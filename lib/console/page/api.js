const token = new URLSearchParams(location.search).get('token') ?? '';

function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== '');
  return given.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join('&');
}

async function call(method, route, parameters = {}, body = undefined) {
  const response = await fetch(`api/${route}?${query(parameters)}`, {
    method,
    body,
    headers: { Authorization: `Bearer ${encodeURIComponent(token)}`, 'Content-Type': 'application/json' },
  }).catch(() => {
    throw new Error('the console does not answer; if the dev cluster is down, start it and open its new address');
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get('Content-Type') === 'application/json';
  throw new Error(isJson ? (await response.json()).message : (await response.text()).trim() || response.statusText);
}

export const get = (route, parameters) => call('GET', route, parameters);
export const post = (route, parameters, object) => call('POST', route, parameters, JSON.stringify(object));
export const newestEvents = async (parameters) => (await get('events', parameters)).reverse();

// The address of a view.
export const to = (view, parameters = {}) => `#/${view}?${query(parameters)}`.replace(/\?$/, '');
