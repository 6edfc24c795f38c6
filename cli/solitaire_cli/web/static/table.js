// Draws a position: the empty places, their labels, the cards, and an arrow for a move.

import { Deck } from "./deck.js";
import { element, setBox, shape, svgElement } from "./dom.js";
import { Layout } from "./layout.js";
import { cardWords, isFoundation, parseMove, placeWords, plural, rankLabel, suitWords } from "./words.js";

const middle = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

export class Table extends EventTarget {
  constructor(root, rules) {
    super();
    this.root = root;
    this.rules = rules;
    this.places = element("div", "layer");
    this.deck = new Deck(element("div", "layer cards"));
    this.marks = svgElement("svg", { class: "layer marks" });
    this.summary = element("p", "unseen");
    for (const layer of [this.places, this.deck.root, this.marks]) layer.ariaHidden = "true";
    root.append(this.places, this.deck.root, this.marks, this.summary);
    new ResizeObserver(() => this.position && this.redraw(false)).observe(root);
  }

  draw(position, animates = true) {
    this.position = position;
    this.pointed = null;
    this.redraw(animates);
  }

  redraw(animates = true) {
    this.layout = new Layout(this.rules, this.root.clientWidth, this.root.clientHeight);
    this.piles = this.layout.piles(this.position);
    this.root.style.setProperty("--card-width", `${this.layout.cardWidth}px`);
    this.root.style.setProperty("--card-height", `${this.layout.cardHeight}px`);
    this.places.replaceChildren(...this.piles.map((pile) => this.emptyPlace(pile)), ...this.labels());
    this.deck.lay(this.piles, this.layout.isSmall, animates);
    this.summary.textContent = this.piles.map((pile) => this.describe(pile)).join(". ");
    this.point(this.pointed);
    this.dispatchEvent(new Event("draw"));
  }

  pileAt(place) {
    return this.piles.find((pile) => pile.place === place);
  }

  // The pile that a move's card leaves, and its depth there.
  sourceOf(move) {
    const { card, source } = parseMove(move);
    const holdsIt = (pile) => pile.place === source && (!isFoundation(source) || pile.cards.at(-1)?.name === card);
    const pile = this.piles.findLast(holdsIt);
    return { pile, depth: card ? pile.cards.findLastIndex((each) => each.name === card) : pile.cards.length - 1 };
  }

  targetOf(move) {
    const { card, target = "stock" } = parseMove(move);
    return this.piles.find((pile) => pile.place === target && (!isFoundation(target) || pile.needs === card));
  }

  topBox(pile) {
    return pile.cards.at(-1) ?? pile.box;
  }

  // Outline a move's cards, and draw an arrow to their target. Null clears it.
  point(move) {
    this.pointed = move;
    this.marks.replaceChildren();
    if (!move) return;
    const { pile, depth } = this.sourceOf(move);
    const first = pile.cards[depth] ?? pile.box;
    const last = this.topBox(pile);
    this.marks.append(outline({ ...first, height: last.y + last.height - first.y }, "from"));
    if (move === "draw") return;
    const target = this.topBox(this.targetOf(move));
    this.marks.append(outline(target, "to"), arrow(middle(first), middle(target), first.width));
  }

  emptyPlace(pile) {
    const place = element("div", `place ${pile.isColumn ? "column" : pile.place}`);
    if (pile.isColumn && this.rules.fill !== "any") place.append(element("b", "", rankLabel(this.rules.fill)));
    if (pile.suit) place.append(element("b", "", pile.place === "up" ? "A" : "K"), shape(pile.suit));
    if (pile.suit && this.rules.twoWay) place.classList.add("two-way");
    if (pile.place === "r") place.append(element("b", "", "K"));
    if (pile.place === "stock") place.append(element("b", "", this.position.canRedeal ? "↻" : "×"));
    setBox(place, pile.box);
    return place;
  }

  labels() {
    const { layout, position } = this;
    const labels = this.piles.filter((pile) => pile.isColumn).map((pile) => label(pile.id.slice(1), pile.box, "above"));
    const left = `${position.stock.length} left`;
    const reserved = `reserve ${position.reserve.length}/${this.rules.reserve}`;
    if (layout.rows === 2) {
      const waste = this.pileAt("w").box;
      const beside = { ...waste, x: waste.x + (1 + layout.fan) * waste.width };
      labels.push(label(`${left}\n${position.pass}`, beside, "beside"));
      if (this.rules.reserve) labels.push(label(reserved, this.pileAt("r").box, "before"));
      return labels;
    }
    const isCrowded = this.rules.reserve && layout.isSmall; // the two captions would overlap, so they become one
    const captions = [`${left} · ${position.pass}`, ...(isCrowded ? [reserved] : [])];
    labels.push(label(captions.join(layout.rows ? " · " : "\n"), this.pileAt("stock").box, "below from-left"));
    if (this.rules.reserve && !isCrowded) labels.push(label(reserved, this.pileAt("r").box, "below"));
    if (this.rules.twoWay) {
      labels.push(label("Ace up", this.pileAt("up").box, "below from-left up"));
      labels.push(label("King down", this.pileAt("down").box, "below from-left down"));
    }
    return labels;
  }

  nameOf(pile) {
    return pile.suit ? `${placeWords(pile.place)} of ${suitWords(pile.suit)}` : placeWords(pile.place);
  }

  // For a screen reader.
  describe(pile) {
    if (pile.place === "stock") return `stock: ${plural(pile.cards.length, "card")}, ${this.position.pass}`;
    const inSight = pile.isColumn ? pile.cards : pile.cards.slice(pile.place === "w" ? -this.rules.draw : -1);
    const parts = inSight.filter((card) => card.name).map((card) => cardWords(card.name));
    if (inSight.length > parts.length) parts.unshift(`${inSight.length - parts.length} face down`);
    return `${this.nameOf(pile)}: ${parts.join(", ") || "empty"}`;
  }
}

function label(text, box, side) {
  const made = element("div", `label ${side}`, element("span", "", text));
  setBox(made, box);
  return made;
}

function outline({ x, y, width, height }, className) {
  return svgElement("rect", { class: className, x: x - 1, y: y - 1, width: width + 2, height: height + 2, rx: width / 10 });
}

function arrow(from, to, cardWidth) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const half = Math.max(cardWidth * 0.06, 3);
  const neck = length - 4.5 * half;
  const side = [[0, half * 0.6], [neck, half], [neck, half * 2.8]];
  const corners = [...side, [length, 0], ...side.map(([x, y]) => [x, -y]).reverse()];
  return svgElement("polygon", { points: corners.join(" "), transform: `translate(${from.x} ${from.y}) rotate(${degrees})` });
}
