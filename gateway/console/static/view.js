// Puts the server's pages on the screen, and keeps them current without moving what a person is about to press.

const STEADY_MS = 600;
const LINGER_MS = 5000;
const trusted = globalThis.trustedTypes?.createPolicy("pages", { createHTML: (html) => html });
const page = document.getElementById("page");
const steadyFrom = new WeakMap();
const overAt = new WeakMap();
const served = new WeakMap(); // each live region's markup, as it last came

const parse = (html) => new DOMParser().parseFromString(trusted?.createHTML(html) ?? html, "text/html");
export const all = (selector, within = page) => [...within.querySelectorAll(selector)];

// A button counts only once it has stood still for long enough to be seen.
export const isSteady = (button) => performance.now() >= steadyFrom.get(button);

function changing(change) {
  const place = (button) => JSON.stringify(button.getBoundingClientRect());
  const before = new Map(all("[data-post]").map((button) => [button, place(button)]));
  change();
  for (const button of all("[data-post]")) {
    if (before.get(button) !== place(button)) steadyFrom.set(button, performance.now() + STEADY_MS);
  }
}

export function show(html) {
  const next = parse(html);
  document.title = next.title;
  changing(() => page.replaceChildren(...next.body.childNodes));
  for (const region of all("[data-live]")) served.set(region, region.innerHTML);
}

export function update(html) {
  const next = parse(html);
  const names = (root) => all("[data-live], [data-queue]", root).map((region) => region.id).join();
  if (names(next) !== names(page)) return show(html); // an error page came or went
  document.title = next.title;
  changing(() => {
    for (const region of all("[data-live]")) refill(region, next.getElementById(region.id));
    for (const queue of all("[data-queue]")) extend(queue, next.getElementById(queue.id));
  });
}

function refill(region, next) {
  const selection = getSelection();
  if (served.get(region) === next.innerHTML) return;
  if (!selection.isCollapsed && region.contains(selection.anchorNode)) return; // it is being copied
  const focused = region.contains(document.activeElement) && document.activeElement.getAttribute("href");
  served.set(region, next.innerHTML);
  region.replaceChildren(...next.childNodes);
  all("a", region).find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

// A card that is over stays where it is for as long as any other waits, and new ones go last.
function extend(queue, next) {
  const cards = [...queue.children];
  const [had, has] = [cards, [...next.children]].map((list) => new Set(list.map((card) => card.id)));
  if (cards.every((card) => performance.now() > overAt.get(card) + LINGER_MS)) queue.replaceChildren();
  for (const card of cards.filter((each) => !has.has(each.id))) {
    if (!overAt.has(card)) retire(card, "No longer waiting.");
    card.removeAttribute("id"); // should the same thing be held again, it gets a new card
  }
  queue.append(...[...next.children].filter((card) => !had.has(card.id)));
}

export function retire(card, why) {
  overAt.set(card, performance.now());
  card.classList.add("over");
  for (const button of all("button", card)) button.disabled = true;
  card.querySelector(".ending").textContent = why;
}
