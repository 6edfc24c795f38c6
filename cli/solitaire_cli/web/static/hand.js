// Turns clicks, taps, drags and keys into moves. It knows no rule: the server lists the legal moves,
// and says why any other is refused. A gesture is read in its turn, so that it finds the moves before it made.

import { changeOn } from "./changes.js";
import { inTurn, keyInTurn } from "./commands.js";
import { element, isForSomethingElse, keyOf, setBox } from "./dom.js";
import { Spots } from "./spots.js";
import { cardWords, isFoundation, parseMove, placeWords } from "./words.js";

const DOUBLE_TAP_MS = 450;
const CLICK_ECHO_MS = 300;
const LEAST_DRAG_PX = 6;
const KEY_PLACES = { w: "w", k: "r", d: "stock", 0: "t10" };

function overlap(a, b) {
  const width = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const height = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return Math.max(width, 0) * Math.max(height, 0);
}

export class Hand {
  // `onMove` gets each move that is tried, and resolves once its outcome is shown.
  // `onPoint` gets the legal moves of the card that is pointed at.
  constructor(table, { onMove, onPoint = () => {}, playsAtOneTap = () => false }) {
    Object.assign(this, { table, onMove, onPoint, playsAtOneTap });
    this.legal = null;
    this.held = null;
    this.hovered = null;
    this.drag = null;
    this.lastTap = { spot: null, time: -Infinity, played: false };
    this.releasedAt = -Infinity;
    this.targets = table.root.appendChild(element("div", "layer targets"));
    this.targets.ariaHidden = "true";
    this.voice = table.root.appendChild(element("p", "unseen"));
    this.voice.role = "status";
    this.spots = new Spots(table);
    table.addEventListener("draw", () => this.reset());

    const listen = (name, handle) => this.spots.root.addEventListener(name, (event) => handle(event, this.spots.of(event.target)));
    // A pointer's taps are taken as it lifts. A click that no pointer made is the keyboard's or a screen reader's.
    listen("click", (event, spot) => event.timeStamp - this.releasedAt > CLICK_ECHO_MS && this.tap(event, spot));
    listen("keyup", (event) => event.key === " " && event.preventDefault()); // or Firefox would click as well
    listen("pointerdown", (event, spot) => this.grab(event, spot));
    listen("pointermove", (event, spot) => this.move(event, spot));
    listen("pointerup", (event) => this.release(event));
    listen("pointercancel", () => this.letGo());
    listen("touchmove", (event) => event.preventDefault()); // or the browser takes a quick drag for a fling, and drops the next tap
    listen("pointerout", () => this.hover(null));
    listen("focusin", (event, spot) => event.target.matches(":focus-visible") && this.hover(spot));
    table.root.addEventListener("click", (event) => event.target === table.root && this.clickOnFelt(event));
    document.addEventListener("keydown", (event) => this.press(event));
  }

  // The legal moves in the position that is drawn. With null, the cards cannot be moved.
  allow(legal) {
    this.legal = legal;
    this.table.root.classList.toggle("live", legal !== null);
    this.hold(null);
  }

  show(position, legal, animates = true) {
    this.allow(legal && []); // the old moves do not fit the new position
    this.table.draw(position, animates);
    this.allow(legal);
  }

  // The focus goes with the cards, if it was on the table or on a control that has gone. It returns the change in words.
  follow(pilesBefore, played, focusedBefore) {
    const { words, arrivals } = changeOn(this.table, pilesBefore);
    const moved = played?.map((move) => parseMove(move).card).findLast(Boolean);
    const arrival = arrivals.find(({ card }) => card === moved) ?? arrivals.find(({ pile, source }) => pile.id !== source?.id);
    const hasGone = !focusedBefore.isConnected || focusedBefore.disabled || !focusedBefore.offsetParent;
    const isLost = focusedBefore !== document.body && hasGone;
    const spot = arrival && (this.spots.find(arrival) ?? this.spots.topOf(arrival.pile.id));
    if (isLost || this.spots.of(document.activeElement)) this.spots.takeFocus(spot);
    return words;
  }

  // A quick player is on the next card before the last move is drawn, so a press outlasts a redraw.
  reset() {
    this.hovered = null;
    this.spots.update();
    const spot = this.drag && this.spots.of(this.drag.spot.node);
    this.drag = spot && spot.card === this.drag.spot.card ? { ...this.drag, spot } : null;
    this.hold(null);
  }

  letGo() {
    this.drag = null;
    this.table.redraw();
  }

  movesOf(spot) {
    const start = spot.pile.place === "stock" ? "draw" : `${spot.card}:${spot.pile.place}-`;
    return (this.legal ?? []).filter((move) => move.startsWith(start));
  }

  // Any foundation will do for a card that only one of them takes.
  moveTo(spot, pile) {
    const move = `${spot.card}:${spot.pile.place}-${pile.place}`;
    if (this.legal.includes(move) || !isFoundation(pile.place) || isFoundation(spot.pile.place)) return move;
    return this.homeMove(spot) ?? move;
  }

  homeMove(spot) {
    return this.movesOf(spot).find((move) => isFoundation(parseMove(move).target));
  }

  // The card's move, if it has only one, or if all lead to empty columns.
  onlyMove(spot) {
    const moves = this.movesOf(spot);
    const isToGap = (move) => this.table.targetOf(move).isColumn && !this.table.targetOf(move).cards.length;
    return moves.length === 1 || moves.every(isToGap) ? moves[0] : undefined;
  }

  play(move) {
    this.hovered = null;
    this.hold(null);
    return this.onMove(move);
  }

  // If no foundation takes the card, the server says why.
  sendHome(spot) {
    return this.play(this.homeMove(spot) ?? `${spot.card}:${spot.pile.place}-up`);
  }

  sendHomeOrOn(spot) {
    if (this.homeMove(spot) || !this.movesOf(spot).length) return this.sendHome(spot);
    const move = this.onlyMove(spot);
    return move ? this.play(move) : this.hold(spot);
  }

  hold(spot) {
    this.held = spot;
    const run = spot ? this.table.deck.run(spot.pile, spot.depth) : [];
    for (const slot of this.table.deck.slots) slot.node.classList.toggle("chosen", run.includes(slot));
    for (const each of this.spots.all) each.node.ariaPressed = each.card ? String(each === spot) : null;
    if (spot) {
      const places = this.movesOf(spot).map((move) => placeWords(parseMove(move).target));
      this.voice.textContent = `${cardWords(spot.card)} can go ${places.length ? `to ${places.join(" or ")}` : "nowhere"}.`;
    }
    this.showTargets();
  }

  hover(spot) {
    if (spot === this.hovered) return;
    this.hovered = spot;
    if (!this.held) this.showTargets();
  }

  showTargets() {
    const spot = this.held ?? this.hovered;
    const moves = spot ? this.movesOf(spot) : [];
    const targets = moves.map((move) => {
      const target = element("div", this.held ? "target open" : "target");
      target.dataset.move = move;
      setBox(target, this.table.topBox(this.table.targetOf(move)));
      return target;
    });
    this.targets.replaceChildren(...targets);
    this.onPoint(moves);
  }

  // Write a few characters on the target of a move that is pointed at.
  tag(move, text, className) {
    const target = [...this.targets.children].find((each) => each.dataset.move === move);
    target?.replaceChildren(element("span", `tag ${className}`, text));
  }

  tap(event, seen) {
    if (seen) inTurn(() => this.legal && this.readTap(seen, event.timeStamp));
  }

  // A tap means the card that the player saw. If that has gone, it can still mean its pile, to draw or to put down.
  readTap(seen, time) {
    const last = this.lastTap;
    const isSecond = time - last.time < DOUBLE_TAP_MS && last.spot.pile.id === seen.pile.id;
    this.lastTap = { spot: seen, time, played: false };
    if (seen.pile.place === "stock") return this.play("draw");
    if (isSecond && last.played) return; // the rest of a double click must not play the card underneath
    const spot = this.spots.find(seen) ?? (this.held && this.spots.topOf(seen.pile.id));
    if (!spot) return;
    const onlyMove = !this.held && spot.card && this.playsAtOneTap() && this.onlyMove(spot);
    let outcome;
    if (onlyMove) outcome = this.play(onlyMove);
    else if (isSecond && spot.card && spot.card === last.spot.card) outcome = this.sendHomeOrOn(spot);
    else outcome = this.choose(spot);
    this.lastTap.played = outcome !== undefined;
    return outcome;
  }

  // Pick a card up, or put down the one that is held.
  choose(spot) {
    const { held } = this;
    if (spot.pile.place === "stock") return this.play("draw");
    if (!held || held.pile === spot.pile) return this.hold(spot.card && spot !== held ? spot : null);
    const move = this.moveTo(held, spot.pile);
    const isChangeOfMind = spot.pile.place === "w" || (!spot.pile.suit && this.movesOf(spot).length > 0);
    if (!this.legal.includes(move) && isChangeOfMind) return this.hold(spot.card ? spot : null);
    return this.play(move);
  }

  // The felt under a column counts as that column.
  clickOnFelt(event) {
    const point = { x: event.offsetX, y: event.offsetY, width: 1, height: 1 };
    inTurn(() => {
      const pile = this.held && this.table.piles.find((each) => overlap(point, this.reachOf(each)));
      const move = pile && this.moveTo(this.held, pile);
      return this.legal?.includes(move) ? this.play(move) : this.hold(null);
    });
  }

  reachOf(pile) {
    return pile.isColumn ? { ...pile.box, height: this.table.root.clientHeight } : pile.box;
  }

  grab(event, spot) {
    if (!this.legal || !spot || event.button !== 0 || !event.isPrimary) return;
    this.drag = { spot, x: event.clientX, y: event.clientY, box: null };
    spot.node.setPointerCapture(event.pointerId);
  }

  move(event, spot) {
    const { drag } = this;
    if (!drag) return event.pointerType === "mouse" && this.hover(spot);
    const dx = event.clientX - drag.x;
    const dy = event.clientY - drag.y;
    if (!drag.spot.card || (!drag.box && Math.hypot(dx, dy) < LEAST_DRAG_PX)) return;
    if (this.held !== drag.spot) this.hold(drag.spot);
    drag.box = { ...drag.spot.box, x: drag.spot.box.x + dx, y: drag.spot.box.y + dy };
    this.table.deck.carry(this.table.deck.run(drag.spot.pile, drag.spot.depth), dx, dy);
  }

  release(event) {
    const { spot, box } = this.drag ?? {};
    this.drag = null;
    this.releasedAt = event.timeStamp;
    if (box && this.legal) this.drop(spot, box);
    else this.tap(event, spot);
  }

  // Of the piles that the card touches, one that takes it comes first. It stays in the air until the table is redrawn.
  async drop(seen, box) {
    const cover = (pile) => overlap(box, this.reachOf(pile));
    const touched = this.table.piles.filter((pile) => pile.place !== "stock" && cover(pile) > 0);
    touched.sort((a, b) => cover(b) - cover(a));
    const isPutBack = !touched.length || touched[0].place === seen.pile.place;
    if (isPutBack) {
      this.table.redraw();
      this.hold(this.spots.find(seen)); // a tap that slipped still picks the card up
      return;
    }
    const hadItsTurn = await inTurn(async () => {
      const spot = this.legal && this.spots.find(seen);
      const moves = spot ? touched.map((pile) => this.moveTo(spot, pile)) : [];
      if (spot) await this.play(moves.find((move) => this.legal.includes(move)) ?? moves[0]);
      else this.table.redraw();
      return true;
    });
    if (!hadItsTurn) this.table.redraw();
  }

  press(event) {
    const action = this.legal && !isForSomethingElse(event) && this.actionOf(event);
    if (!action) return;
    event.preventDefault();
    keyInTurn(event, () => this.legal && action(this.spots.of(document.activeElement)));
  }

  // A function of the spot that has the focus in the key's turn.
  actionOf(event) {
    const key = keyOf(event);
    const pileId = KEY_PLACES[key] ?? `t${key}`;
    if (key.startsWith("arrow") && !event.target.matches("input, select")) {
      return (focused) => (focused ? this.spots.beside(focused, event.key) : this.spots.all[0]).node.focus();
    }
    if ((key === "enter" || key === " ") && this.spots.of(event.target)) return (focused) => focused && this.choose(focused);
    if (key === "escape") return () => this.letGo();
    if (key === "f") return (focused) => (this.held ?? focused)?.card && this.sendHome(this.held ?? focused);
    return this.spots.topOf(pileId) && (() => this.chooseByKey(this.spots.topOf(pileId)));
  }

  // "2" and then "5" moves whichever card of column 2 fits on column 5.
  chooseByKey(spot) {
    const sources = this.spots.all.filter((each) => each.card && each.pile === this.held?.pile);
    const isLegal = (source) => this.legal.includes(this.moveTo(source, spot.pile));
    if (this.held && !isLegal(this.held)) this.held = sources.find(isLegal) ?? this.held;
    if (spot.pile.place !== "stock") spot.node.focus();
    return this.choose(spot);
  }
}
