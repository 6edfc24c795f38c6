// What the viewer says beside the table: the review's view of a move, the alternatives, and the solver's hindsight.

import { byId, element, link } from "./dom.js";
import { chip, lineItems, moveWords, percent, plural, points, prose } from "./words.js";

const SHORT_VERDICTS = { winnable: "winnable", unwinnable: "lost", unknown: "could not tell" };
const VERDICTS = {
  winnable: "the game can still be won.",
  unwinnable: "the game can no longer be won.",
  unknown: "the solver could not tell whether the game can be won.",
};
const MOST_LISTED = 8;
const LEAST_LUCK = 0.01;

const shownCards = (judged) => judged.shown.flatMap((card) => [card === "??" ? "a card with no name" : chip(card), " "]);

export function explainMove(data, position) {
  const judged = data.judged[position];
  const words = [`Chance of winning: ${percent(data.chances[position])}`];
  if (judged) words.push(` → ${percent(data.chances[position + 1])}`);
  words.push(".");
  if (judged?.shown.length && Math.abs(judged.luck) >= LEAST_LUCK) {
    words.push(" Turning up ", ...shownCards(judged), `${judged.luck > 0 ? "added" : "took away"} ${points(judged.luck)} points.`);
  }
  byId("chance").replaceChildren(...words);
  explainMistake(judged);
  listOptions(data, data.decisions[position]);
}

export function explainBetterLine(data, start) {
  byId("chance").textContent = `Played in place of move ${start + 1}, this line keeps a chance of ${percent(data.chances[start])}.`;
  explainMistake(data.judged[start]);
  listOptions(data, { options: [] });
}

export function explainWinningLine(data) {
  byId("chance").textContent = `The solver plays on from move ${data.hindsight.lastWinnable + 1} of the game, knowing every card.`;
  explainMistake(null);
  listOptions(data, { options: [] });
}

function explainMistake(judged) {
  byId("mistake").hidden = !judged?.kind;
  if (!judged?.kind) return;
  const [loss, low, high] = judged.loss.map(points);
  byId("cost").replaceChildren(element("b", "", `This cost ${loss} points`), element("small", "", ` [${low}, ${high}]`), `. ${judged.kind}.`);
  byId("better").replaceChildren(...lineItems(judged.parts));
  byId("reason").replaceChildren(...prose(judged.reason));
}

export function explainHindsight({ lastWinnable, firstUnwinnable, fatalMove }, position, isOnLine, isWon) {
  let verdict = position >= firstUnwinnable ? "unwinnable" : "unknown";
  if (isOnLine || position <= lastWinnable) verdict = "winnable";
  let words = VERDICTS[verdict];
  if (firstUnwinnable === 0) words = "the game could never be won.";
  if (!isOnLine && position + 1 === fatalMove) {
    verdict = "unwinnable";
    words = "this move threw the win away.";
  }
  byId("verdict").textContent = isWon ? "" : `In hindsight, with every card seen: ${words}`;
  byId("verdict").className = verdict;
}

function listOptions(data, decision) {
  byId("score-heading").textContent = data.scoresAreChances ? "Chance" : "Preference";
  byId("note").textContent = decision.looking ? "The stock has not all been seen, so these are means over samples of it." : "";
  byId("choices").hidden = !decision.options.length;
  byId("options").replaceChildren(...decision.options.map((option) => optionRow(data, option, decision)));
}

function optionRow(data, option, decision) {
  const remarks = [];
  if (option.draws) remarks.push(`after ${plural(option.draws, "draw")}`);
  if (data.scoresAreChances && option === decision.options[0]) remarks.push("first choice");
  if (option.played) remarks.push("played");
  return element(
    "tr",
    option.played ? "played" : "",
    element("td", "", ...moveWords(option.move), element("small", "", remarks.join(", "))),
    element("td", "", ...scoreWords(data, option, decision)),
    element("td", `solver ${option.verdict}`, SHORT_VERDICTS[option.verdict]),
  );
}

function scoreWords(data, option, decision) {
  if (option.score === null) {
    const never = option.move === "draw" ? "only turns the stock" : "never makes this move";
    return [element("small", "", data.scoresAreChances ? "not weighed" : never)];
  }
  const bar = element("div", "bar");
  if (data.scoresAreChances) {
    bar.style.width = percent(option.score);
    return [percent(option.score), bar];
  }
  const best = decision.options[0].score;
  const behind = best - option.score;
  bar.style.width = percent(Math.exp(-behind));
  if (behind) return [`−${behind.toFixed(2)}`, bar];
  const isShared = decision.options.filter((other) => other.score === best).length > 1;
  return [isShared ? "joint first" : "first choice", bar];
}

export function listFindings(data) {
  const item = (number, words, share) => {
    const figure = element("small", "", ` −${points(share)} points`);
    return element("li", "", link(`#move-${number}`, `Move ${number}`), ": ", ...words, figure);
  };
  const list = (id, numbers, itemOf) => {
    const items = numbers.slice(0, MOST_LISTED).map((number) => itemOf(number, data.judged[number - 1]));
    if (numbers.length > MOST_LISTED) items.push(element("li", "", `and ${numbers.length - MOST_LISTED} more, marked on the curve`));
    byId(id).replaceChildren(...(items.length ? items : [element("li", "", "None.")]));
  };
  byId("summary").textContent = data.summary;
  list("mistakes", data.mistakes, (number, judged) => item(number, moveWords(data.game.moves[number - 1]), judged.loss[0]));
  list("bad-cards", data.badCards, (number, judged) => item(number, [...shownCards(judged), "turned up"], judged.luck));
}
