// Where each pile and card lies, from the rules and the room that there is. Constants are in card widths.

import { RANKS } from "./words.js";

const CARD_HEIGHT = 1.4;
const PITCH = 1.09;
const WIDEST_PITCH = 1.4;
const COLUMN_ROOM = 4.9; // the least height left for the columns
const FAN_STEP = 0.46;
const WIDEST_FAN = 1.4;
const FACE_DOWN_STEP = 0.15;
const LEAST_FACE_DOWN_STEP = 0.06;
const FACE_UP_STEP = 0.4;
const SMALL_FACE_UP_STEP = 0.6; // a finger needs more

const WIDEST_CARD_PX = 118;
const SMALL_CARD_PX = 54;
const LABEL_PX = 17;
const SIDE_PILES = 4; // across, where the other piles lie beside the columns
const LONG_COLUMN = 5.6; // the height that a long one needs to be read with ease

const wholeWidth = (across, down) => Math.max(Math.floor(Math.min(across, down, WIDEST_CARD_PX)), 12);

export class Layout {
  constructor(rules, width, height) {
    this.rules = rules;
    this.margin = Math.min(width, height) < 500 ? 4 : 16;
    this.bottom = height - this.margin;
    this.fan = Math.min(FAN_STEP * (rules.draw - 1), WIDEST_FAN);

    // Where cards are small, the foundations get a row of their own, or a place beside the columns, if that reads better.
    const talon = (rules.reserve ? 3 : 2) * PITCH + this.fan;
    const foundations = rules.foundations.length * PITCH;
    const inOneRow = this.fit(width, height, 1, talon + 0.3 + foundations);
    const others = [this.fit(width, height, 2, Math.max(talon, foundations)), this.fitBeside(width, height, talon)];
    const fits = inOneRow.cardWidth < SMALL_CARD_PX ? [inOneRow, ...others] : [inOneRow];
    const ease = ({ cardWidth, columnRoom }) => Math.min(cardWidth, columnRoom / LONG_COLUMN);
    Object.assign(this, fits.toSorted((a, b) => ease(b) - ease(a))[0]);

    this.cardHeight = Math.round(this.cardWidth * CARD_HEIGHT);
    this.isSmall = this.cardWidth < SMALL_CARD_PX;
    const reach = Math.min(width - 2 * this.margin, this.span * this.cardWidth * 1.08);
    this.left = (width - reach) / 2;
    this.right = (width + reach) / 2;
    this.top = this.margin + 2;
    this.talonTop = this.rows === 2 ? this.top + this.cardHeight + 7 : this.top;
    this.columnsTop = this.top + LABEL_PX;
    if (this.rows) this.columnsTop = this.talonTop + this.cardHeight + this.labelsHeight(this.rows);
  }

  // With two rows, the stock's label lies beside it.
  labelsHeight(rows) {
    return rows === 1 ? 2 * LABEL_PX + 4 : LABEL_PX + 2;
  }

  fit(width, height, rows, topRow) {
    const span = Math.max(topRow, this.rules.columns * PITCH) - (PITCH - 1);
    const across = (width - 2 * this.margin) / span;
    const down = (height - 2 * this.margin - this.labelsHeight(rows)) / (rows * CARD_HEIGHT + COLUMN_ROOM);
    const cardWidth = wholeWidth(across, down);
    const columnRoom = height - 2 * this.margin - this.labelsHeight(rows) - rows * CARD_HEIGHT * cardWidth;
    return { rows, span, cardWidth, columnRoom, aside: 0 };
  }

  // No row lies above the columns: the stock is on their left, with two rows of foundations under it.
  fitBeside(width, height, talon) {
    const aside = Math.max(SIDE_PILES * PITCH, talon + 0.2) + 0.2;
    const span = aside + this.rules.columns * PITCH - (PITCH - 1);
    const columnRoom = height - 2 * this.margin - LABEL_PX;
    const down = (columnRoom - 4 * LABEL_PX) / (3 * CARD_HEIGHT);
    return { rows: 0, span, cardWidth: wholeWidth((width - 2 * this.margin) / span, down), columnRoom, aside };
  }

  box(x, y) {
    return { x: Math.round(x), y: Math.round(y), width: this.cardWidth, height: this.cardHeight };
  }

  // One of `count` piles, spread evenly about the middle of their part of the table.
  spread(index, count, y) {
    const left = this.left + this.aside * this.cardWidth;
    const pitch = Math.min((this.right - left - this.cardWidth) / (count - 1), WIDEST_PITCH * this.cardWidth);
    return this.box((left + this.right) / 2 + (index - (count - 1) / 2) * pitch - this.cardWidth / 2, y);
  }

  // Each has a place, a box, and its cards from the bottom up. A card has a box, and a name unless it is face down.
  piles(table) {
    const piles = [this.stock(table), this.waste(table)];
    if (this.rules.reserve) piles.push(this.reserve(table));
    piles.push(...table.foundations.map((top, index) => this.foundation(top, index)));
    piles.push(...table.columns.map((names, index) => this.column(names, index)));
    return piles;
  }

  stock(table) {
    const box = this.box(this.left, this.talonTop);
    const cards = table.stock.map((_, index) => {
      const thickness = Math.floor(index / 14) * (this.isSmall ? 0.5 : 1);
      return { name: null, ...this.box(box.x + thickness, box.y - thickness) };
    });
    return { id: "stock", place: "stock", box, cards };
  }

  waste(table) {
    const box = this.box(this.left + (PITCH + 0.04) * this.cardWidth, this.talonTop);
    const step = (this.fan * this.cardWidth) / Math.max(this.rules.draw - 1, 1);
    const firstFanned = Math.max(table.waste.length - this.rules.draw, 0);
    const cards = table.waste.map((name, index) => {
      const isFanned = this.rules.draw > 1 && index < table.waste.length - 1;
      return { name, isFanned, ...this.box(box.x + Math.max(index - firstFanned, 0) * step, box.y) };
    });
    return { id: "w", place: "w", box, cards };
  }

  reserve(table) {
    const x = this.rows === 2 ? this.right - this.cardWidth : this.left + (2 * PITCH + this.fan + 0.17) * this.cardWidth;
    const box = this.box(x, this.talonTop);
    return { id: "r", place: "r", box, cards: table.reserve.map((name) => ({ name, ...box })) };
  }

  foundation(top, index) {
    const { direction, suit } = this.rules.foundations[index];
    const box = this.foundationBox(index, this.rules.foundations.length);
    const ranks = direction === "up" ? [...RANKS] : [...RANKS].reverse();
    const height = top ? ranks.indexOf(top[0]) + 1 : 0;
    const cards = ranks.slice(0, height).map((rank) => ({ name: rank + suit, ...box }));
    return { id: `${direction}-${index}`, place: direction, suit, needs: ranks[height] + suit, box, cards };
  }

  foundationBox(index, count) {
    if (this.rows === 2) return this.spread(index, count, this.top);
    if (this.rows === 1) return this.box(this.right - ((count - 1 - index) * PITCH + 1) * this.cardWidth, this.top);
    const across = Math.max(SIDE_PILES, count / 2);
    const pitch = Math.min(PITCH, (this.aside - 1.2) / (across - 1));
    const row = Math.floor(index / across) + 1;
    const y = this.top + row * (this.cardHeight + LABEL_PX + 5) + LABEL_PX;
    return this.box(this.left + (index % across) * pitch * this.cardWidth, y);
  }

  // A long column closes up its face-down cards first. `shown` is how much of a covered card is left in sight.
  column(names, index) {
    const box = this.spread(index, this.rules.columns, this.columnsTop);
    const room = (this.bottom - this.columnsTop - this.cardHeight) / this.cardWidth;
    const faceDown = names.filter((name) => name === null).length;
    const covered = Math.max(names.length - faceDown - 1, 0);
    const usualStep = this.isSmall ? SMALL_FACE_UP_STEP : FACE_UP_STEP;
    const spare = (room - covered * usualStep) / Math.max(faceDown, 1);
    const downStep = Math.min(Math.max(spare, LEAST_FACE_DOWN_STEP), FACE_DOWN_STEP);
    const upStep = Math.min((room - faceDown * downStep) / Math.max(covered, 1), usualStep);
    const cards = names.map((name, depth) => {
      const offset = Math.min(depth, faceDown) * downStep + Math.max(depth - faceDown, 0) * upStep;
      const shown = depth < names.length - 1 ? upStep : CARD_HEIGHT;
      return { name, shown, ...this.box(box.x, box.y + offset * this.cardWidth) };
    });
    return { id: `t${index + 1}`, place: `t${index + 1}`, isColumn: true, box, cards };
  }
}
