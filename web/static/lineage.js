// Pan and zoom. The diagram sits in a scrolling box, so touch, wheel and keyboard pan by themselves.

import { afterUpdate } from "./live.js";

const limits = { min: 0.2, max: 2, readable: 0.7 };
const zooms = new WeakMap();

const viewport = () => document.querySelector(".viewport");

function setZoom(box, zoom, around = { x: box.clientWidth / 2, y: box.clientHeight / 2 }) {
  const svg = box.querySelector("svg");
  const next = Math.min(limits.max, Math.max(limits.min, zoom));
  const ratio = next / (zooms.get(box) ?? 1);
  const left = (box.scrollLeft + around.x) * ratio - around.x;
  const top = (box.scrollTop + around.y) * ratio - around.y;
  zooms.set(box, next);
  svg.style.width = `${size(box).width * next}px`;
  box.scrollTo(left, top);
}

const size = (box) => box.querySelector("svg").viewBox.baseVal;
const widthZoom = (box) => Math.min(1, (box.clientWidth - 1) / size(box).width);
const fittingZoom = (box) => Math.min(widthZoom(box), (box.clientHeight - 1) / size(box).height);

// The whole diagram if it can be read so; otherwise its top, as wide as fits.
const firstZoom = (box) => (fittingZoom(box) >= limits.readable ? fittingZoom(box) : Math.max(limits.readable, widthZoom(box)));

afterUpdate(() => {
  const box = viewport();
  if (!box) return;
  if (zooms.has(box)) return setZoom(box, zooms.get(box));
  box.addEventListener("wheel", zoomByWheel, { passive: false });
  setZoom(box, firstZoom(box), { x: 0, y: 0 });
  const focus = box.querySelector(".focus")?.getBoundingClientRect();
  const frame = box.getBoundingClientRect();
  if (focus) box.scrollBy(focus.x - frame.x - (frame.width - focus.width) / 2, focus.y - frame.y - (frame.height - focus.height) / 2);
});

document.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-zoom]")?.dataset.zoom;
  if (!step) return;
  const box = viewport();
  setZoom(box, step === "fit" ? fittingZoom(box) : zooms.get(box) * Number(step));
});

// A pinch on a trackpad arrives as a wheel with Ctrl held.
function zoomByWheel(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const box = event.currentTarget;
  const frame = box.getBoundingClientRect();
  setZoom(box, zooms.get(box) * Math.exp(-event.deltaY / 300), { x: event.clientX - frame.x, y: event.clientY - frame.y });
}

document.addEventListener("pointerdown", (down) => {
  const box = down.target.closest(".viewport");
  if (!box || down.pointerType !== "mouse" || down.button !== 0 || down.target.closest("a, [role=button]")) return;
  const origin = { x: box.scrollLeft + down.clientX, y: box.scrollTop + down.clientY };
  const drag = new AbortController();
  box.setPointerCapture(down.pointerId);
  box.addEventListener("pointermove", (move) => box.scrollTo(origin.x - move.clientX, origin.y - move.clientY), { signal: drag.signal });
  box.addEventListener("lostpointercapture", () => drag.abort(), { signal: drag.signal });
});
