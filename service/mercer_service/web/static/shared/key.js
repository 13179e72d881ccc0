// The API key: asked for when the server wants one, and kept for as long as the tab.

import { ask, byId } from "./dom.js";

const STORAGE_NAME = "mercer-api-key";
let openQuestion = null;

export const apiKey = () => sessionStorage.getItem(STORAGE_NAME);

/** Resolve to whether there is a new key to try. Requests refused together share one dialog. */
export async function replaceKey(refused) {
  if (apiKey() !== refused) return true;
  openQuestion ??= askForKey(refused !== null).finally(() => (openQuestion = null));
  return openQuestion;
}

async function askForKey(wasWrong) {
  const dialog = byId("key-dialog");
  const input = dialog.querySelector("input");
  dialog.querySelector(".error").hidden = !wasWrong;
  input.value = "";
  const accepted = await ask(dialog);
  if (accepted) sessionStorage.setItem(STORAGE_NAME, input.value.trim());
  return accepted;
}
