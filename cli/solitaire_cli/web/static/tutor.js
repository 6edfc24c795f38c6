// Has each move or hinted line that the player makes judged, and offers to take back a mistake.

import { byId } from "./dom.js";
import { isOn } from "./switches.js";
import { isMistake, moveWords, wholePoints } from "./words.js";

const MOST_UNJUDGED = 3; // of a quick player's moves, the tutor looks at the last few

export class Tutor {
  constructor(coach) {
    this.coach = coach;
    this.unjudged = [];
    this.advised = { after: 0, rest: [] }; // a first hint that is being made move by move
    this.warning = null;
    this.spoken = null;
    byId("tutor-back").addEventListener("click", () => this.takeBack());
    byId("tutor-on").addEventListener("click", () => {
      this.dismiss();
      coach.hand.spots.takeFocus();
    });
  }

  // The player has made these moves from the position that the coach last saw.
  notice(line) {
    const { legal, moves } = this.coach.state;
    const isForced = legal.length === 1 && line.length === 1;
    if (this.followsAdvice(line) || !isOn("tutor") || isForced) return;
    this.unjudged.push({ first: moves + 1, last: moves + line.length, question: this.coach.worthQuestion(line) });
    this.unjudged = this.unjudged.slice(-MOST_UNJUDGED);
  }

  // As in a review, to go on with a first hint is no mistake, even where a still better line has come to light.
  followsAdvice(line) {
    const { moves } = this.coach.state;
    const hints = [this.advised.after === moves ? this.advised.rest : [], this.coach.bestLine ?? []];
    const followed = hints.find((hint) => line.every((move, index) => move === hint[index]));
    this.advised = { after: moves + line.length, rest: followed?.slice(line.length) ?? [] };
    return Boolean(followed);
  }

  openQuestions() {
    return isOn("tutor") ? this.unjudged.map((played) => played.question) : [];
  }

  get isShown() {
    return this.warning !== null && isOn("tutor") && this.coach.state.standing.name !== "won";
  }

  takeBack() {
    if (!this.isShown) return;
    this.coach.actions.takeBack(this.warning.first - 1);
    this.dismiss();
  }

  dismiss() {
    this.warning = null;
    this.show();
  }

  // A move that has been taken back is forgotten, and so is a warning that the player has left far behind.
  collectGrades() {
    const made = this.coach.state.moves;
    const stillUnjudged = [];
    for (const played of this.unjudged.filter(({ last }) => last <= made)) {
      const grade = this.coach.questions.answerTo(played.question);
      if (!grade) stillUnjudged.push(played);
      else if (isMistake(grade)) this.warning = { ...played, grade };
    }
    this.unjudged = stillUnjudged;
    if (!this.warning) return;
    const movesSince = made - this.warning.last;
    if (movesSince < 0 || movesSince > MOST_UNJUDGED + 1) this.warning = null;
  }

  show() {
    this.collectGrades();
    const { state } = this.coach;
    byId("tutor").hidden = !this.isShown;
    if (!this.isShown) return;
    const { first, last, question, grade } = this.warning;
    const isLatest = last === state.moves;
    const key = `${question.revision} ${question.moves} ${isLatest}`;
    if (key === this.spoken) return; // a screen reader would say it again
    this.spoken = key;
    const named = first === last ? [`Move ${first}, `, ...moveWords(question.moves[0]), ","] : [`Moves ${first} to ${last}`];
    const subject = isLatest ? ["That"] : named;
    byId("tutor-cost").replaceChildren(...subject, ` cost ${wholePoints(grade.loss.value)}: take it back?`);
    byId("tutor-why").textContent = `${grade.kind}.`;
  }
}
