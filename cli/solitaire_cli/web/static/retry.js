// Lets the player try a mistake's position again, and has the coach grade the try.

import { gamePath, think } from "./api.js";
import { keyInTurn, send } from "./commands.js";
import { byId, element, isForSomethingElse, isUndoChord, keyOf } from "./dom.js";
import { Hand } from "./hand.js";
import { showSeenCards } from "./seen.js";
import { isMistake, moveWords, percent, points, refusalWords } from "./words.js";

const HEADLINES = { best: "Best!", good: "Good.", mistake: "A mistake.", blunder: "A blunder." };

export class Retry {
  // `onSolved` gets the number of a move whose retry was sound, and the moves of that retry.
  constructor(name, viewer, onSolved) {
    Object.assign(this, { name, viewer, onSolved });
    this.attempt = null;
    document.addEventListener("keydown", (event) => this.press(event)); // before the hand lets go of its card
    this.hand = new Hand(viewer.table, { onMove: (move) => this.reach([...this.attempt.moves, move]) });
    this.hand.reset();
    viewer.addEventListener("show", () => this.leave());
  }

  press(event) {
    if (!this.attempt) return;
    const key = keyOf(event);
    if (isUndoChord(event) || (key === "u" && !isForSomethingElse(event))) keyInTurn(event, () => this.undo());
    else if (key === "escape" && !this.hand.held && !isForSomethingElse(event)) this.backToReview();
  }

  fail(error) {
    this.viewer.table.redraw();
    this.tell("bad", ...refusalWords(error.message));
  }

  // From the position before the move that the viewer shows. Like `undo` and `reach`, it is called in its turn.
  start() {
    const { viewer } = this;
    viewer.jumpTo(viewer.gamePosition);
    this.attempt = { number: viewer.position + 1, moves: [], grading: new AbortController() };
    this.setMode(true);
    this.hand.allow([]);
    this.invite();
    return this.reach([]);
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
    this.attempt?.grading.abort();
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

  undo() {
    return this.attempt?.moves.length && this.reach(this.attempt.moves.slice(0, -1));
  }

  // A try goes on until it turns a card or goes wrong.
  async reach(moves) {
    const { attempt, viewer } = this;
    const body = { revision: viewer.data.revisions[attempt.number], moves };
    const { piles } = viewer.table;
    const focused = document.activeElement;
    let reached;
    try {
      reached = await send(gamePath(this.name, "retry"), body);
    } catch (error) {
      return attempt === this.attempt && this.fail(error);
    }
    if (attempt !== this.attempt) return;
    const played = moves.slice(attempt.moves.length);
    attempt.moves = moves;
    attempt.grading.abort(); // only the latest moves are graded, so quick draws do not wait
    attempt.grading = new AbortController();
    this.hand.show(reached.table, reached.isComplete ? null : reached.legal);
    showSeenCards({ table: reached.table, rules: viewer.data.rules });
    if (moves.length) this.weigh(body, reached.isComplete || !reached.legal.length);
    else this.invite();
    this.hand.voice.textContent = this.hand.follow(piles, played, focused);
  }

  async weigh(body, isComplete) {
    const { signal } = this.attempt.grading;
    this.offer(false);
    this.tell("", "Weighing it…");
    try {
      const grade = await think(gamePath(this.name, "worth"), body, { signal });
      if (!signal.aborted) this.judge(grade, isComplete);
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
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
