// The coach beside the table: the chance, hints, the worth of a move, and the tutor.

import { byId, element } from "./dom.js";
import { Questions } from "./questions.js";
import { showSeenCards } from "./seen.js";
import { isOn, watchSwitches } from "./switches.js";
import { lineItems, moveWords, parseMove, percent, placeWords, plural, prose, wholePoints } from "./words.js";

const DWELL_MS = 300; // a card that is only passed over, or played at once, is not weighed
const SLOW_START_MS = 4000;
const MOST_UNJUDGED = 3; // of a quick player's moves, the tutor looks at the last few
const PLAINLY_WON = 0.99;

const isMistake = (grade) => grade.label === "mistake" || grade.label === "blunder";

function chanceWords({ value, low, high }) {
  if (low === high) return value ? "wins" : "loses";
  if (value > 0.995) return ">99%";
  return value < 0.005 ? "<1%" : percent(value);
}

export class Coach {
  // `actions` has play(moves), takeBack(count), say(error) and learnStanding(standing).
  constructor(name, table, hand, actions) {
    Object.assign(this, { table, hand, actions });
    this.questions = new Questions(name, () => this.update(), actions.say);
    this.state = null;
    this.wantsHint = false;
    this.pointed = [];
    this.unjudged = [];
    this.warning = null;
    this.isSlowToStart = false;
    watchSwitches(() => this.update());
    byId("tutor-back").addEventListener("click", () => this.takeBack());
    byId("tutor-on").addEventListener("click", () => this.dismissWarning());
    setTimeout(() => {
      this.isSlowToStart = true;
      this.update();
    }, SLOW_START_MS);
  }

  get advice() {
    return this.questions.answerTo({ action: "advice", revision: this.state.revision });
  }

  get showsHints() {
    return (this.wantsHint || isOn("hints")) && !this.state.standing.isOver;
  }

  // A new position. What was asked about a move that has been taken back is forgotten.
  follow(state) {
    if (state.revision !== this.state?.revision) this.wantsHint = false;
    this.state = state;
    this.unjudged = this.unjudged.filter((played) => played.number <= state.moves);
    if (this.warning?.number > state.moves) this.warning = null;
    this.questions.allowRetries();
    this.update();
  }

  // Stop thinking until the next position comes.
  rest() {
    this.questions.want([]);
  }

  // The player has made this move in the position that the coach last saw.
  notice(move) {
    const { legal, moves } = this.state;
    const isForced = legal.length === 1;
    if (!isOn("tutor") || isForced || this.isAdvised(move)) return;
    this.unjudged = [...this.unjudged, { number: moves + 1, move, question: this.worthOf(move) }].slice(-MOST_UNJUDGED);
  }

  isAdvised(move) {
    return this.advice?.hints[0]?.moves[0] === move;
  }

  worthOf(move) {
    return { action: "worth", revision: this.state.revision, moves: [move], best: this.advice?.hints[0]?.moves };
  }

  pointAt(moves) {
    clearTimeout(this.dwell);
    const wasPointing = this.pointed.length > 0;
    this.pointed = [];
    if (wasPointing) this.update();
    if (!moves.length || !isOn("worth")) return;
    this.dwell = setTimeout(() => {
      this.pointed = moves;
      this.update();
    }, DWELL_MS);
  }

  toggleHint() {
    this.wantsHint = !this.wantsHint;
    this.questions.allowRetries();
    this.update();
  }

  playBestLine() {
    if (this.showsHints && this.advice?.hints.length) this.actions.play(this.advice.hints[0].moves);
  }

  takeBack() {
    if (!this.warning) return;
    this.actions.takeBack(this.warning.number - 1);
    this.dismissWarning();
  }

  dismissWarning() {
    this.warning = null;
    this.update();
  }

  update() {
    if (!this.state) return;
    this.judgeMoves();
    this.showChance();
    this.showHints();
    this.showWarning();
    this.showWorth();
    showSeenCards(isOn("seen") ? this.state : null);
    const standing = this.questions.answerTo({ action: "standing", revision: this.state.revision });
    if (standing) this.actions.learnStanding(standing);
    this.questions.want(this.openQuestions());
  }

  openQuestions() {
    const { revision, standing } = this.state;
    if (standing.name === "won") return [];
    const advice = { action: "advice", revision };
    const questions = [];
    if (standing.name === "no useful moves") questions.push({ action: "standing", revision });
    if (this.showsHints) questions.push(advice);
    if (isOn("tutor")) questions.push(...this.unjudged.map((played) => played.question));
    if (isOn("chance") && !standing.isOver) questions.push(advice);
    questions.push(...this.pointed.filter((move) => !this.isAdvised(move)).map((move) => this.worthOf(move)));
    return questions;
  }

  judgeMoves() {
    for (const played of this.unjudged) {
      const grade = this.questions.answerTo(played.question);
      if (grade && isMistake(grade)) this.warning = { ...played, grade };
    }
    this.unjudged = this.unjudged.filter((played) => !this.questions.answerTo(played.question));
    if (this.state.moves > this.warning?.number + MOST_UNJUDGED + 1) this.warning = null;
  }

  // Null until it is known.
  get chance() {
    const { standing } = this.state;
    const certain = (value) => ({ value, low: value, high: value });
    if (standing.isOver) return certain(standing.name === "won" ? 1 : 0);
    return this.advice ? (this.advice.hints[0]?.chance ?? certain(0)) : null;
  }

  showChance() {
    const { chance, state } = this;
    const meter = byId("meter");
    meter.hidden = !isOn("chance");
    meter.classList.toggle("waiting", !chance);
    const isPlainlyWon = state.goesStraightHome || (state.isNearTheEnd && chance?.value >= PLAINLY_WON);
    byId("finish").hidden = !isPlainlyWon || !state.isOwn || state.standing.isOver;
    const isStarting = this.isSlowToStart && this.questions.asking && !this.questions.answers.size && state.isOwn;
    byId("idle").textContent = isStarting
      ? "The coach is starting. The first time on a machine, it compiles for about a minute. Play on meanwhile."
      : `${plural(state.moves, "move")} · ${state.home} of ${state.rules.cards} cards home`;
    if (!chance) return;
    byId("meter-fill").style.width = percent(chance.value);
    byId("chance").textContent = chance.low === chance.high ? percent(chance.value) : chanceWords(chance);
    meter.ariaValueNow = Math.round(100 * chance.value);
    meter.title = this.advice?.notes.join(" ") ?? "";
  }

  showHints() {
    const { advice, showsHints } = this;
    byId("hint").ariaPressed = String(showsHints);
    const shown = showsHints ? (advice ?? "thinking") : null;
    if (shown === this.shownAdvice && this.state.revision === this.shownRevision) {
      if (!this.table.pointed) this.pointAtBest();
      return;
    }
    this.shownAdvice = shown;
    this.shownRevision = this.state.revision;
    let items = [];
    if (shown === "thinking") items = [element("li", "note thinking", "Thinking…")];
    else if (shown?.hints.length) items = shown.hints.map((hint) => this.hintItem(hint));
    else if (shown) items = [element("li", "note", shown.notes.join(" "))];
    byId("hints").replaceChildren(...items);
    this.pointAtBest();
  }

  pointAtBest() {
    const isOnTheTable = this.table.position === this.state.table;
    this.table.point(this.showsHints && isOnTheTable ? (this.advice?.hints[0]?.moves[0] ?? null) : null);
  }

  hintItem(hint) {
    const line = element("ol", "line", ...lineItems(hint.parts));
    const reason = element("span", "reason", ...prose(hint.reason));
    const choice = element("button", "hint", element("b", "", chanceWords(hint.chance)), line, reason);
    choice.title = `Play this line. Its 95% interval is ${percent(hint.chance.low)} to ${percent(hint.chance.high)}.`;
    const point = () => this.table.position === this.state.table && this.table.point(hint.moves[0]);
    for (const name of ["pointerenter", "focus"]) choice.addEventListener(name, point);
    for (const name of ["pointerleave", "blur"]) choice.addEventListener(name, () => this.pointAtBest());
    choice.addEventListener("click", () => this.state.isOwn && this.actions.play(hint.moves));
    return element("li", "", choice);
  }

  showWarning() {
    const warning = isOn("tutor") && this.state.standing.name !== "won" ? this.warning : null;
    byId("tutor").hidden = !warning;
    if (!warning) return;
    const isLatest = warning.number === this.state.moves;
    const subject = isLatest ? ["That"] : [`Move ${warning.number}, `, ...moveWords(warning.move), ","];
    const key = `${warning.question.revision} ${warning.move} ${isLatest}`;
    if (key === this.shownWarning) return; // a screen reader would say it again
    this.shownWarning = key;
    byId("tutor-cost").replaceChildren(...subject, ` cost ${wholePoints(warning.grade.loss.value)}: take it back?`);
    byId("tutor-why").textContent = `${warning.grade.kind}.`;
  }

  showWorth() {
    const spoken = [];
    for (const move of this.pointed) {
      const grade = this.isAdvised(move) ? { label: "best" } : this.questions.answerTo(this.worthOf(move));
      if (!grade) {
        this.hand.tag(move, "…", "");
        continue;
      }
      const cost = grade.label === "best" ? 0 : Math.round(100 * grade.loss.value);
      const text = cost > 0 ? `−${cost}` : grade.label;
      this.hand.tag(move, text, grade.label);
      spoken.push(`${placeWords(parseMove(move).target ?? "stock")}: ${cost > 0 ? `costs ${cost}` : grade.label}`);
    }
    if (spoken.length && spoken.length === this.pointed.length) byId("voice").textContent = spoken.join(", ");
  }
}
