// Models: browse the catalogue, move aliases and delete.

import { cardElement, reference } from "../card/card.js";
import { headline } from "../card/metrics.js";
import { get, path, send } from "../shared/api.js";
import { ask, byId, element, fill, notice, reporting } from "../shared/dom.js";
import { versionTable } from "./versions.js";

const [status, aliasInput] = [byId("models-status"), byId("alias")];
let versions = [];
let chosen = null;
let latestLoad = null;

const alias = () => aliasInput.value.trim();
const aliasPath = ({ name }) => path`models/${name}/aliases/${alias()}`;

export function openModels(name) {
  const activity = byId("catalogue").hidden ? "Loading the models…" : null;
  reporting(status, activity, () => load(name, { shown: true }));
}

/** Every item of a paged list. */
async function getAll(route, field, options) {
  const items = [];
  let page;
  do {
    page = await get(items.length ? `${route}?offset=${items.length}` : route, options);
    items.push(...page[field]);
  } while (page.next !== null);
  return items;
}

/** Show the named model, or else the first. */
async function load(name, options) {
  const thisLoad = (latestLoad = Symbol());
  const models = await getAll("models", "models", options);
  const model = models.find((other) => other.name === name) ?? models[0];
  const ascending = model
    ? await getAll(path`models/${model.name}/versions`, "versions", options)
    : [];
  if (thisLoad !== latestLoad) return;

  byId("no-models").hidden = Boolean(model);
  byId("catalogue").hidden = !model;
  if (!model) return;
  showList(models, model);
  byId("model-name").textContent = model.name;
  versions = ascending.toReversed();
  await choose(
    versions.find((card) => chosen && reference(card) === reference(chosen)) ?? versions[0],
    options,
  );
}

function showList(models, current) {
  const list = byId("model-list");
  const hadFocus = list.contains(document.activeElement);
  const links = models.map((card) =>
    element(
      "a",
      { href: `#models/${card.name}`, ariaCurrent: card === current ? "true" : null },
      element("strong", {}, card.name),
      element(
        "span",
        { className: "caption" },
        [`v${card.version}`, headline(card) || card.task].join(" · "),
      ),
    ),
  );
  fill(list, links);
  if (hadFocus) links[models.indexOf(current)].focus();
}

async function choose(version, options) {
  chosen = version;
  showVersions();
  const card = await get(path`models/${reference(version)}`, options);
  if (version === chosen) fill(byId("model-card"), cardElement(card));
}

function showVersions() {
  const container = byId("versions");
  const hadFocus = container.contains(document.activeElement);
  fill(container, versionTable(versions, chosen, alias(), actions));
  if (hadFocus) container.querySelector(".chosen button").focus();
}

/** Make a change, show the catalogue as it then is, and say what happened. */
function change(card, method, route, json, outcome) {
  return reporting(status, null, async () => {
    await send(method, route, { json, shown: true });
    chosen = card;
    await load(card.name);
    return notice("good", outcome);
  });
}

function changeAlias(card, method, json, outcome) {
  if (aliasInput.reportValidity())
    change(card, method, aliasPath(card), json, `${card.name}@${alias()} ${outcome}.`);
}

async function remove(card, subject, route) {
  byId("confirm-title").textContent = `Delete ${subject}?`;
  if (await ask(byId("confirm-dialog")))
    change(card, "DELETE", route, undefined, `Deleted ${subject}.`);
}

const actions = {
  choose: (version) => reporting(status, null, () => choose(version, { shown: true })),
  point: (card) =>
    changeAlias(card, "PUT", { version: card.version }, `is now version ${card.version}`),
  release: (card) => changeAlias(card, "DELETE", undefined, "is unset"),
  remove: (card) => remove(card, reference(card), path`models/${reference(card)}`),
};

aliasInput.addEventListener("input", showVersions);
byId("delete-model").addEventListener("click", () => {
  remove(
    chosen,
    `${chosen.name} with all its versions and aliases`,
    path`models/${chosen.name}?all=true`,
  );
});
