// The stock and the waste, as a player with perfect memory knows them.

import { byId, element } from "./dom.js";
import { chip } from "./words.js";

const unseenItems = (count) => (count ? [element("small", "", `${count} unseen`)] : []);

// The stock's cards are grouped by draw, and those that a draw would cover are dimmed.
function stockItems(stock, draw) {
  const seen = stock.filter(Boolean);
  const items = [];
  for (let start = 0; start < seen.length; start += draw) {
    items.push(element("span", draw > 1 ? "draw several" : "draw", ...seen.slice(start, start + draw).map(chip)));
  }
  return [...items, ...unseenItems(stock.length - seen.length)];
}

function fill(id, items) {
  byId(id).replaceChildren(...(items.length ? items : [element("small", "", "empty")]));
}

let shown = null;

// With null, they are hidden.
export function showSeenCards(state) {
  byId("seen").hidden = !state;
  if (!state || state === shown) return;
  shown = state;
  fill("seen-stock", stockItems(state.table.stock, state.rules.draw));
  const { waste } = state.table;
  const seen = waste.filter(Boolean).toReversed().map(chip);
  fill("seen-waste", [...unseenItems(waste.length - seen.length), ...seen]);
}
