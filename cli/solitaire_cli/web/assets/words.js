// Moves and figures in words.

const PLACE_WORDS = { w: "waste", up: "Ace pile", down: "King pile" };
const placeWords = (place) => PLACE_WORDS[place] ?? `column ${place.slice(1)}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const points = (share) => (100 * Math.abs(share)).toFixed(1);
const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

const chip = ([rank, suit]) => element("span", `chip ${colourOf(suit)}`, rankLabel(rank), shape(suit, ""));
const withChips = (text) => text.split(/\b([2-9ATJQK][CDHS])\b/).map((part, index) => (index % 2 ? chip(part) : part));

function moveWords(text) {
  const { card, source, target } = parseMove(text);
  return card ? [chip(card), ` ${placeWords(source)} → ${placeWords(target)}`] : ["draw"];
}

// A list item for each card moved, and one for each run of draws.
function lineItems(moves, most) {
  const groups = [];
  for (const move of moves) {
    if (move === "draw" && groups.at(-1)?.move === "draw") groups.at(-1).count++;
    else groups.push({ move, count: 1 });
  }
  const items = groups.slice(0, most).map(({ move, count }) => (count > 1 ? [plural(count, "draw")] : moveWords(move)));
  const left = groups.slice(most).reduce((sum, group) => sum + group.count, 0);
  return [...items, ...(left ? [[`and ${plural(left, "more move")}`]] : [])].map((words) => element("li", "", ...words));
}
