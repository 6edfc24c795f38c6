// Lets the player try a mistake's position again, and has the coach grade the try.

import { ask, gamePath } from "./api.js";
import { byId, element } from "./dom.js";
import { Hand } from "./hand.js";
import { isMistake, moveWords, percent, points, refusalWords } from "./words.js";

const HEADLINES = { best: "Best!", good: "Good.", mistake: "A mistake.", blunder: "A blunder." };

export class Retry {
  // `onSolved` gets the number of a move whose retry was sound.
  constructor(name, viewer, onSolved) {
    Object.assign(this, { name, viewer, onSolved });
    this.queue = Promise.resolve();
    this.attempt = null;
    this.hand = new Hand(viewer.table, { onMove: (move) => this.inTurn(() => this.play(move)) });
    this.hand.reset();
    viewer.addEventListener("show", () => this.leave());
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
    const { revisions, judged } = this.viewer.data;
    const body = { revision: revisions[attempt.number], moves, best: judged[attempt.number - 1].best };
    return ask(gamePath(this.name, action), body, attempt.controller.signal);
  }

  // From the position before the move that the viewer shows.
  start() {
    const { viewer } = this;
    viewer.pause();
    this.attempt?.controller.abort();
    this.attempt = { number: viewer.position + 1, moves: [], controller: new AbortController() };
    this.setMode(true);
    this.offer({ next: false, again: false });
    const played = moveWords(viewer.data.game.moves[viewer.position]);
    this.tell("", element("b", "", "Find a better move"), " than ", ...played, ".");
    window.scrollTo(0, 0);
    const { attempt } = this;
    this.inTurn(async () => this.show(await this.ask("retry", attempt, [])));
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
  }

  // A try goes on until it turns a card or goes wrong. Only its latest move is graded, so quick draws do not wait.
  async play(move) {
    const { attempt } = this;
    if (!attempt || !this.hand.legal) return;
    const moves = [...attempt.moves, move];
    const reached = await this.ask("retry", attempt, moves);
    attempt.controller.abort();
    attempt.controller = new AbortController();
    attempt.moves = moves;
    this.show(reached);
    this.offer({ next: false, again: true });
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
      this.onSolved(this.attempt.number);
    } else {
      this.tell("", element("b", "", "Nothing is lost so far."), " Go on until a new card turns.");
    }
    this.offer({ next: !isMistake(grade) && isComplete, again: true });
  }

  offer({ next, again }) {
    byId("retry-next").hidden = !next || this.viewer.data.mistakes.length < 2;
    byId("retry-again").hidden = !again;
  }

  tell(className, ...words) {
    byId("retry-words").className = className;
    byId("retry-words").replaceChildren(...words);
  }
}
