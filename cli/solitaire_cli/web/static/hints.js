// The list of hints, and the arrow on the table for the one that is pointed at.

import { byId, element } from "./dom.js";
import { isOn } from "./switches.js";
import { chanceWords, isProved, lineItems, percent, prose } from "./words.js";

const THINKING = Symbol("thinking");

function outcomeWords(chance) {
  if (isProved(chance)) return chance.value ? "wins" : "loses";
  return chanceWords(chance);
}

export class Hints {
  constructor(coach, table) {
    this.coach = coach;
    this.table = table;
    this.isAskedFor = false; // for this position alone
    this.listed = null;
  }

  get areShown() {
    return (this.isAskedFor || isOn("hints")) && !this.coach.state.standing.isOver;
  }

  toggle() {
    this.isAskedFor = !this.isAskedFor;
    this.coach.questions.allowRetries();
    this.coach.update();
  }

  playBest() {
    if (this.areShown && this.coach.bestLine) this.play(this.coach.bestLine);
  }

  play(moves) {
    this.coach.actions.play(moves, this.coach.state.revision);
  }

  show() {
    byId("hint").ariaPressed = String(this.areShown);
    const wanted = this.areShown ? (this.coach.advice ?? THINKING) : null;
    const hasChanged = wanted !== this.listed;
    if (hasChanged) byId("hints").replaceChildren(...this.itemsOf(wanted));
    if (hasChanged || !this.table.pointed) this.pointAtBest();
    this.listed = wanted;
  }

  itemsOf(advice) {
    if (!advice) return [];
    if (advice === THINKING) return [element("li", "note thinking", "Thinking…")];
    if (!advice.hints.length) return [element("li", "note", advice.notes.join(" "))];
    return advice.hints.map((hint) => element("li", "", this.buttonOf(hint)));
  }

  buttonOf({ moves, parts, chance, reason }) {
    const button = element(
      "button",
      "hint",
      element("b", "", outcomeWords(chance)),
      element("ol", "line", ...lineItems(parts)),
      element("span", "reason", ...prose(reason)),
    );
    button.title = "Play this line.";
    if (!isProved(chance)) button.title += ` Its 95% interval is ${percent(chance.low)} to ${percent(chance.high)}.`;
    for (const name of ["pointerenter", "focus"]) button.addEventListener(name, () => this.pointAt(moves[0]));
    for (const name of ["pointerleave", "blur"]) button.addEventListener(name, () => this.pointAtBest());
    button.addEventListener("click", () => this.play(moves));
    return button;
  }

  pointAtBest() {
    this.pointAt(this.areShown ? this.coach.bestLine?.[0] : null);
  }

  // While a line is being played out, the table is ahead of the coach.
  pointAt(move) {
    const isOnTheTable = this.table.position === this.coach.state.table;
    this.table.point(isOnTheTable ? move : null);
  }
}
