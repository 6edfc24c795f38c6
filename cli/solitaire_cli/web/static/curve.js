// The chance of winning, move by move, and under it the strip of hindsight. Both share the slider's scale.

import { byId, element, link } from "./dom.js";

export class Curve {
  constructor(data, onChoose) {
    this.data = data;
    this.root = byId("curve");
    this.root.addEventListener("click", (event) => {
      const { left, width } = this.root.getBoundingClientRect();
      if (!event.target.matches("a")) onChoose(Math.round((this.count * (event.clientX - left)) / width));
    });
  }

  across(position) {
    return (100 * position) / this.count;
  }

  // A track of `count` moves, of which the first `shared` are the game's. The rest are a line that leaves it.
  draw(count, shared, isOnWinningLine) {
    this.isOnWinningLine = isOnWinningLine;
    this.count = Math.max(count, 1);
    const { chances, badCards, mistakes, hindsight } = this.data;
    const corners = chances.slice(0, shared + 1).map((chance, position) => `${this.across(position)},${100 - 100 * chance}`);
    this.root.querySelector("polyline").setAttribute("points", corners.join(" "));
    this.root.querySelector("polygon").setAttribute("points", ["0,100", ...corners, `${this.across(shared)},100`].join(" "));
    byId("solver-line").setAttribute("x1", isOnWinningLine ? this.across(shared) : 100);
    const marksOf = (numbers, kind, words) => numbers.filter((number) => number <= shared).map((number) => this.mark(number, kind, words));
    byId("marks").replaceChildren(...marksOf(badCards, "bad-card", "a bad card"), ...marksOf(mistakes, "mistake", "a costly choice"));
    if (hindsight) this.drawStrip(count);
    byId("verdicts").style.visibility = shared < count && !isOnWinningLine ? "hidden" : "";
  }

  mark(number, kind, words) {
    const mark = Object.assign(link(`#move-${number}`), { className: `mark ${kind}`, title: `Move ${number}: ${words}` });
    Object.assign(mark.style, { left: `${this.across(number - 1)}%`, top: `${100 - 100 * this.data.chances[number - 1]}%` });
    return mark;
  }

  drawStrip(count) {
    const { lastWinnable, firstUnwinnable, fatalMove } = this.data.hindsight;
    const won = this.isOnWinningLine ? count : Math.max(lastWinnable, 0);
    const lost = this.isOnWinningLine || fatalMove ? won : Math.min(firstUnwinnable, count);
    const lengths = { winnable: won, unknown: lost - won, unwinnable: count - lost };
    const parts = Object.entries(lengths).map(([verdict, length]) => {
      const part = element("span", verdict);
      part.style.flexGrow = length;
      return part;
    });
    if (fatalMove && !this.isOnWinningLine) {
      const mark = Object.assign(element("span"), { id: "fatal-mark", title: "The move that threw the win away" });
      mark.style.left = `${this.across(won)}%`;
      parts.push(mark);
    }
    byId("verdicts").replaceChildren(...parts);
  }

  point(position) {
    byId("cursor").style.left = `${this.across(position)}%`;
  }
}
