// Puts the server's pages on the screen, and keeps them current without moving what a person is about to press.

const STEADY_MS = 600;
const LINGER_MS = 5000;
const trusted = globalThis.trustedTypes?.createPolicy("pages", { createHTML: (html) => html });
const page = document.getElementById("page");
const steadyFrom = new WeakMap();
const overAt = new WeakMap();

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
}

export function update(html) {
  const next = parse(html);
  const names = (root) => all("[data-live], [data-queue]", root).map((region) => region.id).join();
  if (names(next) !== names(page)) return show(html); // an error page came or went
  document.title = next.title;
  changing(() => {
    for (const region of all("[data-live]")) patch(region, next.getElementById(region.id));
    for (const queue of all("[data-queue]")) extend(queue, next.getElementById(queue.id));
  });
}

// A button that would do something else is another button, and must be seen before it counts.
const identity = (node) => [node.nodeName, node.id, node.dataset?.post && node.dataset.post + node.textContent].join();

// Changes only what differs, so that a selection, the focus and the place on the page stay as they are.
function patch(node, next) {
  if (node.isEqualNode(next) || node.dataset?.post) return;
  if (!node.attributes) return void (node.data = next.data);
  for (const { name } of [...node.attributes]) if (name !== "open" && !next.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  const wanted = new Set([...next.childNodes].map(identity));
  for (const child of [...node.childNodes]) if (!wanted.has(identity(child))) child.remove();
  let place = node.firstChild;
  for (const child of [...next.childNodes]) {
    let old = place;
    // Text matches only where it stands, or the space between two rows would pass over a row.
    while (old && child.attributes && identity(old) !== identity(child)) old = old.nextSibling;
    if (!old || identity(old) !== identity(child)) {
      node.insertBefore(child, place);
      continue;
    }
    while (place !== old) place = removed(place);
    patch(old, child);
    place = old.nextSibling;
  }
  while (place) place = removed(place);
}

function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

// A card that is over stays where it is for as long as any other waits, and new ones go last.
function extend(queue, next) {
  const cards = [...queue.children];
  const [had, has] = [cards, [...next.children]].map((list) => new Map(list.map((card) => [card.id, card])));
  if (cards.every((card) => performance.now() > overAt.get(card) + LINGER_MS)) queue.replaceChildren();
  for (const card of cards) {
    if (!has.has(card.id)) {
      if (!overAt.has(card)) retire(card, "No longer waiting.");
      card.removeAttribute("id"); // should the same thing be held again, it gets a new card
    } else if (!overAt.has(card)) patch(card, has.get(card.id));
  }
  queue.append(...[...next.children].filter((card) => !had.has(card.id)));
}

export function retire(card, why) {
  overAt.set(card, performance.now());
  card.classList.add("over");
  for (const button of all("button", card)) button.disabled = true;
  card.querySelector(".ending").textContent = why;
}
