// A model's card.

import { element, figure, table, warningNotices } from "../shared/dom.js";
import { count, duration, plural } from "../shared/format.js";
import { confusionTable } from "./confusion.js";
import { describeKernel, describeParameters } from "./kernel.js";
import { METRICS, scoresOf } from "./metrics.js";
import { tuningPlot } from "./tuning.js";

const MOST_LISTED_COLUMNS = 500;

export const reference = ({ name, version }) => `${name}@${version}`;

/** A titled part of a card. */
export const part = (title, caption, content) =>
  element("figure", {}, element("h3", {}, title), element("figcaption", {}, caption), content);

/** `residuals` is a part that only the holder of the training file can supply. */
export function cardElement(card, residuals = null) {
  const scores = scoresOf(card);
  return element(
    "article",
    { className: "card stack" },
    element(
      "header",
      {},
      element("h3", { className: "title" }, reference(card)),
      element("p", { className: "lede" }, summary(card)),
    ),
    keyFigures(card, scores[0]),
    element("div", {}, warningNotices(card.warnings)),
    element("div", { className: "parts" }, confusionPart(card), residuals, tuningPart(card)),
    scores.length > 1 && disclosure("All scores", scoreTable(scores)),
    card.features.length > 0 &&
      disclosure("What was done with each column", columnTable(card.features)),
  );
}

function summary({ task, method, target, kernel, parameters, approximate }) {
  const subject = task[0].toUpperCase() + task.slice(1) + (target ? ` of ${target}` : "");
  const landmarks = approximate && `approximate, on ${plural(approximate.landmarks, "landmark")}`;
  return [
    subject,
    method === "ridge" && "ridge",
    describeKernel(kernel),
    describeParameters(parameters),
    landmarks,
  ]
    .filter(Boolean)
    .join(" · ");
}

function keyFigures(card, score) {
  return element(
    "dl",
    { className: "figures" },
    score?.train && figure(`Training ${score.name}`, score.train),
    score?.cv && figure(`Held-out ${score.name}`, score.cv),
    figure("Rows", count(card.n_samples)),
    figure("Support vectors", count(card.n_support)),
    figure("Trained in", duration(card.train_seconds)),
  );
}

function confusionPart({ classes, metrics }) {
  const matrix = (metrics.cv ?? metrics.train).confusion_matrix;
  const caption = `${metrics.cv ? "Held-out" : "Training"} rows: true classes down, predictions across`;
  return matrix && part("Confusion matrix", caption, confusionTable(classes, matrix));
}

function tuningPart({ tuning }) {
  if (!tuning) return null;
  const { metric, candidates, folds } = tuning;
  const anyDropped = candidates.some(({ fold_scores }) => fold_scores.length < folds);
  const caption =
    `Held-out ${METRICS[metric].name} of ${plural(candidates.length, "candidate")}. The winner is outlined` +
    (anyDropped ? ", and those in brackets were dropped early." : ".");
  return part("Tuning", caption, tuningPlot(tuning));
}

const disclosure = (title, content) =>
  element("details", {}, element("summary", {}, title), content);

const scoreTable = (scores) =>
  table(
    ["Score", "Training", "Held-out"],
    scores.map(({ name, train, cv }) => [name, train ?? "–", cv ?? "–"]),
  );

function columnTable(features) {
  const rows = features
    .slice(0, MOST_LISTED_COLUMNS)
    .map(({ name, kind, treatment }) => [name, kind, treatment]);
  const unlisted = features.length - rows.length;
  return table(
    ["Column", "Read as", "Treatment"],
    unlisted ? [...rows, [`and ${count(unlisted)} more`, "", ""]] : rows,
  );
}
