// The server's review of a game. A player's own mistakes keep their answers hidden until retried, or asked for.

import { ask, gamePath, nameInAddress, playAddress, reviewOf } from "./api.js";
import { byId, isForSomethingElse } from "./dom.js";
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

  async function branch() {
    const body = { moves: viewer.gamePosition, then: movesBeyondTheGame() };
    try {
      location.assign(playAddress((await ask(gamePath(name, "branch"), body)).name));
    } catch (error) {
      byId("note").textContent = error.message;
    }
  }

  const clicks = {
    retry: () => retry.start(),
    "retry-again": () => retry.start(),
    "retry-undo": () => retry.undo(),
    "retry-leave": () => retry.backToReview(),
    "retry-play-on": branch,
    "retry-answer": () => viewer.toggleBetterLine(),
    "show-answer": () => viewer.toggleBetterLine(),
    "retry-next": () => {
      viewer.goToNextMistake();
      retry.start();
    },
    branch,
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  byId("back-to-game").href = playAddress(name);
  document.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "r" && !isForSomethingElse(event) && viewer.mistake) retry.start();
  });
}

function showProgress(share) {
  if (share > 0) byId("progress").value = share;
}

function showError(error) {
  byId("progress").hidden = true;
  byId("waiting").querySelector("h2").textContent = "There is no review";
  byId("waiting-words").textContent = error.message;
}

reviewOf(name, showProgress).then(open, showError);
