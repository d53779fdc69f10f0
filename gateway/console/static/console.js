// Navigation, live updates, buttons and keys. The server renders every page.

import { Locked, request, signIn } from "./access.js";
import { all, isSteady, retire, show, update } from "./view.js";

const POLL_MS = 1000;
const PATIENCE_MS = 10_000;
const byId = (id) => document.getElementById(id);
const root = document.documentElement;
let visit = 0; // an answer that comes after the person has moved on is dropped
let refreshes = 0;
let stamp = null;
let toastTimer;

async function attempt(work) {
  try {
    await work();
    byId("offline").hidden = true;
  } catch (error) {
    stamp = null;
    if (error instanceof Locked) {
      byId("page").replaceChildren();
      byId("offline").hidden = true; // a console that was restarted does answer
      byId("locked").hidden = false;
      document.title = "Locked · Gatewright";
    } else if (error instanceof TypeError) byId("offline").hidden = false; // how `fetch` fails
    else throw error;
  }
}

// Where the person is on this page, for Back to return to.
function keepPlace() {
  if (root.classList.contains("loading")) return; // the history may already be at another page
  const item = document.activeElement.closest("[data-item]");
  history.replaceState({ top: scrollY, item: item?.id, offset: item?.getBoundingClientRect().top }, "");
}

function takePlace(kept) {
  const item = kept?.item && byId(kept.item);
  const start = all("[data-start]")[0];
  if (item) scrollBy(0, item.getBoundingClientRect().top - kept.offset); // newer rows may have come above it
  else if (kept) scrollTo(0, kept.top);
  else if (start) start.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
  focus(item || (kept ? null : start) || all("[data-queue] > *")[0]);
}

function focus(item) {
  const target = item?.hasAttribute("tabindex") ? item : item?.querySelector("a");
  (target ?? byId("main"))?.focus({ preventScroll: true });
}

async function open(url, push = true) {
  if (push) keepPlace();
  const mine = ++visit;
  root.classList.add("loading");
  await attempt(async () => {
    const html = await (await request(url)).text();
    if (mine !== visit) return;
    [visit, stamp] = [visit + 1, null];
    if (push) history.pushState(null, "", url);
    byId("locked").hidden = true;
    show(html);
    takePlace(history.state);
  });
  root.classList.remove("loading");
}

async function refresh() {
  const mine = [visit, ++refreshes].join();
  const response = await request(location.href);
  const html = await response.text();
  // An index that is a moment behind is no reason to take away the page that is being read.
  const isBehind = response.status === 202 && !byId("indexing");
  if (mine !== [visit, refreshes].join() || isBehind) return void (stamp = null);
  const wasIndexing = byId("indexing");
  update(html);
  if (wasIndexing && !byId("indexing")) takePlace(null);
}

async function poll() {
  const late = setTimeout(() => (byId("offline").hidden = false), PATIENCE_MS);
  try {
    await catchUp();
  } finally {
    clearTimeout(late);
    setTimeout(poll, POLL_MS);
  }
}

async function catchUp() {
  if (!root.classList.contains("paused")) {
    await attempt(async () => {
      const now = await (await request("/stamp")).text();
      if (now === stamp) return;
      stamp = now;
      await refresh();
    });
  }
}

function toast(text, failed) {
  Object.assign(byId("toast"), { textContent: text, className: failed ? "toast failed" : "toast" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), failed ? 15_000 : 4000);
}

async function press(button) {
  if (button.disabled || !isSteady(button)) return;
  const card = button.closest("[data-queue] > *");
  card?.focus({ preventScroll: true });
  button.disabled = true;
  await attempt(async () => {
    const response = await request(button.dataset.post, "POST");
    const text = await response.text();
    toast(text, !response.ok);
    if (response.ok && card) retire(card, button.dataset.done);
    await refresh();
  });
  button.disabled = Boolean(card?.classList.contains("over"));
}

function step(by) {
  const items = all("[data-item]");
  const at = items.indexOf(document.activeElement.closest("[data-item]"));
  const onward = by > 0 ? items.slice(at + 1) : items.slice(0, Math.max(at, 0)).reverse();
  const item = onward.find((each) => !each.classList.contains("over"));
  if (item) focus(item);
  item?.scrollIntoView({ block: "nearest" });
}

// Only the card that has the focus is answered, and the focus never moves to another by itself.
function answer(key) {
  const card = document.activeElement.closest("[data-queue] > *");
  const { top, bottom } = card?.getBoundingClientRect() ?? {};
  const button = bottom > 0 && top < innerHeight && card.querySelector(`[aria-keyshortcuts="${key}"]`);
  if (button) press(button);
}

const commands = {
  j: () => step(1),
  k: () => step(-1),
  o: answer,
  s: answer,
  d: answer,
  p: () => root.classList.toggle("paused"),
  "?": () => byId("help").showModal(),
  async "/"() {
    if (!byId("search")) await open("/feed");
    byId("search")?.select();
  },
  t() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = localStorage.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  },
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").open) return;
  if (target.matches("input, select")) return key === "Escape" && target.blur();
  if (event.repeat && key !== "j" && key !== "k") return target.matches("button") && event.preventDefault();
  if (/^[0-9]$/.test(key)) document.querySelector(`nav.menu a[aria-keyshortcuts="${key}"]`)?.click();
  else if (Object.hasOwn(commands, key)) {
    event.preventDefault();
    commands[key](key);
  }
});

addEventListener("click", (event) => {
  const target = event.target.closest("a[href], [data-post], [data-command]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (target.dataset.post) event.detail < 2 && press(target);
  else if (target.dataset.command) commands[target.dataset.command]();
  else open(target.getAttribute("href"));
});

addEventListener("submit", (event) => {
  if (event.target.method === "dialog") return;
  event.preventDefault();
  const given = [...new FormData(event.target)].filter(([, value]) => value);
  open(`${event.target.getAttribute("action")}?${new URLSearchParams(given)}`);
});

async function start() {
  await attempt(signIn);
  await open(location.href, false);
}

history.scrollRestoration = "manual"; // a page comes after its address, too late for the browser to do it
addEventListener("scrollend", keepPlace);
addEventListener("popstate", () => (location.hash ? start() : open(location.href, false)));
if (localStorage.theme) root.dataset.theme = localStorage.theme;
await start();
setTimeout(poll, POLL_MS);
