// Small helpers for building pages. Strings always go in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const shape = (name) => svgElement("svg", {}, svgElement("use", { href: `#shape-${name}` }));

export const link = (href, ...children) => Object.assign(element("a", "", ...children), { href });

export function setBox(item, { x, y, width, height }) {
  Object.assign(item.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const wantsLessMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

// A shortcut's name, in lower case. Under a layout with other letters, it is the one on that key in the US layout.
export function keyOf({ key, code }) {
  const isForeign = key.length === 1 && key > "~";
  return ((isForeign && /^(?:Key|Digit)(.)$/.exec(code)?.[1]) || key).toLowerCase();
}

const isDialogOpen = () => document.querySelector("dialog[open]") !== null;

export const isUndoChord = (event) => (event.ctrlKey || event.metaKey) && keyOf(event) === "z" && !isDialogOpen();

// Whether a key press belongs to the browser or to a dialog, and not to the page's shortcuts.
export function isForSomethingElse(event) {
  return event.ctrlKey || event.metaKey || event.altKey || isDialogOpen();
}
