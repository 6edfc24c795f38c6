// Cards, moves and figures in words.

import { element, shape } from "./dom.js";

export const RANKS = "A23456789TJQK";
const RANK_WORDS = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King".split(" ");
const SUIT_WORDS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const PLACE_WORDS = { w: "waste", up: "Ace pile", down: "King pile", r: "reserve", stock: "stock" };
const NOTATION = /\b([2-9ATJQK][CDHS](?::\w+-\w+)?|t(?:10|[1-9]))\b/;

export const rankLabel = (rank) => rank.replace("T", "10");
export const colourOf = (suit) => ("DH".includes(suit) ? "red" : "black");
export const suitWords = (suit) => SUIT_WORDS[suit];
export const cardWords = ([rank, suit]) => `${RANK_WORDS[RANKS.indexOf(rank)]} of ${SUIT_WORDS[suit]}`;
export const placeWords = (place) => PLACE_WORDS[place] ?? `column ${place.slice(1)}`;
export const isFoundation = (place) => place === "up" || place === "down";
export const percent = (share) => `${Math.round(100 * share)}%`;
export const points = (share) => (100 * Math.abs(share)).toFixed(1);
export const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;
export const wholePoints = (share) => plural(Math.round(100 * share), "point");

export const isProved = (chance) => chance.low === chance.high;
export const isMistake = (grade) => grade.label === "mistake" || grade.label === "blunder";

// Only a proved outcome reads as 0% or 100%.
export function chanceWords(chance) {
  if (!isProved(chance) && chance.value >= 0.995) return ">99%";
  if (!isProved(chance) && chance.value < 0.005) return "<1%";
  return percent(chance.value);
}

export function parseMove(text) {
  if (text === "draw") return { source: "stock" };
  const [card, source, target] = text.split(/[:-]/);
  return { card, source, target };
}

export function chip(card) {
  const [rank, suit] = card;
  const made = element("span", `chip ${colourOf(suit)}`, rankLabel(rank), shape(suit));
  made.role = "img";
  made.ariaLabel = cardWords(card);
  return made;
}

export function moveWords(text) {
  const { card, source, target } = parseMove(text);
  return card ? [chip(card), ` ${placeWords(source)} → ${placeWords(target)}`] : ["draw"];
}

// A sentence from the coach or the rules, with its cards drawn and its notation spelt out.
export function prose(text) {
  return text.split(NOTATION).flatMap((part, index) => {
    if (index % 2 === 0) return [part];
    if (part.startsWith("t")) return [placeWords(part)];
    return part.includes(":") ? moveWords(part) : [chip(part)];
  });
}

export const lineItems = (parts) => parts.map((part) => element("li", "", ...prose(part)));

// The rules' refusal begins with the move, which the player has just made.
export const refusalWords = (text) => prose(text.replace(/^Cannot play draw/, "No draw").replace(/^Cannot play \S+:/, "Not there:"));
