// Lets the player try a mistake's position again, and has the coach grade the try.

import { ask, gamePath } from "./api.js";
import { byId, element, isForSomethingElse } from "./dom.js";
import { Hand } from "./hand.js";
import { showSeenCards } from "./seen.js";
import { isMistake, moveWords, percent, points, refusalWords } from "./words.js";

const HEADLINES = { best: "Best!", good: "Good.", mistake: "A mistake.", blunder: "A blunder." };

export class Retry {
  // `onSolved` gets the number of a move whose retry was sound, and the moves of that retry.
  constructor(name, viewer, onSolved) {
    Object.assign(this, { name, viewer, onSolved });
    this.queue = Promise.resolve();
    this.attempt = null;
    document.addEventListener("keydown", (event) => this.press(event)); // before the hand lets go of its card
    this.hand = new Hand(viewer.table, { onMove: (move) => this.inTurn(() => this.play(move)) });
    this.hand.reset();
    viewer.addEventListener("show", () => this.leave());
  }

  press(event) {
    if (!this.attempt) return;
    const key = event.key.toLowerCase();
    const isUndoChord = (event.ctrlKey || event.metaKey) && key === "z";
    if (isUndoChord || (key === "u" && !isForSomethingElse(event))) this.undo();
    else if (key === "escape" && !this.hand.held && !isForSomethingElse(event)) this.backToReview();
  }

  inTurn(work) {
    this.queue = this.queue.then(work).catch((error) => this.fail(error));
  }

  fail(error) {
    if (error.name === "AbortError") return;
    this.viewer.table.redraw();
    this.tell("bad", ...refusalWords(error.message));
  }

  ask(action, attempt, moves) {
    const body = { revision: this.viewer.data.revisions[attempt.number], moves };
    return ask(gamePath(this.name, action), body, attempt.controller.signal);
  }

  // From the position before the move that the viewer shows.
  start() {
    const { viewer } = this;
    viewer.jumpTo(viewer.gamePosition);
    const attempt = { number: viewer.position + 1, moves: [], controller: new AbortController() };
    this.attempt = attempt;
    this.setMode(true);
    this.invite();
    this.inTurn(() => this.reach(attempt, []));
  }

  invite() {
    const played = moveWords(this.viewer.data.game.moves[this.attempt.number - 1]);
    this.tell("", element("b", "", "Find a better move"), " than ", ...played, ".");
    this.offer(false);
  }

  backToReview() {
    this.viewer.show(this.viewer.position);
  }

  leave() {
    this.attempt?.controller.abort();
    this.attempt = null;
    this.hand.allow(null);
    this.setMode(false);
  }

  setMode(isRetrying) {
    this.viewer.isSuspended = isRetrying;
    document.body.classList.toggle("retrying", isRetrying);
    byId("table").classList.toggle("retrying", isRetrying);
    byId("retrying").hidden = !isRetrying;
  }

  show({ table, legal, isComplete }) {
    this.hand.allow(null);
    this.viewer.table.draw(table);
    this.hand.allow(isComplete ? null : legal);
    showSeenCards({ table, rules: this.viewer.data.rules });
  }

  play(move) {
    const { attempt } = this;
    if (attempt && this.hand.legal) return this.reach(attempt, [...attempt.moves, move]);
  }

  undo() {
    this.inTurn(() => this.attempt?.moves.length && this.reach(this.attempt, this.attempt.moves.slice(0, -1)));
  }

  // A try goes on until it turns a card or goes wrong. Only its latest moves are graded, so quick draws do not wait.
  async reach(attempt, moves) {
    const reached = await this.ask("retry", attempt, moves);
    attempt.controller.abort();
    attempt.controller = new AbortController();
    attempt.moves = moves;
    this.show(reached);
    if (!moves.length) return this.invite();
    this.offer(false);
    this.tell("", "Weighing it…");
    this.ask("worth", attempt, moves).then(
      (grade) => this.judge(grade, reached.isComplete || !reached.legal.length),
      (error) => this.fail(error),
    );
  }

  judge(grade, isComplete) {
    const headline = element("b", "", HEADLINES[grade.label]);
    if (isMistake(grade)) {
      this.hand.allow(null);
      this.tell("bad", headline, ` That costs ${points(grade.loss.value)} points. ${grade.kind}.`);
    } else if (isComplete) {
      const gain = grade.label === "best" ? "" : `, within ${points(grade.loss.value)} points of the best`;
      this.tell("good", headline, ` That keeps a chance of ${percent(grade.after)}${gain}.`);
      this.onSolved(this.attempt.number, this.attempt.moves);
    } else {
      this.tell("", element("b", "", "Nothing is lost so far."), " Go on until a new card turns.");
    }
    this.offer(!isMistake(grade) && isComplete);
  }

  offer(isSolved) {
    const { length } = this.attempt.moves;
    byId("retry-play-on").hidden = !isSolved;
    byId("retry-next").hidden = !isSolved || this.viewer.data.mistakes.length < 2;
    byId("retry-undo").disabled = length === 0;
    byId("retry-again").hidden = length < 2;
  }

  tell(className, ...words) {
    byId("retry-words").className = className;
    byId("retry-words").replaceChildren(...words);
  }
}
