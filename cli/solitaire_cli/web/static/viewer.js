// Steps through a reviewed game, or through the solver's winning line.

import { Curve } from "./curve.js";
import { byId, isForSomethingElse, link } from "./dom.js";
import { explainHindsight, explainLine, explainMove, listFindings } from "./explain.js";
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
  t: "turning-point",
  w: "line",
};

// The game up to the last winnable position, and then the solver's moves.
function winningTrack({ game, hindsight }) {
  if (!hindsight?.line) return null;
  const join = (part) => [...game[part].slice(0, hindsight.lastWinnable), ...hindsight.line[part]];
  return { moves: join("moves"), tables: join("tables") };
}

export class Viewer extends EventTarget {
  constructor(data) {
    super();
    this.data = data;
    this.line = winningTrack(data);
    this.track = data.game;
    this.position = 0;
    this.isSuspended = false; // while something else has the table
    document.body.classList.toggle("no-hindsight", !data.hindsight);
    byId("viewer").hidden = false;
    byId("turning-point").hidden = !this.line;
    byId("next-mistake").disabled = !data.mistakes.length;
    this.table = new Table(byId("table"), data.rules);
    this.curve = new Curve(data, (position) => this.goAlong(position));
    listFindings(data);
    this.listen();
  }

  get isOnLine() {
    return this.track === this.line;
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
      "turning-point": () => this.line && this.jumpTo(this.data.hindsight.lastWinnable),
      line: () => this.line && this.toggleLine(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    byId("slider").addEventListener("input", (event) => this.goAlong(Number(event.target.value)));
    const hasTheKeys = (event) => !this.isSuspended && !isForSomethingElse(event);
    document.addEventListener("keydown", (event) => {
      const action = actions[KEYS[event.key.toLowerCase()]];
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
    const next = numbers.find((number) => number - 1 > this.position) ?? numbers[0];
    if (next) this.jumpTo(next - 1);
  }

  // To a position of the game, from a link that may be far from the table.
  jumpTo(position) {
    this.go(position, this.data.game);
    window.scrollTo(0, 0);
    document.querySelector("aside").scrollTo(0, 0);
  }

  toggleLine() {
    if (this.isOnLine) return this.go(this.leftAt, this.data.game);
    this.leftAt = this.position;
    this.go(this.data.hindsight.lastWinnable, this.line);
  }

  // Going back past the start of the winning line leads into the game.
  goAlong(position) {
    const staysOnLine = this.isOnLine && position >= this.data.hindsight.lastWinnable;
    this.go(position, staysOnLine ? this.line : this.data.game);
  }

  go(position, track) {
    this.pause();
    this.track = track;
    const count = track.moves.length;
    this.curve.draw(count, this.isOnLine ? this.data.hindsight.lastWinnable : count, this.isOnLine);
    byId("slider").max = count;
    byId("table").classList.toggle("hindsight", this.isOnLine);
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
    const { data, position, isOnLine } = this;
    const { moves, tables } = this.track;
    const { stock, waste, reserve, columns } = tables[position];
    const isWon = [stock, waste, reserve, ...columns].every((pile) => !pile.length);
    const numbered = `${position + 1} of ${moves.length}`;
    const number = isOnLine ? `Winning line, move ${numbered}` : link(`#move-${position + 1}`, `Move ${numbered}`);
    if (position < moves.length) byId("heading").replaceChildren(number, ": ", ...moveWords(moves[position]));
    else byId("heading").textContent = isWon ? "Won" : "The game ends here";
    if (isOnLine) explainLine(data);
    else explainMove(data, position);
    if (!data.hindsight) return;
    explainHindsight(data.hindsight, position, isOnLine, isWon);
    byId("line").hidden = !this.line || (!isOnLine && position !== data.hindsight.lastWinnable);
    byId("line").textContent = isOnLine ? "Back to the game" : "Show a winning line from here";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    byId("play").textContent = "Play";
  }

  togglePlay() {
    if (this.timer) return this.pause();
    if (this.position === this.track.moves.length) this.goAlong(this.isOnLine ? this.data.hindsight.lastWinnable : 0);
    byId("play").textContent = "Pause";
    this.timer = setInterval(() => {
      this.show(this.position + 1);
      if (this.position === this.track.moves.length) this.pause();
    }, PLAY_MS);
  }
}
