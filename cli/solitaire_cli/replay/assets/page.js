// Steps through the game, or through the solver's winning line, and explains the position that is shown.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const table = new Table(byId("table"), data.rules, data.piles, data.game.tables[0].faceUp.length);

const PLAY_MS = 450;
const SHORT_VERDICTS = { winnable: "winnable", unwinnable: "lost", unknown: "could not tell" };
const VERDICTS = {
  winnable: "The game can still be won from the position shown.",
  unwinnable: "The game can no longer be won.",
  unknown: "The solver could not tell whether the game can be won from here.",
};

let track = data.game, position = 0, timer = null;
const onLine = () => track === data.line;

function verdictAt(moves) {
  if (onLine() || moves <= data.lastWinnable) return "winnable";
  return moves >= data.firstUnwinnable ? "unwinnable" : "unknown";
}

function moveWords(text) {
  const { card, source, target } = parseMove(text);
  if (!card) return ["draw"];
  const chip = element("span", `chip ${colourOf(card[1])}`, rankLabel(card[0]), shape(card[1], ""));
  chip.title = text;
  return [chip, ` ${source === "w" ? "waste" : source} → ${target}`];
}

function preferenceWords(option, decision) {
  if (option.score === null) return [element("small", "", decision.looking ? "not weighed" : "not considered")];
  const best = decision.options[0].score, behind = best - option.score;
  const shared = decision.options.filter((other) => other.score === best).length > 1;
  const favourite = shared ? "joint first" : "first choice";
  const bar = element("div", "bar");
  bar.style.width = `${100 * Math.exp(-behind)}%`;
  return [behind ? `−${behind.toFixed(2)}` : favourite, bar];
}

function optionRow(option, decision) {
  const draws = option.draws && `after ${option.draws} draw${option.draws > 1 ? "s" : ""}`;
  const remarks = [draws, option.played && "played"];
  return element(
    "tr",
    option.played ? "played" : "",
    element("td", "", ...moveWords(option.move), element("small", "", remarks.filter(Boolean).join(", "))),
    element("td", "", ...preferenceWords(option, decision)),
    element("td", option.verdict, SHORT_VERDICTS[option.verdict]),
  );
}

function noteOn(decision) {
  if (onLine()) return `The solver plays on from move ${data.lastWinnable + 1} of the game, knowing every card.`;
  if (decision.start < position) return `This move is part of the choice made at move ${decision.start + 1}:`;
  return decision.looking ? "The agent draws to see the whole stock before it weighs any move." : "";
}

function explain() {
  const move = track.moves[position], count = track.moves.length, verdict = verdictAt(position);
  const shown = track.tables[position], won = !shown.stock && !shown.waste && shown.faceUp.every((run) => !run.length);
  const numbered = `${onLine() ? "Winning line, move" : "Move"} ${position + 1} of ${count}: `;
  const heading = move ? [numbered, ...moveWords(move)] : [won ? "Won" : "Play stopped here"];
  byId("heading").replaceChildren(...heading);
  byId("verdict").textContent = won ? "" : VERDICTS[verdict];
  byId("verdict").className = verdict;
  byId("alert").textContent = !onLine() && position + 1 === data.fatalMove ? "This move threw the win away." : "";
  byId("line").hidden = !data.line || (!onLine() && position !== data.lastWinnable);
  byId("line").textContent = onLine() ? "Back to the game" : "Show a winning line from here";

  const decision = data.decisions.findLast((decision) => decision.start <= position);
  const options = onLine() ? [] : decision.options;
  byId("note").textContent = noteOn(decision);
  byId("choices").hidden = !options.length;
  byId("options").replaceChildren(...options.map((option) => optionRow(option, decision)));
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
  explain();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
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
  line: () => data.line && (onLine() ? go(data.lastWinnable, data.game) : go(0, data.line)),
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
  const pressesButton = event.key === " " && event.target.matches("button");
  if (!action || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});
byId("turning-point").hidden = !data.line;
go(0);
