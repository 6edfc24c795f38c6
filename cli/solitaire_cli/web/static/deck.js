// The cards on screen. Given where cards now lie, it works out which have moved, and slides them there.

import { cardFace, indexSize } from "./cards.js";
import { element, wantsLessMotion } from "./dom.js";

const SLIDE_MS = 230;
const TURN_MS = 200;
const EASING = "cubic-bezier(0.25, 0.8, 0.3, 1)";
const IN_THE_AIR = 200; // added to the z-index of a card that moves

const isSameSlot = (old, next) => old.pile === next.pile && old.depth === next.depth;

// Cards have no identity, as a page must not know the face-down ones. These pair old with new, the surest first.
const PAIRINGS = [
  (old, next) => isSameSlot(old, next) && old.name === next.name,
  (old, next) => isSameSlot(old, next) && (old.name === null || next.name === null),
  (old, next) => old.name !== null && old.name === next.name,
  () => true,
];

const translation = (x, y) => `translate(${x}px, ${y}px)`;

export class Deck {
  constructor(root) {
    this.root = root;
    this.slots = [];
  }

  lay(piles, isSmall, animates) {
    const slots = piles.flatMap((pile) => pile.cards.map((_, depth) => slotOf(pile, depth)));
    const unpaired = new Set(this.slots.toReversed());
    for (const fits of PAIRINGS) {
      for (const next of slots.filter((slot) => !slot.node)) {
        next.old = [...unpaired].find((old) => fits(old, next));
        next.node = next.old?.node;
        unpaired.delete(next.old);
      }
    }
    const isResized = isSmall !== this.isSmall;
    this.isSmall = isSmall;
    this.slots = slots;
    for (const slot of slots) this.place(slot, isResized, animates && !wantsLessMotion());
  }

  place(slot, isResized, animates) {
    const old = slot.old;
    delete slot.old;
    slot.node ??= this.root.appendChild(element("div", "card", element("div", "face")));
    const { node, name } = slot;
    slot.size = name && indexSize(this.isSmall, slot.shown);
    if (isResized || name !== old?.name || slot.size !== old.size) this.paint(slot);
    node.classList.toggle("buried", slot.isBuried);
    node.classList.toggle("fanned", Boolean(slot.isFanned));
    node.dataset.pile = slot.pile;
    if (animates && old && name !== old.name) {
      node.firstChild.animate({ transform: ["scaleX(0.05)", "none"] }, { duration: TURN_MS, easing: "ease-out" });
    }
    const hasMoved = !old || old.x !== slot.x || old.y !== slot.y;
    if (hasMoved || old.isHeld || old.pile !== slot.pile) this.slide(slot, animates && old, old?.isHeld || old?.pile !== slot.pile);
    node.style.zIndex = slot.depth + 1;
  }

  paint({ node, name, size }) {
    node.classList.toggle("back", name === null);
    node.firstChild.replaceChildren(...(name ? [cardFace(name, this.isSmall, size)] : []));
    if (name) node.dataset.card = name;
    else delete node.dataset.card;
  }

  slide(slot, animates, flies) {
    const { node } = slot;
    const from = animates ? getComputedStyle(node).transform : null;
    const to = translation(slot.x, slot.y);
    for (const animation of node.getAnimations()) animation.cancel();
    node.classList.remove("held");
    node.style.transform = to;
    if (!animates) return;
    const zIndex = slot.depth + 1 + (flies ? IN_THE_AIR : 0);
    node.animate({ transform: [from, to], zIndex: [zIndex, zIndex] }, { duration: SLIDE_MS, easing: EASING });
  }

  // A card, and those that lie on it.
  run(pile, depth) {
    return this.slots.filter((slot) => slot.pile === pile.id && slot.depth >= depth);
  }

  carry(run, dx, dy) {
    for (const slot of run) {
      slot.isHeld = true;
      for (const animation of slot.node.getAnimations()) animation.cancel();
      slot.node.classList.add("held");
      slot.node.style.transform = translation(slot.x + dx, slot.y + dy);
      slot.node.style.zIndex = 2 * IN_THE_AIR + slot.depth;
    }
  }
}

function slotOf(pile, depth) {
  const card = pile.cards[depth];
  const above = pile.cards[depth + 1];
  const isBuried = above !== undefined && above.x === card.x && above.y === card.y;
  return { ...card, pile: pile.id, depth, isBuried };
}
