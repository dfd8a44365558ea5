// What the dashboard's parts share. Text reaches the page only as text nodes.

export const $ = id => document.getElementById(id);

// el("p.quiet", "text", child) makes an element. Children that are false, null or undefined are left out.
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

const present = children => children.flat(2).filter(child => child !== false && child != null);

// fill leaves a node alone if nothing changed, so that selections and scrolling last.
export function fill(node, ...children) {
  const next = node.cloneNode(false);
  next.append(...present(children));
  if (!next.isEqualNode(node)) node.replaceChildren(...next.childNodes);
}

// On a phone a table has no header, and each cell shows its own label.
export function table(header, rows) {
  const cell = (content, i) => {
    const node = el("td", content);
    node.dataset.label = header[i];
    return node;
  };
  return el("div.scroll", el("table",
    el("thead", el("tr", header.map(label => el("th", label)))),
    el("tbody", rows.map(cells => el("tr", cells.map(cell))))));
}

export function bar(share, kind = "own") {
  const part = el(`i.${kind}`);
  part.style.width = `${(100 * share).toFixed(1)}%`;
  return el("span.bar", part);
}

export const whole = n => Math.round(n).toLocaleString("en");
export const count = (n, thing) => `${whole(n)} ${thing}${n === 1 ? "" : "s"}`;
export const percent = share => `${(100 * share).toFixed(1)}%`;
export const signed = (x, digits) => (x < 0 ? "−" : "+") + Math.abs(x).toFixed(digits);
export const sleep = millis => new Promise(wake => setTimeout(wake, millis));

export function span(seconds) {
  if (seconds < 90) return `${whole(Math.max(seconds, 0))} s`;
  if (seconds < 90 * 60) return `${whole(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${(seconds / 3600).toFixed(1)} h`;
  return count(Math.round(seconds / 86400), "day");
}

export const ago = time => `${span((Date.now() - new Date(time)) / 1000)} ago`;

// The server itself gives up on a report after a minute, and on other calls after three seconds.
const patience = path => ["status", "experiment", "exposure", "games"].includes(path) ? 70_000 : 10_000;

// call throws an Error in plain words, with the API's code if there was an answer.
export async function call(path, query, body) {
  const headers = {};
  const token = sessionStorage.getItem("foldin-token");
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body) headers["Content-Type"] = "application/json";
  let response, answer;
  try {
    response = await fetch(`v1/${path}?${new URLSearchParams(query ?? {})}`,
      { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(patience(path)) });
    answer = await response.json();
  } catch {
    throw new Error("The server does not answer.");
  }
  if (response.ok) return answer;
  const { code, message = "The server does not answer." } = answer.error ?? {}; // a proxy has errors of its own
  throw Object.assign(new Error(code === "timeout" ? "The server is up, but its Redis does not answer." : message), { code });
}
