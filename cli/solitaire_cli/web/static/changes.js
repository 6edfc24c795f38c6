// What has happened on the table, worked out from the piles before and after.

import { cardWords } from "./words.js";

const MOST_SENTENCES = 10; // after more changes it is quicker to hear the whole table

const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

// How many cards at the bottom of a pile have stayed, turned over or not.
function stayed(was, now) {
  const isSame = (old, next) => old && next && (old.name === next.name || old.name === null || next.name === null);
  let depth = 0;
  while (isSame(was.cards[depth], now.cards[depth])) depth++;
  return depth;
}

function namedFrom(pile, start) {
  const cards = pile.cards.map(({ name }, depth) => ({ card: name, pile, depth }));
  return cards.slice(start).filter(({ card }) => card);
}

// The cards that lie in a new place, each with the pile that it came from, if it was in sight. Draws are left out.
function arrivalsOf(pairs) {
  const wasteLast = pairs.toSorted((a, b) => (a.now.place === "w") - (b.now.place === "w"));
  const left = wasteLast.flatMap(({ was, kept }) => namedFrom(was, kept));
  const arrivals = [];
  for (const arrival of wasteLast.flatMap(({ now, kept }) => namedFrom(now, kept))) {
    const index = left.findIndex(({ card }) => card === arrival.card);
    const source = index < 0 ? null : left.splice(index, 1)[0].pile;
    const isDrawn = arrival.pile.place === "w" && (source?.place ?? "w") === "w";
    if (!isDrawn) arrivals.push({ ...arrival, source });
  }
  return arrivals;
}

function runsOf(arrivals) {
  const runs = [];
  for (const arrival of arrivals) {
    const last = runs.at(-1);
    if (last?.pile === arrival.pile && last.source === arrival.source && arrival.pile.isColumn) last.more++;
    else runs.push({ ...arrival, more: 0 });
  }
  return runs;
}

function pileSentences(table, { was, now, kept }, arrivals) {
  const sentences = [];
  const name = table.nameOf(now);
  const rightNeighbour = `t${Number(now.id.slice(1)) + 1}`;
  const wasEmptied = table.rules.slides && now.isColumn && kept === 0 && was.cards.length > 0;
  const runs = runsOf(arrivals.filter(({ pile, source }) => pile === now && source?.id !== now.id));
  const isSlide = ({ source }) => wasEmptied && source?.id === rightNeighbour;
  for (const run of runs) {
    const cards = cardWords(run.card) + (run.more ? ` with ${run.more} more` : "");
    const from = run.source ? ` from ${table.nameOf(run.source)}` : "";
    sentences.push(`${cards}${isSlide(run) ? " slides" : ""}${from} to ${name}.`);
  }
  if (runs.some(isSlide)) sentences.push(`Now ${table.describe(now)}.`);
  return sentences;
}

function turnSentences(table, { was, now, kept }) {
  if (!now.isColumn) return [];
  const column = capitalised(table.nameOf(now));
  const sentences = now.cards.slice(0, kept).flatMap(({ name }, depth) => {
    const old = was.cards[depth].name;
    if (name === old) return [];
    return name ? `${column} turns up the ${cardWords(name)}.` : `${column} turns the ${cardWords(old)} face down.`;
  });
  if (was.cards.length && !now.cards.length) sentences.push(`${column} is empty.`);
  return sentences;
}

function wasteSentences({ was, now }) {
  const top = now.cards.at(-1);
  if (now.cards.length === was.cards.length && top?.name === was.cards.at(-1)?.name) return [];
  if (!top) return ["The waste is empty."];
  return [`Waste: ${top.name ? cardWords(top.name) : "a card not yet seen"}.`];
}

// `before` has the piles as they were. It gives `words` for a screen reader, and the `arrivals`.
export function changeOn(table, before) {
  const pairs = table.piles.map((now, index) => ({ was: before[index], now, kept: stayed(before[index], now) }));
  const arrivals = arrivalsOf(pairs);
  const sentences = [
    ...pairs.flatMap((pair) => pileSentences(table, pair, arrivals)),
    ...pairs.flatMap((pair) => turnSentences(table, pair)),
    ...wasteSentences(pairs.find(({ now }) => now.place === "w")),
  ];
  if (sentences.length > MOST_SENTENCES) return { words: `Now ${table.summary.textContent}.`, arrivals };
  return { words: sentences.join(" ") || "The cards lie as they did.", arrivals };
}
