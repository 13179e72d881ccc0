// The bar that shows the last request as a curl command.

import { byId } from "./dom.js";

const LONGEST_SHOWN = 600;
const SHOWN_OF_LONGER = 240;

const bar = byId("command");
const text = bar.querySelector("pre");
const button = bar.querySelector("button");
let command = "";

export function showCommand(latest) {
  command = latest;
  text.textContent =
    command.length > LONGEST_SHOWN
      ? `${command.slice(0, SHOWN_OF_LONGER)}… (Copy takes the whole command)`
      : command;
  button.textContent = "Copy";
  bar.hidden = false;
}

export function hideCommand() {
  bar.hidden = true;
}

button.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(command);
    button.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    text.textContent = command;
    getSelection().selectAllChildren(text);
    button.textContent = "Press Ctrl-C";
  }
});
