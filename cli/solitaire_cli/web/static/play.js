// The page on which a game is played or watched. The server holds the game; this sends it moves, and shows its answers.

import { ask, gamePath, nameInAddress, playAddress, reviewAddress, STALE } from "./api.js";
import { Coach } from "./coach.js";
import { byId, element, isForSomethingElse, pause } from "./dom.js";
import { hideEnding, showEnding } from "./ending.js";
import { Hand } from "./hand.js";
import { openDealDialog, setTitle } from "./site.js";
import { isOn } from "./switches.js";
import { Table } from "./table.js";
import { Watching } from "./watching.js";
import { cardWords, parseMove, placeWords, refusalWords } from "./words.js";

const FRAME_MS = 330;
const LEAST_FRAME_MS = 45;
const LINE_MS = 3500; // a long line is shown faster, to take about this long

function say(error) {
  byId("message").replaceChildren(...(error ? refusalWords(error.message) : []));
}

class Play {
  constructor(name, state) {
    this.name = name;
    this.queue = Promise.resolve();
    this.tabs = new BroadcastChannel(name);
    this.table = new Table(byId("table"), state.rules);
    this.hand = new Hand(this.table, {
      onMove: (move) => this.play([move]),
      onPoint: (moves) => this.coach?.worth.pointAt(moves),
      playsAtOneTap: () => isOn("tap"),
    });
    this.coach = new Coach(name, this.table, this.hand, {
      play: (moves) => this.play(moves),
      takeBack: (count) => this.send("undo", { to: count }),
      learnStanding: (standing) => this.learnStanding(standing),
      say,
    });
    this.watching = new Watching(() => this.step());
    setTitle(state.isOwn ? state.title : `${state.title}: ${state.player}`, state.rules.name);
    byId("rules").replaceChildren(...state.rules.words.map((sentence) => element("li", "", sentence)));
    document.body.classList.toggle("watching", !state.isOwn);
    this.listen();
    this.show(state, false);
    if (state.isOwn && state.goesStraightHome && !state.canRedo) this.send("finish");
    if (state.canStep && state.moves === 0) this.watching.start();
  }

  listen() {
    const byHand = (action) => () => {
      this.watching.stop();
      action();
    };
    const clicks = {
      undo: byHand(() => this.send("undo")),
      redo: byHand(() => (this.state.canRedo || this.state.isOwn ? this.send("redo") : this.step())),
      restart: () => this.send("undo", { to: 0 }),
      finish: () => this.send("finish"),
      hint: () => this.coach.hints.toggle(),
      review: () => location.assign(reviewAddress(this.name)),
      "take-over": byHand(() => this.takeOver()),
      "open-help": () => byId("help").showModal(),
    };
    for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
    byId("open-help").hidden = false;

    const keys = {
      u: clicks.undo,
      r: clicks.redo,
      h: clicks.hint,
      p: () => this.coach.hints.playBest(),
      t: () => this.coach.tutor.takeBack(),
      n: () => byId("new-game").click(),
      "?": clicks["open-help"],
    };
    document.addEventListener("keydown", (event) => {
      let action = isForSomethingElse(event) ? null : keys[event.key.toLowerCase()];
      const isUndoChord = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
      if (isUndoChord && !event.target.closest("dialog")) action = event.shiftKey ? clicks.redo : clicks.undo;
      if (event.key === " " && this.state.canStep && event.target === document.body) action = () => this.watching.toggle();
      if (!action) return;
      event.preventDefault();
      action();
    });

    // Another tab, or the terminal, may have moved.
    this.tabs.addEventListener("message", () => this.inTurn(() => this.catchUp()));
    for (const name of ["focus", "pageshow"]) window.addEventListener(name, () => this.inTurn(() => this.catchUp()));
  }

  // Requests go one at a time, so that quick taps are all made, and in order.
  inTurn(work) {
    const done = this.queue.then(work).catch(say);
    this.queue = done;
    return done;
  }

  async catchUp() {
    const state = await ask(gamePath(this.name));
    if (state.revision !== this.state.revision) this.show(state, false);
  }

  // It resolves to the new state, or to nothing if the server refuses.
  send(action, body = {}) {
    return this.inTurn(async () => {
      try {
        const state = await ask(gamePath(this.name, action), { ...body, revision: this.state.revision });
        say(null);
        if (body.moves) this.coach.tutor.notice(body.moves);
        this.tabs.postMessage(state.revision);
        await this.showFrames(state.frames ?? []);
        this.show(state, true);
        return state;
      } catch (error) {
        this.table.redraw();
        if (error.status === STALE) await this.catchUp();
        throw error;
      }
    });
  }

  play(moves) {
    return this.send("play", { moves });
  }

  async step() {
    this.coach.rest();
    const state = await this.send(this.state.canRedo ? "redo" : "step");
    if (state?.hasStopped && !state.standing.isOver) {
      showEnding(this.name, { ...state, standing: { words: `${state.player} gives up.` } }, this.table, true);
    }
    return Boolean(state) && !state.hasStopped && !state.standing.isOver;
  }

  takeOver() {
    this.inTurn(async () => {
      const { name } = await ask(gamePath(this.name, "branch"), { moves: this.state.moves });
      location.assign(playAddress(name));
    });
  }

  async showFrames(frames) {
    if (frames.length < 2) return;
    this.hand.allow(null);
    this.coach.rest();
    for (const frame of frames.slice(0, -1)) {
      this.table.draw(frame);
      await pause(Math.max(Math.min(LINE_MS / frames.length, FRAME_MS), LEAST_FRAME_MS));
    }
  }

  show(state, isByMove) {
    const before = this.state;
    this.state = state;
    this.hand.allow(null);
    this.table.draw(state.table, Boolean(before));
    this.hand.allow(state.isOwn ? state.legal : null);
    const canChange = state.isOwn || state.canStep;
    const canGoOn = state.canStep && !state.standing.isOver;
    byId("undo").disabled = !canChange || state.moves === 0;
    byId("restart").disabled = state.moves === 0;
    byId("review").disabled = state.moves === 0;
    byId("redo").disabled = !state.canRedo && !canGoOn;
    byId("run").disabled = !canGoOn;
    byId("table").dataset.moves = state.moves;
    if (isByMove) byId("voice").textContent = spoken(before, state);
    this.showStanding(isByMove);
    this.coach.follow(state);
  }

  showStanding(isNews) {
    const { standing } = this.state;
    byId("standing").textContent = standing.words;
    if (standing.isOver) showEnding(this.name, this.state, this.table, isNews);
    else hideEnding();
  }

  // The coach has searched a position with no useful move.
  learnStanding(standing) {
    if (standing.name === this.state.standing.name) return;
    this.state.standing = standing;
    this.showStanding(Boolean(this.state.played));
  }
}

// What a move did, for a screen reader.
function spoken(before, state) {
  if (!state.played) return `Now at move ${state.moves}.`;
  const { card, target } = parseMove(state.played.at(-1));
  const sentences = card ? [`${cardWords(card)} to ${placeWords(target)}.`] : [];
  const faceDown = (names) => names.filter((name) => name === null).length;
  state.table.columns.forEach((names, index) => {
    const hasTurned = faceDown(names) < faceDown(before.table.columns[index]);
    if (hasTurned && names.length) sentences.push(`Column ${index + 1} turns up the ${cardWords(names.find(Boolean))}.`);
  });
  const top = state.table.waste.at(-1);
  if (!card || top !== before.table.waste.at(-1)) sentences.push(top ? `Waste: ${cardWords(top)}.` : "The waste is empty.");
  if (state.standing.name === "won") sentences.push("The game is won.");
  return sentences.join(" ");
}

async function open() {
  let name = nameInAddress();
  if (!name) {
    const { variants } = await ask("offer");
    ({ name } = await ask("games", { variant: localStorage.getItem("variant") ?? Object.keys(variants)[0] }));
    history.replaceState(null, "", playAddress(name));
  }
  new Play(name, await ask(gamePath(name)));
}

open().catch((error) => {
  say(error);
  openDealDialog();
});
