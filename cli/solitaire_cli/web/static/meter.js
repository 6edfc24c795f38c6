// The bar with the chance of winning.

import { byId } from "./dom.js";
import { isOn } from "./switches.js";
import { chanceWords, percent } from "./words.js";

// Until the chance is known, the last one stays, dimmed.
export function showChance(chance, notes = []) {
  const meter = byId("meter");
  meter.hidden = !isOn("chance");
  meter.classList.toggle("waiting", !chance);
  if (!chance) return;
  byId("meter-fill").style.width = percent(chance.value);
  byId("chance").textContent = chanceWords(chance);
  meter.ariaValueNow = Math.round(100 * chance.value);
  meter.title = notes.join(" ");
}
