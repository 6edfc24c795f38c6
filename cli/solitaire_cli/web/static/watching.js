// Lets an agent play on, a move at a time.

import { byId, pause } from "./dom.js";

const PACES = [
  { name: "Steady", pauseMs: 650 },
  { name: "Fast", pauseMs: 130 },
  { name: "Slow", pauseMs: 2200 },
];
const ICONS = { Play: "M7 4l13 8-13 8z", Pause: "M8 5v14M16 5v14" };

export class Watching {
  // `step` makes one move unless its signal is aborted, and resolves to whether there may be another.
  constructor(step) {
    this.step = step;
    this.pace = 0;
    this.run = null;
    byId("run").addEventListener("click", () => this.toggle());
    byId("pace").addEventListener("click", () => {
      this.pace = (this.pace + 1) % PACES.length;
      this.label();
    });
    this.label();
  }

  toggle() {
    if (this.run) this.stop();
    else this.start();
  }

  stop() {
    this.run?.abort();
    this.run = null;
    this.label();
  }

  async start(moves = Infinity) {
    const run = new AbortController();
    this.run = run;
    this.label();
    let left = moves;
    while (!run.signal.aborted && (await this.step(run.signal)) && --left > 0) await pause(PACES[this.pace].pauseMs);
    if (this.run === run) this.stop();
  }

  label() {
    const action = this.run ? "Pause" : "Play";
    byId("run").querySelector("span").textContent = action;
    byId("run").querySelector("path").setAttribute("d", ICONS[action]);
    byId("pace").querySelector("span").textContent = PACES[this.pace].name;
  }
}
