// The faces of the cards, each 100 units wide and 140 high.

import { svgElement } from "./dom.js";
import { colourOf, rankLabel } from "./words.js";

const pairs = (...rows) => rows.flatMap((row) => [[0, row], [1, row]]);
const middles = (...rows) => rows.map((row) => [0.5, row]);

// Where the pips lie, as shares of the way across and down their field.
const PIPS = {
  2: middles(0.1, 0.9),
  3: middles(0, 0.5, 1),
  4: pairs(0.1, 0.9),
  5: [...pairs(0, 1), ...middles(0.5)],
  6: pairs(0, 0.5, 1),
  7: [...pairs(0, 0.5, 1), ...middles(0.25)],
  8: [...pairs(0, 0.5, 1), ...middles(0.25, 0.75)],
  9: [...pairs(0, 1 / 3, 2 / 3, 1), ...middles(0.5)],
  T: [...pairs(0, 1 / 3, 2 / 3, 1), ...middles(1 / 6, 5 / 6)],
};
const INDEX_DEPTH = 0.92; // of the rank's foot, for each unit of its size
const FIELD = { x: 26, y: 54, width: 48, height: 67 };

function pip(suit, x, y, size, className = "") {
  const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
  return svgElement("use", { href: `#shape-${suit}`, class: className, ...box });
}

function court(rank, top) {
  const box = { x: 8, y: top, width: 84, height: 133 - top };
  return [
    svgElement("rect", { class: "panel", rx: 4, ...box }),
    svgElement("use", { href: `#court-${rank}`, class: "court", ...box }),
  ];
}

function picture(rank, suit, isSmall) {
  if ("JQK".includes(rank)) return court(rank, isSmall ? 48 : 39);
  if (isSmall || rank === "A") return [pip(suit, 50, isSmall ? 92 : 84, isSmall ? 68 : 62)];
  const size = PIPS[rank].length > 6 ? 21.5 : 25;
  return PIPS[rank].map(([across, down]) => pip(suit, FIELD.x + across * FIELD.width, FIELD.y + down * FIELD.height, size));
}

// The rank and suit share the top edge, which is all that shows in a column. A small card has larger ones, and one pip.
// They shrink to fit where only `shown` card widths of that edge are in sight.
export function indexSize(isSmall, shown = Infinity) {
  return Math.min(isSmall ? 48 : 35, Math.floor((100 * shown) / INDEX_DEPTH));
}

export function cardFace([rank, suit], isSmall, size) {
  const index = svgElement("text", { x: rank === "T" ? 2 : 7, y: size * 0.86, "font-size": size }, rankLabel(rank));
  if (rank === "T") index.setAttribute("letter-spacing", -size / 10);
  const cornerSize = size * 0.72;
  return svgElement(
    "svg",
    { viewBox: "0 0 100 140", class: colourOf(suit) },
    index,
    pip(suit, 94 - cornerSize / 2, size / 2, cornerSize),
    pip(suit, 6 + cornerSize / 2, size * 1.4, cornerSize, "edge"),
    svgElement("g", { class: "picture" }, ...picture(rank, suit, isSmall)),
  );
}
