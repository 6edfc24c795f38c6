// Has each of the player's moves judged, and offers to take back a mistake.

import { byId } from "./dom.js";
import { isOn } from "./switches.js";
import { isMistake, moveWords, wholePoints } from "./words.js";

const MOST_UNJUDGED = 3; // of a quick player's moves, the tutor looks at the last few

export class Tutor {
  constructor(coach) {
    this.coach = coach;
    this.unjudged = [];
    this.warning = null;
    this.spoken = null;
    byId("tutor-back").addEventListener("click", () => this.takeBack());
    byId("tutor-on").addEventListener("click", () => this.dismiss());
  }

  // The player has made this move in the position that the coach last saw.
  notice(move) {
    const { legal, moves } = this.coach.state;
    const isForced = legal.length === 1;
    if (!isOn("tutor") || isForced || this.coach.isAdvised(move)) return;
    this.unjudged.push({ number: moves + 1, move, question: this.coach.worthQuestion(move) });
    this.unjudged = this.unjudged.slice(-MOST_UNJUDGED);
  }

  openQuestions() {
    return isOn("tutor") ? this.unjudged.map((played) => played.question) : [];
  }

  takeBack() {
    if (!this.warning) return;
    this.coach.actions.takeBack(this.warning.number - 1);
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
    for (const played of this.unjudged.filter(({ number }) => number <= made)) {
      const grade = this.coach.questions.answerTo(played.question);
      if (!grade) stillUnjudged.push(played);
      else if (isMistake(grade)) this.warning = { ...played, grade };
    }
    this.unjudged = stillUnjudged;
    if (!this.warning) return;
    const movesSince = made - this.warning.number;
    if (movesSince < 0 || movesSince > MOST_UNJUDGED + 1) this.warning = null;
  }

  show() {
    this.collectGrades();
    const { state } = this.coach;
    const isShown = this.warning !== null && isOn("tutor") && state.standing.name !== "won";
    byId("tutor").hidden = !isShown;
    if (!isShown) return;
    const { number, move, question, grade } = this.warning;
    const isLatest = number === state.moves;
    const key = `${question.revision} ${move} ${isLatest}`;
    if (key === this.spoken) return; // a screen reader would say it again
    this.spoken = key;
    const subject = isLatest ? ["That"] : [`Move ${number}, `, ...moveWords(move), ","];
    byId("tutor-cost").replaceChildren(...subject, ` cost ${wholePoints(grade.loss.value)}: take it back?`);
    byId("tutor-why").textContent = `${grade.kind}.`;
  }
}
