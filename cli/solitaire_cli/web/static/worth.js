// Tags each target of the card that is pointed at with what that move gives up.

import { isOn } from "./switches.js";
import { parseMove, placeWords } from "./words.js";

const DWELL_MS = 300; // a card that is only passed over, or played at once, is not weighed

const costOf = (grade) => (grade.label === "best" ? 0 : Math.round(100 * grade.loss.value));

function tagWords(grade) {
  if (!grade) return "…";
  return costOf(grade) > 0 ? `−${costOf(grade)}` : grade.label;
}

function spokenWords(move, grade) {
  const worth = costOf(grade) > 0 ? `costs ${costOf(grade)}` : grade.label;
  return `${placeWords(parseMove(move).target ?? "stock")}: ${worth}`;
}

export class Worth {
  constructor(coach, hand) {
    this.coach = coach;
    this.hand = hand;
    this.moves = [];
    this.dwell = null;
  }

  pointAt(moves) {
    clearTimeout(this.dwell);
    if (this.moves.length) this.weigh([]);
    if (moves.length && isOn("worth")) this.dwell = setTimeout(() => this.weigh(moves), DWELL_MS);
  }

  weigh(moves) {
    this.moves = moves;
    this.coach.update();
  }

  openQuestions() {
    return this.moves.filter((move) => !this.gradeOf(move)).map((move) => this.coach.worthQuestion([move]));
  }

  gradeOf(move) {
    const { coach } = this;
    return coach.questions.answerTo(coach.worthQuestion([move]));
  }

  show() {
    for (const move of this.moves) {
      const grade = this.gradeOf(move);
      this.hand.tag(move, tagWords(grade), grade?.label ?? "");
    }
    if (this.moves.length && !this.openQuestions().length) {
      this.hand.voice.textContent = this.moves.map((move) => spokenWords(move, this.gradeOf(move))).join(", ");
    }
  }
}
