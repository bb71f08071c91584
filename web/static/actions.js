// Every button that changes something calls the JSON API from here.

import { afterUpdate, refresh } from "./live.js";

const dialog = document.getElementById("launch");
const form = dialog?.querySelector("form");

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const post = (url, body) => call(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) });

function toast(message, { href, failed } = {}) {
  const item = document.getElementById("toast").content.firstElementChild.cloneNode(true);
  item.classList.toggle("failed", Boolean(failed));
  item.querySelector("span").textContent = message;
  if (href) item.querySelector("a").href = href;
  else item.querySelector("a").remove();
  item.querySelector("button").addEventListener("click", () => item.remove());
  document.getElementById("toasts").replaceChildren(item);
  if (!failed) setTimeout(() => item.remove(), 8000);
}

function launched({ id }) {
  toast(`Launch ${id} started.`, { href: `/launches/${id}` });
  return refresh();
}

// A button is deaf until its request is answered, so that a double click launches once.
const pending = new WeakSet();

async function once(button, work, report = (error) => toast(error.message, { failed: true })) {
  if (pending.has(button)) return;
  pending.add(button);
  document.querySelector(".toast.failed")?.remove();
  await work().catch(report);
  pending.delete(button);
}

const ticks = (state = "") => [...document.querySelectorAll(`.tick${state}`)];

const actions = {
  materialize: ({ select }) => post("/api/launches", { select }).then(launched),
  options: async (data) => openDialog(data),
  ticked: async () => openDialog({ select: ticks(":checked").map((box) => box.value).join(" or ") }),
  post: ({ url, select }) => post(url, select && { select }).then(refresh),
  retry: ({ url }) => post(url).then(({ id }) => location.assign(`/launches/${id}`)),
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) once(button, () => actions[button.dataset.action](button.dataset));
});

function showTicks() {
  const all = document.getElementById("tick-all");
  if (!all) return;
  const count = ticks(":checked").length;
  all.checked = count > 0 && count === ticks().length;
  all.indeterminate = count > 0 && !all.checked;
  document.getElementById("tick-count").textContent = `${count} ticked`;
}

afterUpdate(showTicks);
document.addEventListener("change", ({ target }) => {
  if (target.id === "tick-all") ticks().forEach((box) => (box.checked = target.checked));
  showTicks();
});

function openDialog({ select, backfill, from = "", to = "" }) {
  form.reset();
  form.elements.select.value = select;
  form.elements.from.value = from;
  form.elements.to.value = to;
  form.elements.range.hidden = form.elements.range.disabled = !backfill;
  dialog.querySelector("h2").textContent = backfill ? "Backfill" : "Materialize";
  showConfirmation();
  say("");
  preview();
  dialog.showModal();
}

function selection() {
  const { select, upstream, downstream } = form.elements;
  if (!upstream.checked && !downstream.checked) return select.value;
  return `${upstream.checked ? "+" : ""}(${select.value})${downstream.checked ? "+" : ""}`;
}

function say(message, failed = false) {
  form.elements.summary.value = message;
  form.elements.summary.classList.toggle("failed", failed);
}

// Removed assets are listed, but never launched.
function describe({ assets, total, counts }) {
  const count = total - (counts.removed ?? 0);
  const keys = assets.filter((asset) => asset.status !== "removed").map((asset) => asset.key);
  if (count > keys.length) keys.push("…");
  return count ? `${count.toLocaleString("en")} asset${count === 1 ? "" : "s"}: ${keys.join(", ")}` : "No asset matches.";
}

async function preview() {
  const select = selection();
  const [message, failed] = await call(`/api/assets?${new URLSearchParams({ select, limit: 3 })}`).then(
    (list) => [select.trim() ? describe(list) : ""],
    (error) => [error.message, true],
  );
  if (select === selection()) say(message, failed);
}

// The form cannot be sent with a full refresh until its warning has been ticked too.
function showConfirmation() {
  const { confirmation, full_refresh: fullRefresh } = form.elements;
  confirmation.hidden = confirmation.disabled = !fullRefresh.checked;
}

form?.addEventListener("input", ({ target }) => {
  showConfirmation();
  if (!["select", "upstream", "downstream"].includes(target.name)) return;
  form.elements.confirmed.checked = false;
  preview();
});

form?.addEventListener("submit", (event) => {
  if (event.submitter.formMethod === "dialog") return;
  event.preventDefault();
  const { from, to, only, full_refresh: fullRefresh } = Object.fromEntries(new FormData(form));
  const request = { select: selection(), full_refresh: Boolean(fullRefresh), from, to, only_missing: only?.includes("missing"), only_failed: only?.includes("failed") };
  once(form, async () => {
    const launch = await post("/api/launches", request);
    dialog.close();
    ticks().forEach((box) => (box.checked = false));
    showTicks();
    await launched(launch);
  }, (error) => say(error.message, true));
});
