// The one queue for what the player does. Each input has its turn once the one before it has been answered and shown.

import { ask, isRefusal } from "./api.js";
import { pause } from "./dom.js";
import { isNoticeShown } from "./notice.js";

const LEAVING_MS = 5000; // after which the player must have stopped the browser from leaving

const queue = []; // the first is having its turn

// It resolves to what `work` gives, or to nothing if the input is dropped. Of inputs with one `name`, one waits at most.
export function inTurn(work, name) {
  const isStalled = queue.length > 0 && isNoticeShown();
  const isRepeat = name !== undefined && queue.some((input) => input.name === name);
  if (isStalled || isRepeat) return Promise.resolve();
  return new Promise((resolve) => {
    queue.push({ work, name, resolve });
    if (queue.length === 1) run();
  });
}

// A key that is held down repeats only as fast as the server answers.
export const keyInTurn = (event, work) => (event.repeat && queue.length ? Promise.resolve() : inTurn(work));

async function run() {
  while (queue.length) {
    const { work, resolve } = queue[0];
    try {
      resolve(await work());
    } catch (error) {
      resolve();
      reportError(error);
    }
    queue.shift();
  }
}

// For when the inputs that wait were meant for a position that will not come. It says whether there were any.
export function dropWaiting() {
  const dropped = queue.splice(1);
  for (const input of dropped) input.resolve();
  return dropped.length > 0;
}

// A request of the input that is having its turn.
export async function send(path, body) {
  try {
    return await ask(path, body);
  } catch (error) {
    if (!isRefusal(error)) dropWaiting();
    throw error;
  }
}

// The turn lasts until the page has gone, so that no later input acts on it.
export async function leaveFor(address) {
  const gone = new Promise((resolve) => window.addEventListener("pagehide", resolve, { once: true }));
  location.assign(address);
  await Promise.race([gone, pause(LEAVING_MS)]);
  dropWaiting();
}

// The rest of a double click does nothing, whatever has come to lie under it, except where repeats are the point.
function swallowRepeat(event) {
  const control = event.target.closest("button, a");
  if (event.detail < 2 || !control || control.closest(".spot, [data-repeats]")) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener("click", swallowRepeat, { capture: true });
