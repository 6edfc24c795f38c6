"use strict";
// Draws one position. Lengths are in card widths.

const CARD_HEIGHT = 1.375, PITCH = 1.12, MARGIN = 0.2, TOP = 0.6, COLUMNS_TOP = 3.15, LABEL_HEIGHT = 0.46;
const FACE_DOWN_STEP = 0.13, FACE_UP_STEP = 0.41, FAN_STEP = 0.56, COLUMN_ROOM = 5.4;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function shape(name, className) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg"), use = document.createElementNS(namespace, "use");
  use.setAttribute("href", `#shape-${name}`);
  svg.setAttribute("class", className);
  svg.append(use);
  return svg;
}

const rankLabel = (rank) => rank.replace("T", "10");
const colourOf = (suit) => ("DH".includes(suit) ? "red" : "black");

function parseMove(text) {
  const [card, source, target] = text.split(/[:-]/);
  return text === "draw" ? { source: "stock" } : { card, source, target };
}

function cardFace(name) {
  const [rank, suit] = name, pip = "JQK".includes(rank) ? shape(rank, "pip court") : shape(suit, "pip");
  const index = [element("b", "rank", rankLabel(rank)), shape(suit, "corner")];
  const card = element("div", `card ${colourOf(suit)}`, ...index, pip);
  card.dataset.card = name;
  return card;
}

const cardBack = () => element("div", "card back");
const emptyPlace = (text, kind = "") => element("div", `card place ${kind}`, element("b", "rank", rankLabel(text)));
const label = (text, kind = "") => element("div", `label ${kind}`, element("span", "", text));

class Table {
  constructor(root, rules, piles, columns) {
    Object.assign(this, { root, rules, piles, columns });
    // The top row holds the stock, the fanned waste and the foundations.
    this.fanStep = Math.min(FAN_STEP, (2 * FAN_STEP) / (rules.draw - 1));
    this.inner = Math.max(columns * PITCH, (2 + piles.length) * PITCH + (rules.draw - 1) * this.fanStep + 0.15);
    root.style.setProperty("--width", this.inner - (PITCH - 1) + 2 * MARGIN);
    root.style.setProperty("--height", COLUMNS_TOP + COLUMN_ROOM + CARD_HEIGHT + MARGIN);
  }

  // `move` is the one about to be made, if any. Its card and its target are outlined.
  draw(table, move) {
    this.root.replaceChildren();
    this.move = move ? parseMove(move) : {};
    this.drawTalon(table);
    this.drawFoundations(table);
    for (let column = 0; column < this.columns; column++) this.drawColumn(table, column);
    const runs = table.faceUp.map((run, column) => `column ${column + 1}: ${run.join(" ") || "empty"}`);
    this.root.setAttribute("aria-label", `${runs.join("; ")}; waste: ${table.fan.join(" ") || "empty"}`);
  }

  lay(item, x, y, place) {
    Object.assign(item.style, { left: `${MARGIN + x}em`, top: `${y}em` });
    if (place && place === this.move.source && item.dataset.card === this.move.card) item.classList.add("moving");
    this.root.append(item);
  }

  drawTalon(table) {
    this.lay(label("stock"), 0, TOP - LABEL_HEIGHT);
    this.lay(table.stock ? cardBack() : emptyPlace(""), 0, TOP, "stock");
    this.lay(label("waste"), PITCH + 0.4, TOP - LABEL_HEIGHT);
    if (!table.waste) this.lay(emptyPlace(""), PITCH, TOP);
    table.fan.forEach((name, index) => {
      const card = cardFace(name), onTop = index === table.fan.length - 1;
      if (!onTop) card.querySelector(".corner").style.cssText = "top: 0.42em; left: 0.06em";
      if (!onTop) card.querySelector(".pip").remove();
      this.lay(card, PITCH + index * this.fanStep, TOP, onTop && "w");
    });
    const below = TOP + CARD_HEIGHT + 0.08;
    this.lay(label(String(table.stock)), 0, below);
    this.lay(label(String(table.waste)), PITCH, below);
    this.lay(label(table.pass), this.inner - 1.5 * PITCH, below);
  }

  drawFoundations(table) {
    const left = this.inner - this.piles.length * PITCH;
    let targeted = false;
    this.piles.forEach(({ direction, suit }, index) => {
      const top = table.tops[index], x = left + index * PITCH;
      const card = top ? cardFace(top) : emptyPlace(direction === "up" ? "A" : "K", `home ${direction}`);
      if (!top) card.append(shape(suit, "pip"));
      if (this.rules.twoWay) {
        card.classList.add("rim", direction);
        card.append(shape(direction, "arrow"));
      }
      if (!targeted && direction === this.move.target && suit === this.move.card[1]) {
        const ranks = direction === "up" ? "A23456789TJQK" : "KQJT98765432A";
        targeted = ranks[top ? ranks.indexOf(top[0]) + 1 : 0] === this.move.card[0];
        card.classList.toggle("target", targeted);
      }
      this.lay(card, x, TOP, direction);
      if (direction !== this.piles[index - 1]?.direction) {
        const count = this.piles.filter((pile) => pile.direction === direction).length;
        const text = direction === "up" ? "Ace up" : "King down";
        this.lay(label(text, direction), x + ((count - 1) * PITCH) / 2, TOP - LABEL_HEIGHT);
      }
    });
  }

  drawColumn(table, column) {
    const place = `t${column + 1}`, hidden = table.faceDown[column], run = table.faceUp[column];
    const x = (column * (this.inner - PITCH)) / (this.columns - 1);
    const squeeze = Math.min(1, COLUMN_ROOM / (hidden * FACE_DOWN_STEP + Math.max(run.length - 1, 0) * FACE_UP_STEP));
    this.lay(label(String(column + 1)), x, COLUMNS_TOP - LABEL_HEIGHT);
    let y = COLUMNS_TOP;
    for (let index = 0; index < hidden; index++, y += FACE_DOWN_STEP * squeeze) this.lay(cardBack(), x, y);
    const cards = run.length ? run.map(cardFace) : [emptyPlace(this.rules.fill)];
    cards.forEach((card, index) => this.lay(card, x, y + index * FACE_UP_STEP * squeeze));
    if (place === this.move.source) {
      for (const card of cards.slice(run.indexOf(this.move.card))) card.classList.add("moving");
    }
    if (place === this.move.target) cards.at(-1).classList.add("target");
  }
}
