// The replay page: a viewer of the game that the page itself holds.

import { byId } from "./dom.js";
import { Viewer } from "./viewer.js";

const data = JSON.parse(byId("data").textContent);
for (const id of ["title", "player", "outcome", "conclusion", "budget", "preferences"]) byId(id).textContent = data[id];
byId("hopeless").hidden = data.hindsight?.firstUnwinnable !== 0;
new Viewer(data).goToLink(location.hash);
