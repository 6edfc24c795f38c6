// What the server's pages share: the title, the dialog for a new game, and the way that dialogs close.

import { ask, playAddress } from "./api.js";
import { inTurn, leaveFor, send } from "./commands.js";
import { byId } from "./dom.js";

let usualVariant = localStorage.getItem("variant");
let solvedVariants = [];

const wantsWinnable = () => localStorage.getItem("winnable") === "true";

export function setTitle(title, variant) {
  byId("title").textContent = title;
  document.title = title;
  usualVariant = variant ?? usualVariant;
}

// A random deal, as the dialog was last set. It resolves to the game's name.
export async function dealUsualGame() {
  const { variants, solved } = await ask("offer");
  const variant = usualVariant ?? Object.keys(variants)[0];
  return (await ask("games", { variant, winnable: wantsWinnable() && solved.includes(variant) })).name;
}

export async function openDealDialog() {
  byId("deal-error").textContent = "";
  byId("deal-dialog").showModal();
  await inTurn(fillDealDialog, "offer");
}

async function fillDealDialog() {
  try {
    const { variants, solved, agents } = await send("offer");
    const choices = usualVariant ? { [usualVariant]: usualVariant } : {};
    const offered = Object.entries(usualVariant in variants ? variants : { ...variants, ...choices });
    byId("deal-variant").replaceChildren(...offered.map(([name, title]) => new Option(title, name, false, name === usualVariant)));
    byId("deal-player").replaceChildren(new Option("You", ""), ...agents.map((name) => new Option(`Watch ${name}`, name)));
    solvedVariants = solved;
    offerWinnable();
  } catch (error) {
    byId("deal-error").textContent = error.message;
  }
}

// It is for a random deal, of a game whose deals the solver has been through.
function offerWinnable() {
  const box = byId("deal-winnable");
  box.disabled = byId("deal-number").value.trim() !== "" || !solvedVariants.includes(byId("deal-variant").value);
  box.checked = wantsWinnable() && !box.disabled;
}

async function deal() {
  if (!byId("deal-dialog").open) return;
  const variant = byId("deal-variant").value;
  const agent = byId("deal-player").value || null;
  try {
    const { name } = await send("games", { variant, agent, deal: byId("deal-number").value, winnable: byId("deal-winnable").checked });
    if (!byId("deal-dialog").open) return;
    localStorage.setItem("variant", variant);
    await leaveFor(playAddress(name));
    byId("deal-dialog").close();
  } catch (error) {
    byId("deal-error").textContent = error.message;
  }
}

// A dialog closes as the tap beside it ends, so no part of that tap reaches the page.
function closeOnTapOutside(dialog) {
  const isOutside = ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    return target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom);
  };
  let beganOutside = false;
  dialog.addEventListener("pointerdown", (event) => (beganOutside = isOutside(event)));
  dialog.addEventListener("click", (event) => beganOutside && isOutside(event) && event.detail < 2 && dialog.close());
}

document.querySelectorAll("dialog").forEach(closeOnTapOutside);
byId("new-game").addEventListener("click", openDealDialog);
byId("deal-cancel").addEventListener("click", () => byId("deal-dialog").close());
byId("deal-winnable").addEventListener("change", (event) => localStorage.setItem("winnable", event.target.checked));
for (const id of ["deal-variant", "deal-number"]) byId(id).addEventListener("input", offerWinnable);
byId("deal-form").addEventListener("submit", (event) => {
  event.preventDefault();
  inTurn(deal, "deal");
});
