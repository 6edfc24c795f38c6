// Steps through a reviewed game, or through a line that leaves it: a mistake's better line, or the solver's win.

import { Curve } from "./curve.js";
import { byId, isForSomethingElse, keyOf, link } from "./dom.js";
import { explainBetterLine, explainHindsight, explainMove, explainWinningLine, listFindings } from "./explain.js";
import { Table } from "./table.js";
import { moveWords } from "./words.js";

const PLAY_MS = 500;
const ADDRESS_MS = 200; // browsers limit how often the address may change
const KEYS = {
  home: "first",
  arrowleft: "back",
  " ": "play",
  arrowright: "next",
  end: "last",
  m: "next-mistake",
  b: "better-line",
  t: "turning-point",
  w: "line",
};

// The game up to the position `start`, and then the line's moves.
function branchOff(game, start, line) {
  const join = (part) => [...game[part].slice(0, start), ...line[part]];
  return { start, moves: join("moves"), tables: join("tables") };
}

export class Viewer extends EventTarget {
  constructor(data) {
    super();
    this.data = data;
    this.winningLine = data.hindsight?.line && branchOff(data.game, data.hindsight.lastWinnable, data.hindsight.line);
    this.track = data.game;
    this.position = 0;
    this.isSuspended = false; // while something else has the table
    document.body.classList.toggle("no-hindsight", !data.hindsight);
    byId("viewer").hidden = false;
    byId("turning-point").hidden = !this.winningLine;
    byId("next-mistake").disabled = !data.mistakes.length;
    this.table = new Table(byId("table"), data.rules);
    this.curve = new Curve(data, (position) => this.goAlong(position));
    listFindings(data);
    this.listen();
  }

  get isOnLine() {
    return this.track !== this.data.game;
  }

  get isOnWinningLine() {
    return this.track === this.winningLine;
  }

  // On a line, it is where the line left the game.
  get gamePosition() {
    return this.track.start ?? this.position;
  }

  // The review's view of the move there, if that was a mistake.
  get mistake() {
    const judged = this.data.judged[this.gamePosition];
    return judged?.kind && !this.isOnWinningLine ? judged : null;
  }

  listen() {
    const stride = (event) => (event.shiftKey ? 10 : 1);
    const actions = {
      first: () => this.goAlong(0),
      back: (event) => this.goAlong(this.position - stride(event)),
      play: () => this.togglePlay(),
      next: (event) => this.goAlong(this.position + stride(event)),
      last: () => this.goAlong(Infinity),
      "next-mistake": () => this.goToNextMistake(),
      "turning-point": () => this.winningLine && this.jumpTo(this.winningLine.start),
      line: () => this.toggleLine(this.winningLine),
      "better-line": () => this.toggleBetterLine(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    byId("slider").addEventListener("input", (event) => this.goAlong(Number(event.target.value)));
    const hasTheKeys = (event) => !this.isSuspended && !isForSomethingElse(event);
    document.addEventListener("keydown", (event) => {
      const action = actions[KEYS[keyOf(event)]];
      if (!action || !hasTheKeys(event)) return;
      event.preventDefault();
      action(event);
    });
    // Space plays or pauses wherever the focus is. Firefox would press a focused button as the key comes up.
    document.addEventListener("keyup", (event) => event.key === " " && hasTheKeys(event) && event.preventDefault());
    document.addEventListener("click", (event) => event.target.hash && this.goToLink(event.target.hash));
    window.addEventListener("hashchange", () => this.goToLink(location.hash));
  }

  goToLink(hash) {
    this.jumpTo(Number(/^#move-(\d+)$/.exec(hash)?.[1] ?? 1) - 1);
  }

  goToNextMistake() {
    const numbers = this.data.mistakes.toSorted((a, b) => a - b);
    const next = numbers.find((number) => number - 1 > this.gamePosition) ?? numbers[0];
    if (next) this.jumpTo(next - 1);
  }

  // To a position of the game, from a link that may be far from the table.
  jumpTo(position) {
    this.go(position, this.data.game);
    window.scrollTo(0, 0);
    document.querySelector("aside").scrollTo(0, 0);
  }

  toggleLine(line) {
    if (this.isOnLine) return this.go(this.leftAt, this.data.game);
    if (!line) return;
    this.leftAt = this.position;
    this.go(line.start, line);
    window.scrollTo(0, 0);
  }

  toggleBetterLine() {
    this.toggleLine(this.mistake && branchOff(this.data.game, this.gamePosition, this.mistake.better));
  }

  // Going back past the start of a line leads into the game.
  goAlong(position) {
    this.go(position, position >= this.track.start ? this.track : this.data.game);
  }

  go(position, track) {
    this.pause();
    this.track = track;
    const count = track.moves.length;
    this.curve.draw(count, track.start ?? count, this.isOnWinningLine);
    byId("slider").max = count;
    byId("table").classList.toggle("hindsight", this.isOnWinningLine);
    byId("table").classList.toggle("better", this.isOnLine && !this.isOnWinningLine);
    this.show(position);
  }

  show(position) {
    this.position = Math.max(0, Math.min(position, this.track.moves.length));
    byId("slider").value = this.position;
    this.table.draw(this.track.tables[this.position], Boolean(this.table.position));
    this.table.point(this.track.moves[this.position] ?? null);
    this.curve.point(this.position);
    this.explain();
    clearTimeout(this.addressTimer);
    if (!this.isOnLine) this.addressTimer = setTimeout(() => history.replaceState(null, "", `#move-${this.position + 1}`), ADDRESS_MS);
    this.dispatchEvent(new Event("show"));
  }

  explain() {
    const { data, position, isOnLine, isOnWinningLine } = this;
    const { stock, waste, reserve, columns } = this.track.tables[position];
    const isWon = [stock, waste, reserve, ...columns].every((pile) => !pile.length);
    byId("heading").replaceChildren(...this.heading(isWon));
    if (isOnWinningLine) explainWinningLine(data);
    else if (isOnLine) explainBetterLine(data, this.track.start);
    else explainMove(data, position);
    byId("better-line").hidden = isOnLine;
    byId("line").hidden = !isOnLine && position !== this.winningLine?.start;
    byId("line").textContent = isOnLine ? "Back to the game" : "Show a winning line from here";
    if (isOnLine && !isOnWinningLine) byId("verdict").textContent = ""; // the solver has not seen these positions
    else if (data.hindsight) explainHindsight(data.hindsight, position, isOnLine, isWon);
  }

  heading(isWon) {
    const { position } = this;
    const { start, moves } = this.track;
    if (position === moves.length) return [isWon ? "Won" : `The ${this.isOnLine ? "line" : "game"} ends here`];
    let number = link(`#move-${position + 1}`, `Move ${position + 1} of ${moves.length}`);
    if (this.isOnWinningLine) number = `Winning line, move ${position + 1} of ${moves.length}`;
    else if (this.isOnLine) number = `Better line, move ${position + 1 - start} of ${moves.length - start}`;
    return [number, ": ", ...moveWords(moves[position])];
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    byId("play").textContent = "Play";
  }

  togglePlay() {
    if (this.timer) return this.pause();
    if (this.position === this.track.moves.length) this.goAlong(this.track.start ?? 0);
    byId("play").textContent = "Pause";
    this.timer = setInterval(() => {
      this.show(this.position + 1);
      if (this.position === this.track.moves.length) this.pause();
    }, PLAY_MS);
  }
}
