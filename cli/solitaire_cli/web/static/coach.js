// The coach beside the table. Each part says what it needs to know, and this asks the server, the most urgent first.

import { byId } from "./dom.js";
import { Hints } from "./hints.js";
import { showChance } from "./meter.js";
import { Questions } from "./questions.js";
import { showSeenCards } from "./seen.js";
import { isOn, watchSwitches } from "./switches.js";
import { Tutor } from "./tutor.js";
import { plural } from "./words.js";
import { Worth } from "./worth.js";

const SLOW_START_MS = 4000;
const PLAINLY_WON = 0.99;

const certain = (value) => ({ value, low: value, high: value });

export class Coach {
  // `actions` has play(moves, revision) and takeBack(count).
  constructor(table, hand, actions) {
    this.actions = actions;
    this.hand = hand;
    this.state = null;
    this.isSlowToStart = false;
    this.questions = new Questions(() => this.update());
    this.hints = new Hints(this, table);
    this.tutor = new Tutor(this);
    this.worth = new Worth(this, hand);
    watchSwitches(() => this.update());
    setTimeout(() => {
      this.isSlowToStart = true;
      this.update();
    }, SLOW_START_MS);
  }

  question(action) {
    return { action, name: this.state.name, revision: this.state.revision };
  }

  // What some moves give up in the present position.
  worthQuestion(moves) {
    return { ...this.question("worth"), moves };
  }

  // These three are undefined until the server has answered.
  get advice() {
    return this.questions.answerTo(this.question("advice"));
  }

  get bestLine() {
    return this.advice?.hints[0]?.moves;
  }

  get chance() {
    const { standing } = this.state;
    if (standing.isOver) return certain(standing.name === "won" ? 1 : 0);
    if (!this.advice) return undefined;
    return this.advice.hints[0]?.chance ?? certain(0);
  }

  follow(state) {
    if (state.revision !== this.state?.revision) this.hints.isAskedFor = false;
    this.state = state;
    this.questions.allowRetries();
    this.update();
  }

  // Stop thinking until the next position comes.
  rest() {
    this.questions.want([]);
  }

  update() {
    if (!this.state) return;
    showChance(this.chance, this.advice?.notes);
    showSeenCards(isOn("seen") ? this.state : null);
    this.hints.show();
    this.tutor.show();
    this.worth.show();
    this.offerFinish();
    this.questions.want(this.openQuestions());
    this.showStatus();
  }

  openQuestions() {
    const { standing } = this.state;
    if (standing.name === "won") return [];
    const questions = this.tutor.openQuestions(); // first, or its warning would push the hints from under a finger
    if (this.hints.areShown) questions.push(this.question("advice"));
    if (isOn("chance") && !standing.isOver) questions.push(this.question("advice"));
    questions.push(...this.worth.openQuestions());
    return questions;
  }

  offerFinish() {
    const { state } = this;
    const isPlainlyWon = state.goesStraightHome || (state.isNearTheEnd && this.chance?.value >= PLAINLY_WON);
    byId("finish").disabled = !isPlainlyWon || !state.isOwn || state.standing.isOver;
  }

  showStatus() {
    const { state, questions } = this;
    const isStarting = this.isSlowToStart && questions.asking && !questions.answers.size && state.isOwn;
    byId("idle").textContent = isStarting
      ? "The coach is starting. The first time on a machine, it compiles for about a minute. Play on meanwhile."
      : `${plural(state.moves, "move")} · ${state.home} of ${state.rules.cards} cards home`;
  }
}
