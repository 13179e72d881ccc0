// Shows the view that the address names, such as `#models/wine`.

import "./data/view.js";
import { openModels } from "./models/view.js";
import { openPlayground } from "./playground/view.js";
import { hideCommand } from "./shared/command.js";
import { byId } from "./shared/dom.js";

/** What to do when each view opens. */
const VIEWS = new Map([
  ["playground", openPlayground],
  ["data", null],
  ["models", openModels],
]);

function route() {
  const [requested, argument] = location.hash.slice(1).split("/");
  const current = VIEWS.has(requested) ? requested : "playground";
  for (const name of VIEWS.keys()) byId(`${name}-view`).hidden = name !== current;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · Mercer`;
  }
  hideCommand();
  VIEWS.get(current)?.(argument);
}

addEventListener("hashchange", route);
route();
