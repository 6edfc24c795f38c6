// What the server's pages share: the title, and the dialog for a new game.

import { ask, playAddress } from "./api.js";
import { byId } from "./dom.js";

let usualVariant = localStorage.getItem("variant");

export function setTitle(title, variant) {
  byId("title").textContent = title;
  document.title = title;
  usualVariant = variant ?? usualVariant;
}

export async function openDealDialog() {
  byId("deal-error").textContent = "";
  byId("deal-dialog").showModal();
  try {
    const { variants, agents } = await ask("offer");
    const choices = usualVariant ? { [usualVariant]: usualVariant } : {};
    const offered = Object.entries(usualVariant in variants ? variants : { ...variants, ...choices });
    byId("deal-variant").replaceChildren(...offered.map(([name, title]) => new Option(title, name, false, name === usualVariant)));
    byId("deal-player").replaceChildren(new Option("You", ""), ...agents.map((name) => new Option(`Watch ${name}`, name)));
  } catch (error) {
    byId("deal-error").textContent = error.message;
  }
}

async function deal(event) {
  event.preventDefault();
  const variant = byId("deal-variant").value;
  byId("deal").disabled = true;
  try {
    const { name } = await ask("games", { variant, deal: byId("deal-number").value, agent: byId("deal-player").value || null });
    localStorage.setItem("variant", variant);
    byId("deal-dialog").close();
    location.assign(playAddress(name));
  } catch (error) {
    byId("deal-error").textContent = error.message;
  } finally {
    byId("deal").disabled = false;
  }
}

byId("new-game").addEventListener("click", openDealDialog);
byId("deal-cancel").addEventListener("click", () => byId("deal-dialog").close());
byId("deal-form").addEventListener("submit", deal);
