// The bar with the chance of winning.

import { byId } from "./dom.js";
import { isOn } from "./switches.js";
import { chanceWords, percent } from "./words.js";

// Until the chance is known there is no figure. The bar stays, dimmed, so that it does not flicker.
export function showChance(chance, notes = []) {
  const meter = byId("meter");
  meter.hidden = !isOn("chance");
  meter.classList.toggle("waiting", !chance);
  byId("chance").textContent = chance ? chanceWords(chance) : "…";
  meter.ariaValueNow = chance ? Math.round(100 * chance.value) : null;
  if (!chance) return;
  byId("meter-fill").style.width = percent(chance.value);
  meter.title = notes.join(" ");
}
