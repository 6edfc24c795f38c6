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
  const isAtMistake = () => data.mistakes.includes(viewer.position + 1);
  viewer.addEventListener("show", () => {
    document.body.classList.toggle("unanswered", isAtMistake() && !answered.has(viewer.position + 1));
  });
  const first = Math.min(...data.mistakes);
  viewer.goToLink(location.hash || `#move-${data.mistakes.length ? first : 1}`);
  const retry = new Retry(name, viewer, (number) => answered.add(number));

  function showAnswer() {
    answered.add(viewer.position + 1);
    viewer.show(viewer.position);
    viewer.table.point(data.judged[viewer.position].best[0] ?? null);
  }

  async function branch() {
    try {
      location.assign(playAddress((await ask(gamePath(name, "branch"), { moves: viewer.position })).name));
    } catch (error) {
      byId("note").textContent = error.message;
    }
  }

  const clicks = {
    retry: () => retry.start(),
    "retry-again": () => retry.start(),
    "retry-leave": showAnswer,
    "show-answer": showAnswer,
    "retry-next": () => {
      viewer.goToNextMistake();
      retry.start();
    },
    branch,
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  byId("back-to-game").href = playAddress(name);
  document.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "r" && !isForSomethingElse(event) && isAtMistake()) retry.start();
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
