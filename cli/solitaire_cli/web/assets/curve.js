// The chance of winning, move by move. A position's place on it is its share of the game's moves.

class Curve {
  constructor(root, data, onChoose) {
    const count = Math.max(data.chances.length - 1, 1);
    this.across = (position) => (100 * position) / count;
    const corners = data.chances.map((chance, position) => `${this.across(position)},${100 - 100 * chance}`);
    root.querySelector("polyline").setAttribute("points", corners.join(" "));
    const end = this.across(data.chances.length - 1);
    root.querySelector("polygon").setAttribute("points", ["0,100", ...corners, `${end},100`].join(" "));
    for (const [kind, numbers] of [["bad-card", data.badCards], ["mistake", data.mistakes]]) {
      for (const number of numbers) {
        const mark = element("a", `mark ${kind}`);
        mark.href = `#move-${number}`;
        mark.title = `Move ${number}: ${kind === "mistake" ? "a costly choice" : "a bad card"}`;
        Object.assign(mark.style, { left: `${this.across(number - 1)}%`, top: percent(1 - data.chances[number - 1]) });
        root.append(mark);
      }
    }
    this.cursor = root.querySelector("#cursor");
    root.addEventListener("click", (event) => {
      const { left, width } = root.getBoundingClientRect();
      if (!event.target.matches("a")) onChoose(Math.round((count * (event.clientX - left)) / width));
    });
  }

  point(position) {
    this.cursor.style.left = `${this.across(position)}%`;
  }
}
