// The page on which a game is played or watched. The server holds the game; this sends it moves, and shows its answers.

import { ask, gamePath, nameInAddress, playAddress, reviewAddress, STALE, think } from "./api.js";
import { Coach } from "./coach.js";
import { dropWaiting, inTurn, keyInTurn, leaveFor, send } from "./commands.js";
import { byId, element, isForSomethingElse, isUndoChord, keyOf, pause } from "./dom.js";
import { hideEnding, showEnding } from "./ending.js";
import { Hand } from "./hand.js";
import { dealUsualGame, openDealDialog, setTitle } from "./site.js";
import { isOn } from "./switches.js";
import { Table } from "./table.js";
import { Watching } from "./watching.js";
import { refusalWords } from "./words.js";

const FRAME_MS = 330;
const LEAST_FRAME_MS = 45;
const LINE_MS = 3500; // a long line is shown faster, to take about this long
const MOVED_ON = "This game has moved on in another tab or in the terminal.";

function say(words) {
  byId("message").replaceChildren(...(words ? refusalWords(words) : []));
}

function openHelp() {
  byId("help").showModal();
  byId("help").scrollTo(0, 0);
}

class Play {
  constructor(state) {
    this.tabs = new BroadcastChannel("tables");
    this.table = new Table(byId("table"), state.rules);
    this.hand = new Hand(this.table, {
      onMove: (move) => this.play([move]),
      onPoint: (moves) => this.coach?.worth.pointAt(moves),
      playsAtOneTap: () => isOn("tap"),
    });
    this.coach = new Coach(this.table, this.hand, {
      play: (moves, revision) => inTurn(() => revision === this.state.revision && this.play(moves)),
      takeBack: (count) => inTurn(() => this.act("undo", { to: count })),
    });
    this.watching = new Watching((signal) => this.step(signal));
    byId("rules").replaceChildren(...state.rules.words.map((sentence) => element("li", "", sentence)));
    this.listen();
    this.show(state);
    if (state.isOwn && state.goesStraightHome && !state.canRedo) inTurn(() => this.act("finish"));
    if (state.canStep && !state.hasMoves) this.watching.start();
  }

  listen() {
    // A control is judged in its turn, so the second of two presses finds that there is nothing left to do.
    const control = (id, work) => () => {
      if (byId(id).disabled) return;
      this.watching.stop();
      return work();
    };
    const commands = {
      undo: control("undo", () => this.act("undo")),
      redo: control("redo", () => (this.state.canRedo ? this.act("redo") : void this.watching.start(1))),
      restart: control("restart", () => this.act("restart")),
      finish: control("finish", () => this.act("finish")),
      "bring-back": control("bring-back", () => this.act("back")),
      "take-over": control("take-over", () => this.act("branch", { moves: this.state.moves })),
      review: control("review", () => leaveFor(reviewAddress(this.state.name))),
      hint: control("hint", () => this.coach.hints.toggle()),
    };
    for (const [id, work] of Object.entries(commands)) {
      byId(id).addEventListener("click", () => inTurn(work, "repeats" in byId(id).dataset ? undefined : id));
    }
    byId("open-help").hidden = false;
    byId("open-help").addEventListener("click", openHelp);
    byId("open-switches").addEventListener("click", () => byId("switches").showModal());
    byId("ending-stay").addEventListener("click", () => {
      hideEnding();
      this.hand.spots.takeFocus();
    });

    const queued = (work) => (event) => keyInTurn(event, work);
    const keys = {
      u: queued(commands.undo),
      r: queued(commands.redo),
      h: queued(commands.hint),
      p: () => this.coach.hints.playBest(),
      t: () => this.coach.tutor.takeBack(),
      n: openDealDialog,
      "?": openHelp,
    };
    document.addEventListener("keydown", (event) => {
      let action = isForSomethingElse(event) ? null : keys[keyOf(event)];
      if (isUndoChord(event)) action = event.shiftKey ? keys.r : keys.u;
      if (event.key === " " && this.state.canStep && event.target === document.body) action = () => this.watching.toggle();
      if (!action) return;
      event.preventDefault();
      action(event);
    });

    // Another tab, or the terminal, may have moved.
    const look = () => inTurn(() => this.catchUp());
    this.tabs.addEventListener("message", (event) => event.data === this.state.name && look());
    window.addEventListener("focus", look);
    window.addEventListener("pageshow", (event) => event.persisted && look());
  }

  async catchUp() {
    try {
      const state = await send(gamePath(this.state.name));
      const hasMoved = state.revision !== this.state.revision;
      if (hasMoved && dropWaiting()) say(MOVED_ON);
      if (hasMoved || state.canRedo !== this.state.canRedo) this.show(state);
    } catch (error) {
      say(error.message);
    }
  }

  // In its turn only. It resolves to the new state, or to nothing if there is none.
  async act(action, body = {}) {
    const { name, revision } = this.state;
    const before = { piles: this.table.piles, focused: document.activeElement };
    let state;
    try {
      state = await send(gamePath(name, action), { ...body, revision });
    } catch (error) {
      this.table.redraw();
      if (error.status === STALE) await this.catchUp();
      say(error.message);
      return;
    }
    say(null);
    this.tabs.postMessage(name);
    if (state.name !== name) {
      if (!state.played) return leaveFor(playAddress(state.name));
      history.replaceState(null, "", playAddress(state.name)); // a move has started a continuation
    }
    if (action === "play") this.coach.tutor.notice(body.moves);
    await this.showFrames(state.frames ?? []);
    this.show(state);
    this.tell(before);
    return state;
  }

  play(moves) {
    this.watching.stop();
    return this.act("play", { moves });
  }

  // The agent thinks outside the queue, so that the controls answer meanwhile. It resolves to whether it can go on.
  async step(signal) {
    const { name, revision, canRedo } = this.state;
    try {
      if (!canRedo) await think(gamePath(name, "choose"), { revision }, { signal });
    } catch (error) {
      if (error.status === STALE) inTurn(() => this.catchUp());
      return false;
    }
    const isStillMeant = () => !signal.aborted && revision === this.state.revision;
    const state = await inTurn(() => isStillMeant() && this.act(canRedo ? "redo" : "step"));
    if (state?.hasStopped && !state.standing.isOver) showEnding({ ...state, standing: { words: `${state.player} gives up.` } });
    return Boolean(state) && !state.hasStopped && !state.standing.isOver;
  }

  async showFrames(frames) {
    if (frames.length < 2) return;
    this.hand.allow([]);
    this.coach.rest();
    for (const frame of frames.slice(0, -1)) {
      this.table.draw(frame);
      await pause(Math.max(Math.min(LINE_MS / frames.length, FRAME_MS), LEAST_FRAME_MS));
    }
  }

  show(state) {
    const isFirst = !this.state;
    this.state = state;
    this.hand.show(state.table, state.legal, !isFirst);
    setTitle(state.isOwn ? state.title : `${state.title}: ${state.player}`, state.rules.name);
    document.body.classList.toggle("watching", !state.isOwn);
    const canGoOn = state.canStep && !state.standing.isOver;
    byId("undo").disabled = state.moves === 0;
    byId("restart").disabled = state.moves === 0;
    byId("review").disabled = !state.hasMoves;
    byId("redo").disabled = !state.canRedo && !canGoOn;
    byId("run").disabled = !canGoOn;
    byId("earlier").hidden = !state.earlier;
    byId("earlier").classList.toggle("news", state.moves <= state.copied);
    byId("bring-back").disabled = !state.earlier;
    byId("bring-back").textContent = state.earlier?.action ?? "";
    byId("earlier-words").textContent = state.earlier?.words ?? "";
    byId("table").dataset.moves = state.moves;
    byId("standing").textContent = state.standing.words;
    if (state.standing.isOver) showEnding(state, state.played && this.table);
    else hideEnding();
    this.coach.follow(state);
  }

  tell({ piles, focused }) {
    const { state } = this;
    const words = this.hand.follow(piles, state.played, focused);
    const lead = state.played ? "" : `Now at move ${state.moves}. `;
    byId("voice").textContent = lead + words + (state.standing.name === "won" ? " The game is won." : "");
    if (state.standing.isOver && state.played) byId("ending-heading").focus();
  }
}

async function open() {
  const name = nameInAddress() || (await dealUsualGame());
  history.replaceState(null, "", playAddress(name));
  new Play(await ask(gamePath(name)));
}

open().catch((error) => {
  say(error.message);
  openDealDialog();
});
