// Steps through the game, or through the solver's winning line, and explains the position that is shown.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const table = new Table(byId("table"), data.rules, data.piles, data.game.tables[0].faceUp.length);

const PLAY_MS = 450;
const SHORT_VERDICTS = { winnable: "winnable", unwinnable: "lost", unknown: "could not tell" };
const VERDICTS = {
  winnable: "the game can still be won.",
  unwinnable: "the game can no longer be won.",
  unknown: "the solver could not tell whether the game can be won.",
};
const MOST_LISTED = 5, MOST_PARTS = 8;

let track = data.game, position = 0, leftAt = 0, timer = null;
const onLine = () => track === data.line;
const curve = new Curve(byId("curve"), data, (moves) => go(moves, data.game));

function verdictAt(moves) {
  if (onLine() || moves <= data.lastWinnable) return "winnable";
  return moves >= data.firstUnwinnable ? "unwinnable" : "unknown";
}

function preferenceWords(option, decision) {
  if (option.score === null) {
    return [element("small", "", option.move === "draw" ? "only turns the stock" : "never makes this move")];
  }
  const best = decision.options[0].score, behind = best - option.score;
  const shared = decision.options.filter((other) => other.score === best).length > 1;
  const favourite = shared ? "joint first" : "first choice";
  const bar = element("div", "bar");
  bar.style.width = percent(data.scoresAreChances ? option.score : Math.exp(-behind));
  return [data.scoresAreChances ? percent(option.score) : behind ? `−${behind.toFixed(2)}` : favourite, bar];
}

function optionRow(option, decision) {
  const remarks = [option.draws && `after ${plural(option.draws, "draw")}`, option.played && "played"];
  return element(
    "tr",
    option.played ? "played" : "",
    element("td", "", ...moveWords(option.move), element("small", "", remarks.filter(Boolean).join(", "))),
    element("td", "", ...preferenceWords(option, decision)),
    element("td", `solver ${option.verdict}`, SHORT_VERDICTS[option.verdict]),
  );
}

function chanceWords(judged) {
  if (onLine()) return `The solver plays on from move ${data.lastWinnable + 1} of the game, knowing every card.`;
  const before = `Chance of winning: ${percent(data.chances[position])}`;
  if (!judged) return `${before}.`;
  const card = `The card that turned ${judged.luck > 0 ? "added" : "took away"} ${points(judged.luck)} points.`;
  const causes = [judged.kind && `The choice cost ${points(judged.loss[0])} points.`, Math.abs(judged.luck) >= 0.01 && card];
  return [`${before} → ${percent(data.chances[position + 1])}.`, ...causes.filter(Boolean)].join(" ");
}

function explainReview() {
  const judged = onLine() ? undefined : data.judged[position];
  byId("chance").textContent = chanceWords(judged);
  byId("mistake").hidden = !judged?.kind;
  if (!judged?.kind) return;
  const [loss, low, high] = judged.loss.map(points);
  byId("cost").textContent = `${judged.kind}: ${loss} points [${low}, ${high}].`;
  byId("better").replaceChildren(...lineItems(judged.best, MOST_PARTS));
  byId("reason").replaceChildren(...withChips(judged.reason));
}

function explainHindsight(won) {
  const isFatal = !onLine() && position + 1 === data.fatalMove, verdict = verdictAt(position);
  const words = isFatal ? "this move threw the win away." : VERDICTS[verdict];
  byId("verdict").textContent = won ? "" : `In hindsight, with every card seen: ${words}`;
  byId("verdict").className = `solver ${isFatal ? "unwinnable" : verdict}`;
  byId("line").hidden = !data.line || (!onLine() && position !== data.lastWinnable);
  byId("line").textContent = onLine() ? "Back to the game" : "Show a winning line from here";
}

function explain() {
  const move = track.moves[position], count = track.moves.length;
  const shown = track.tables[position], won = !shown.stock && !shown.waste && shown.faceUp.every((run) => !run.length);
  const numbered = `${onLine() ? "Winning line, move" : "Move"} ${position + 1} of ${count}`;
  const link = Object.assign(element("a", "", numbered), { href: `#move-${position + 1}`, title: "A link to this move" });
  const heading = move ? [onLine() ? numbered : link, ": ", ...moveWords(move)] : [won ? "Won" : "The game ends here"];
  byId("heading").replaceChildren(...heading);
  explainReview();
  explainHindsight(won);

  const decision = onLine() ? { options: [] } : data.decisions[position];
  byId("note").textContent = decision.looking ? "The stock has not all been seen, so these are means over samples of it." : "";
  byId("choices").hidden = !decision.options.length;
  byId("options").replaceChildren(...decision.options.map((option) => optionRow(option, decision)));
}

function listMoves(id, numbers, figureOf) {
  const items = numbers.slice(0, MOST_LISTED).map((number) => {
    const link = Object.assign(element("a", "", `Move ${number}`), { href: `#move-${number}` });
    const figure = element("small", "", ` −${points(figureOf(data.judged[number - 1]))} points`);
    return element("li", "", link, ": ", ...moveWords(data.game.moves[number - 1]), figure);
  });
  byId(id).replaceChildren(...(items.length ? items : [element("li", "", "None.")]));
}

function drawTimeline() {
  const count = track.moves.length, lost = Math.min(data.firstUnwinnable, count), won = Math.max(data.lastWinnable, 0);
  const lengths = onLine() ? { winnable: 1 } : { winnable: won, unknown: lost - won, unwinnable: count - lost };
  if (!onLine() && data.fatalMove) Object.assign(lengths, { unknown: 0, unwinnable: count - won });
  const parts = Object.entries(lengths).map(([verdict, length]) => {
    const part = element("span", verdict);
    part.style.flexGrow = length;
    return part;
  });
  if (!onLine() && data.fatalMove) {
    const mark = Object.assign(element("span", ""), { id: "fatal-mark", title: "The move that threw the win away" });
    mark.style.left = `${(100 * won) / count}%`;
    parts.push(mark);
  }
  byId("verdicts").replaceChildren(...parts);
  byId("slider").max = count;
  byId("table").classList.toggle("hindsight", onLine());
}

function show(moves) {
  position = Math.max(0, Math.min(moves, track.moves.length));
  byId("slider").value = position;
  table.draw(track.tables[position], track.moves[position]);
  curve.point(onLine() ? data.lastWinnable : position);
  explain();
  keepAddress();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

// Browsers limit how often the address may change, so it waits for the reader to settle.
let addressTimer = null;
function keepAddress() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => onLine() || history.replaceState(null, "", `#move-${position + 1}`), 200);
}

const goToLink = (hash) => go(Number(/^#move-(\d+)$/.exec(hash)?.[1] ?? 1) - 1, data.game);

function toggleLine() {
  if (onLine()) return go(leftAt, data.game);
  leftAt = position;
  go(0, data.line);
}

function go(moves, onto = track) {
  pause();
  track = onto;
  drawTimeline();
  show(moves);
}

function togglePlay() {
  if (timer) return pause();
  if (position === track.moves.length) show(0);
  byId("play").textContent = "Pause";
  timer = setInterval(() => {
    show(position + 1);
    if (position === track.moves.length) pause();
  }, PLAY_MS);
}

const actions = {
  first: () => go(0),
  back: (event) => go(position - (event.shiftKey ? 10 : 1)),
  play: togglePlay,
  next: (event) => go(position + (event.shiftKey ? 10 : 1)),
  last: () => go(Infinity),
  "turning-point": () => data.line && go(data.lastWinnable, data.game),
  line: () => data.line && toggleLine(),
};
const KEYS = {
  home: "first",
  arrowleft: "back",
  " ": "play",
  arrowright: "next",
  end: "last",
  t: "turning-point",
  w: "line",
};

for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("slider").addEventListener("input", (event) => go(Number(event.target.value)));
document.addEventListener("keydown", (event) => {
  const action = actions[KEYS[event.key.toLowerCase()]];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});
// Space plays or pauses wherever the focus is. Firefox would press a focused button as the key comes up.
document.addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
document.addEventListener("click", (event) => event.target.hash && goToLink(event.target.hash));
window.addEventListener("hashchange", () => goToLink(location.hash));
byId("turning-point").hidden = !data.line;
document.body.classList.toggle("no-hindsight", !data.hasHindsight);
listMoves("mistakes", data.mistakes, (judged) => judged.loss[0]);
listMoves("bad-cards", data.badCards, (judged) => judged.luck);
goToLink(location.hash);
