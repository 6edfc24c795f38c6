// The coach's switches. The browser remembers them.

import { byId } from "./dom.js";

export const isOn = (name) => byId(`switch-${name}`).checked;

export function watchSwitches(onChange) {
  for (const input of document.querySelectorAll("#switches input")) {
    const stored = localStorage.getItem(input.id);
    if (stored !== null) input.checked = stored === "true";
    input.addEventListener("change", () => {
      localStorage.setItem(input.id, input.checked);
      onChange();
    });
  }
}
