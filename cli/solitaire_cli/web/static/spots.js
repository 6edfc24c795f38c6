// An invisible button over each card that can be picked up, and over each empty place.
// They take the pointer and the keyboard's focus, and name the cards to a screen reader.

import { element, setBox } from "./dom.js";
import { cardWords } from "./words.js";

export class Spots {
  constructor(table) {
    this.table = table;
    this.root = table.root.appendChild(element("div", "layer spots"));
    this.groups = new Map();
    this.all = [];
    table.summary.hidden = true;
    this.root.addEventListener("focusin", (event) => this.makeTabStop(event.target));
  }

  // Buttons are kept where they can be, so that the focus stays, and a click that has begun is not lost.
  update() {
    const focusedPile = this.root.contains(document.activeElement) ? this.of(document.activeElement).pile.id : null;
    this.all = this.table.piles.flatMap((pile) => this.spotsOf(pile));
    if (focusedPile && !this.root.contains(document.activeElement)) this.topOf(focusedPile).node.focus();
    if (!this.root.querySelector("[tabindex='0']")) this.makeTabStop(this.all[0].node);
  }

  spotsOf(pile) {
    if (!this.groups.has(pile.id)) this.groups.set(pile.id, this.root.appendChild(element("div")));
    const group = this.groups.get(pile.id);
    group.role = "group";
    group.ariaLabel = this.table.describe(pile);
    const top = pile.cards.length - 1;
    const depths = pile.cards.map((_, depth) => depth).filter((depth) => pile.isColumn && pile.cards[depth].name);
    if (!depths.length) depths.push(top);
    while (group.children.length > depths.length) group.lastChild.remove();
    while (group.children.length < depths.length) group.append(Object.assign(element("button", "spot"), { tabIndex: -1 }));
    return depths.map((depth, index) => {
      const node = group.children[index];
      const box = pile.cards[depth] ?? pile.box;
      const card = box.name ?? null;
      setBox(node, box);
      node.dataset.place = pile.place;
      node.dataset.name = card ?? "";
      node.ariaLabel = this.labelOf(pile, card);
      return { node, pile, depth, card, box };
    });
  }

  labelOf(pile, card) {
    if (pile.place === "stock") return `Draw, ${this.table.describe(pile)}`;
    return card ? `${cardWords(card)}, ${this.table.nameOf(pile)}` : this.table.describe(pile);
  }

  makeTabStop(node) {
    for (const other of this.root.querySelectorAll("button")) other.tabIndex = other === node ? 0 : -1;
  }

  // Without a spot, the one that had it last.
  takeFocus(spot) {
    (spot?.node ?? this.root.querySelector("[tabindex='0']")).focus({ preventScroll: true });
  }

  // The spot that has this card at this place, if it is still there.
  find({ pile, depth, card }) {
    return this.all.find((spot) => spot.pile.id === pile.id && spot.depth === depth && spot.card === card);
  }

  of(node) {
    return this.all.find((spot) => spot.node === node);
  }

  topOf(pileId) {
    return this.all.findLast((spot) => spot.pile.id === pileId);
  }

  // The spot that an arrow key leads to. Left and right go from pile to pile, up and down along a column.
  beside(spot, key) {
    const { piles } = this.table;
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (sideways) return this.topOf(piles.at((piles.indexOf(spot.pile) + sideways) % piles.length).id);
    const step = key === "ArrowUp" ? -1 : 1;
    const inPile = this.all.find((other) => other.pile === spot.pile && other.depth === spot.depth + step);
    if (inPile) return inPile;
    const distance = (pile) => Math.abs(pile.box.x - spot.box.x) + 100 * Math.abs(pile.box.y - spot.pile.box.y);
    const beyond = piles.filter((pile) => Math.sign(pile.box.y - spot.pile.box.y) === step);
    const nearest = beyond.sort((a, b) => distance(a) - distance(b))[0];
    return nearest ? this.topOf(nearest.id) : spot;
  }
}
