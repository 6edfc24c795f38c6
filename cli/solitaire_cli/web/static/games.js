// The list of games, and the points that mistakes have cost over time.

import { ask, playAddress, reviewAddress, reviewOf } from "./api.js";
import { byId, element, link } from "./dom.js";
import { setTitle } from "./site.js";
import { plural } from "./words.js";

const MOST_BARS = 40;
const COLOURS = 7; // rarer kinds share the last
const GRID_LINES = 4;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const pointsLost = (game) => sum(Object.values(game.lost));
const dateOf = (game, options) => new Date(game.saved * 1000).toLocaleString(undefined, options);
const colourClass = (rank) => `kind-${Math.min(rank, COLOURS - 1)}`;

function bar(game, kinds, top) {
  const parts = kinds.flatMap(({ kind }, rank) => {
    if (!game.lost[kind]) return [];
    const part = Object.assign(element("span", colourClass(rank)), { title: `${kind}: ${game.lost[kind].toFixed(1)}` });
    part.style.height = `${(100 * game.lost[kind]) / top}%`;
    return [part];
  });
  const made = link(reviewAddress(game.name), ...parts);
  made.title = `${game.title}, ${dateOf(game, { dateStyle: "medium" })}: ${game.result}, ${pointsLost(game).toFixed(1)} points lost`;
  return made;
}

function drawChart(games, kinds) {
  const step = Math.max(5 * Math.ceil(Math.max(...games.map(pointsLost)) / GRID_LINES / 5), 5);
  const ticks = Array.from({ length: GRID_LINES + 1 }, (_, line) => element("span", "", String(step * (GRID_LINES - line))));
  const ends = [games[0], games.at(-1)].map((game) => element("span", "", dateOf(game, { dateStyle: "medium", timeStyle: "short" })));
  byId("chart").replaceChildren(
    element("div", "ticks", ...ticks),
    element("div", "bars", ...games.map((game) => bar(game, kinds, step * GRID_LINES))),
    element("div", "dates", ...ends.slice(0, games.length)),
  );
}

function kindRow({ kind, times, points_a_game, worst }, rank) {
  const [, name, number] = /^(.*), move (\d+)$/.exec(worst);
  const cells = [
    [element("span", `swatch ${colourClass(rank)}`), kind],
    [String(times)],
    [points_a_game.toFixed(1)],
    [link(`${reviewAddress(name)}#move-${number}`, "Retry")],
  ];
  return element("tr", "", ...cells.map((cell) => element("td", "", ...cell)));
}

function gameRow(game) {
  const facts = [dateOf(game, { dateStyle: "medium", timeStyle: "short" }), plural(game.moves, "move")];
  if (game.copied) facts.push(`from move ${game.copied} of ${game.copiedFrom}`);
  if (game.result !== "won") facts.push(`${game.home} home`);
  if (game.lost) facts.push(`mistakes cost ${pointsLost(game).toFixed(1)}`);
  const title = element("b", "", game.isOwn ? game.title : `${game.title}: ${game.player}`);
  title.title = game.name;
  const result = element("span", { won: "good", lost: "bad", unfinished: "" }[game.result], game.result);
  const goOn = game.isOwn && game.result === "unfinished";
  const links = [link(playAddress(game.name), goOn ? "Go on" : "Open"), link(reviewAddress(game.name), "Review")];
  for (const each of links) each.className = "button";
  return element("li", "", element("div", "", title, element("small", "", result, ` · ${facts.join(" · ")}`)), ...links);
}

async function reviewAll(games) {
  byId("review-all").disabled = true;
  byId("progress").hidden = false;
  try {
    for (const [index, game] of games.entries()) {
      await reviewOf(game.name, (share) => (byId("progress").value = (index + share) / games.length));
    }
  } finally {
    byId("review-all").disabled = false;
    byId("progress").hidden = true;
  }
  await load();
}

async function load() {
  const { folder, games, kinds } = await ask("games");
  byId("games-error").textContent = "";
  const own = games.filter((game) => game.isOwn);
  const finished = own.filter((game) => game.result !== "unfinished");
  const counted = finished.filter((game) => game.isCounted);
  const reviewed = own.filter((game) => game.lost && game.hasOwnMistakes).reverse();
  const unreviewed = finished.filter((game) => !game.lost);

  const totals = [`You have won ${counted.filter((game) => game.result === "won").length} of ${plural(counted.length, "finished game")}.`];
  if (finished.length > counted.length) {
    totals.push(`That leaves out ${plural(finished.length - counted.length, "continuation")} of a counted game or of an agent's.`);
  }
  if (reviewed.length) {
    const mean = sum(reviewed.map(pointsLost)) / reviewed.length;
    totals.push(`In ${plural(reviewed.length, "reviewed game")}, mistakes cost ${mean.toFixed(1)} points a game.`);
  }
  byId("totals").textContent = own.length ? totals.join(" ") : "Play a game and review it, and this page shows where your points go.";
  byId("lessons").hidden = !reviewed.length;
  if (reviewed.length) drawChart(reviewed.slice(-MOST_BARS), kinds);
  byId("kinds").hidden = !kinds.length;
  byId("kind-rows").replaceChildren(...kinds.map(kindRow));
  byId("unreviewed").hidden = !unreviewed.length;
  byId("review-all").textContent = `Review ${plural(unreviewed.length, "more finished game")}`;
  byId("review-all").onclick = () => reviewAll(unreviewed).catch(showError);
  byId("folder").textContent = folder;
  byId("game-rows").replaceChildren(...(games.length ? games.map(gameRow) : [element("li", "", "None yet.")]));
}

function showError(error) {
  byId("games-error").textContent = error.message;
}

setTitle("My games");
window.addEventListener("pageshow", () => load().catch(showError));
