// The server's review of a game. A player's own mistakes keep their answers hidden until retried, or asked for.

import { gamePath, nameInAddress, playAddress, reviewOf } from "./api.js";
import { inTurn, leaveFor, send } from "./commands.js";
import { byId, isForSomethingElse, keyOf } from "./dom.js";
import { Retry } from "./retry.js";
import { setTitle } from "./site.js";
import { Viewer } from "./viewer.js";

const name = nameInAddress();

function open(data) {
  byId("waiting").hidden = true;
  setTitle(`Review: ${data.title}`, data.rules.name);
  byId("mistake").append(byId("mistake-buttons").content);
  byId("mistake").before(byId("retry-panel").content);
  byId("summary").after(byId("game-buttons").content);

  const viewer = new Viewer(data);
  const answered = new Set(data.isOwn ? [] : data.mistakes);
  const found = new Map(); // by a mistake's number, the moves of its sound retry
  const number = () => viewer.gamePosition + 1;

  // What "Play on" adds to the game's own moves.
  function movesBeyondTheGame() {
    if (viewer.isOnLine) return viewer.track.moves.slice(viewer.gamePosition, viewer.position);
    return found.get(number()) ?? [];
  }

  function update() {
    if (viewer.isOnLine) answered.add(number());
    document.body.classList.toggle("unanswered", Boolean(viewer.mistake) && !answered.has(number()));
    byId("branch").textContent = found.has(number()) && !viewer.isOnLine ? "Play on with the move you found" : "Play on from this move";
  }

  viewer.addEventListener("show", update);
  const first = Math.min(...data.mistakes);
  viewer.goToLink(location.hash || `#move-${data.mistakes.length ? first : 1}`);
  const retry = new Retry(name, viewer, (solved, moves) => {
    answered.add(solved);
    found.set(solved, moves);
    update();
  });

  // It is for the position that the player saw on pressing.
  function branch() {
    const body = { moves: viewer.gamePosition, then: movesBeyondTheGame() };
    const playOn = () => send(gamePath(name, "branch"), body).then((state) => leaveFor(playAddress(state.name)));
    inTurn(() => playOn().catch((error) => (byId("note").textContent = error.message)), "branch");
  }

  const start = () => inTurn(() => viewer.mistake && retry.start(), "retry");
  const startNext = () => {
    viewer.goToNextMistake();
    return retry.start();
  };
  const clicks = {
    retry: start,
    "retry-again": start,
    "retry-undo": () => inTurn(() => retry.undo()),
    "retry-leave": () => retry.backToReview(),
    "retry-play-on": branch,
    "retry-answer": () => viewer.toggleBetterLine(),
    "show-answer": () => viewer.toggleBetterLine(),
    "retry-next": () => inTurn(startNext, "retry"),
    branch,
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  byId("back-to-game").href = playAddress(name);
  document.addEventListener("keydown", (event) => {
    if (keyOf(event) === "r" && !isForSomethingElse(event)) start();
  });
}

function showProgress(share) {
  if (share > 0) byId("progress").value = share;
}

function showError(error) {
  byId("progress").hidden = true;
  byId("waiting").querySelector("h2").textContent = "There is no review";
  byId("waiting-words").textContent = error.message;
  byId("review-again").hidden = false;
}

byId("review-again").addEventListener("click", () => location.reload());
reviewOf(name, showProgress).then(open, showError);
