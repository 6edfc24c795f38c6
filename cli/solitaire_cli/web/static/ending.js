// The end of a game: a word on the result, and the way to its review.

import { reviewAddress } from "./api.js";
import { byId, wantsLessMotion } from "./dom.js";
import { openDealDialog } from "./site.js";
import { plural } from "./words.js";

export function hideEnding() {
  byId("ending").hidden = true;
}

// The table is given if the game has just ended on it.
export function showEnding(state, table) {
  const isWon = state.standing.name === "won";
  const winner = state.isOwn ? "You" : state.player;
  const victory = state.moves > state.copied ? `${winner} won!` : "The game is won";
  byId("ending-heading").textContent = isWon ? victory : "The game is over";
  byId("ending-words").textContent = isWon ? `In ${plural(state.moves, "move")}.` : state.standing.words;
  byId("ending-review").href = reviewAddress(state.name);
  byId("ending").hidden = false;
  if (isWon && table && !wantsLessMotion()) celebrate(table);
}

// The cards fly out into a ring, go round, and come home.
function celebrate(table) {
  const { clientWidth: width, clientHeight: height } = table.root;
  const { slots } = table.deck;
  slots.forEach((slot, index) => {
    const ring = Array.from({ length: 13 }, (_, step) => {
      const turn = index / slots.length + step / 36;
      const x = (width - slot.width) / 2 + Math.sin(2 * Math.PI * turn) * (width / 2 - slot.height * 0.7);
      const y = (height - slot.height) / 2 - Math.cos(2 * Math.PI * turn) * (height / 2 - slot.height * 0.7);
      return { transform: `translate(${x}px, ${y}px) rotate(${turn}turn)`, offset: 0.15 + step * 0.06, zIndex: index + 20 };
    });
    const home = { transform: `translate(${slot.x}px, ${slot.y}px) rotate(0turn)`, easing: "ease-out" };
    slot.node.animate([home, ...ring, home], { duration: 3800, delay: 250 + (12 - slot.depth) * 30 });
  });
}

byId("ending-new").addEventListener("click", openDealDialog);
