// Keeps the page current: fetches its own URL again and changes only what differs,
// so that focus, scroll positions, ticks and typed text survive.

const listeners = [];
let timer;
let latest = 0;
let etag;

export function afterUpdate(listener) {
  listeners.push(listener);
  listener();
}

export async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const started = performance.now();
  try {
    const headers = etag ? { "If-None-Match": etag } : {};
    const response = await fetch(location.href, { headers, cache: "no-store", signal: AbortSignal.timeout(30000) });
    if (response.redirected) return location.assign(response.url);
    if (response.status >= 500) throw new Error(response.statusText);
    const html = await response.text();
    // A slow reply must not undo a later one.
    if (turn !== latest) return;
    if (response.status !== 304) update(html);
    etag = response.headers.get("ETag");
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  if (turn === latest) schedule(performance.now() - started);
}

// A page asks again after five times what it last cost, at the soonest, so that open tabs cannot swamp a server.
function schedule(cost) {
  const interval = Number(document.querySelector("main").dataset.refresh);
  if (!document.hidden) timer = setTimeout(refresh, Math.max(interval, Math.min(5 * cost, 15000)));
}

function update(html) {
  const next = new DOMParser().parseFromString(html, "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const replacement = next.getElementById(region.id);
    if (replacement) morph(region, replacement);
  }
  listeners.forEach((listener) => listener());
}

function morph(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== next.nodeValue) node.nodeValue = next.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    // Only scripts set a style; the content security policy keeps it from the server.
    if (!next.hasAttribute(name) && name !== "style") node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (!node.hasAttribute("data-scripted")) morphChildren(node, next);
}

// Elements with a data-key are matched by it, so that a row keeps its tick when rows above it come and go.
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function morphChildren(parent, next) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const pairs = [...next.childNodes].map((wanted) => [spare.get(identity(wanted))?.shift(), wanted]);
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  // Text is moved around the elements rather than the other way, because a moved element loses focus.
  let cursor = parent.firstChild;
  for (const [existing, wanted] of pairs) {
    if (existing?.nodeType === Node.ELEMENT_NODE) {
      while (cursor !== existing && cursor.nodeType !== Node.ELEMENT_NODE) {
        const text = cursor;
        cursor = cursor.nextSibling;
        text.remove();
      }
    }
    if (existing) morph(existing, wanted);
    if (existing && existing === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(existing ?? wanted, cursor);
  }
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});
schedule(0);
