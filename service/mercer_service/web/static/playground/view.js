// The playground: keeps its pictures in step with its controls.

import { byId, figure, fill, notice, warningNotices } from "../shared/dom.js";
import { count, duration, percent } from "../shared/format.js";
import { onPlace, showBoundary } from "./boundary.js";
import { form, refreshControls, settings } from "./controls.js";
import { showGram } from "./gram.js";
import { showLift } from "./lift.js";
import { examineGram, fitBoundary, fitPlane, smallerClassSize } from "./requests.js";
import { generate, point } from "./shapes.js";

const OVERFITTING_GAP = 0.05;

const view = byId("playground-view");
const status = byId("playground-status");
let placed = [];
let isStale = false;

/** Run `update` unless it last succeeded with equal arguments. */
function unlessUnchanged(update) {
  let drawn = null;
  return async (...inputs) => {
    const wanted = JSON.stringify(inputs);
    if (wanted === drawn) return;
    await update(...inputs);
    drawn = wanted;
  };
}

const updateGram = unlessUnchanged(async (points, kernel) => {
  showGram(points.length ? await examineGram(points, kernel) : null);
});

const updateLift = unlessUnchanged(async (points) => {
  showLift(smallerClassSize(points) ? await fitPlane(points) : null);
});

async function updateBoundary(points, kernel, C) {
  let trial = null;
  try {
    if (smallerClassSize(points)) trial = await fitBoundary(points, kernel, C);
  } finally {
    showBoundary({ points, scores: trial?.query.scores, support: trial?.support.indices });
    showScores(trial);
    fill(byId("playground-warnings"), warningNotices(trial?.warnings ?? []));
  }
  return trial ? null : notice("", "Click to place at least one point of each colour.");
}

function showScores(trial) {
  const [trained, heldOut] = [trial?.metrics.train.accuracy, trial?.metrics.cv?.accuracy];
  const share = (value) => (value == null ? "–" : percent(value));
  fill(
    byId("playground-scores"),
    figure("Training accuracy", share(trained)),
    figure(
      "Held-out accuracy",
      share(heldOut),
      trained - heldOut > OVERFITTING_GAP ? "warning" : "",
    ),
    figure("Support vectors", trial ? count(trial.n_support) : "–"),
  );
}

async function redraw() {
  const started = performance.now();
  const { shape, noise, kernel, C } = settings();
  const points = [...generate(shape, noise), ...placed];
  const outcomes = await Promise.allSettled([
    updateBoundary(points, kernel, C),
    updateGram(points, kernel),
    updateLift(points),
  ]);
  const failure = outcomes.find(({ reason }) => reason);
  fill(status, failure ? notice("error", failure.reason.message) : outcomes[0].value);
  byId("redraw-time").textContent = failure
    ? ""
    : `Redrawn in ${duration((performance.now() - started) / 1000)}`;
}

/** One redraw runs at a time. Of the changes made meanwhile, only the last is ever sent. */
async function refresh() {
  refreshControls();
  isStale = true;
  if (view.ariaBusy === "true") return;
  view.ariaBusy = "true";
  while (isStale) {
    isStale = false;
    await redraw();
  }
  view.ariaBusy = "false";
}

form.addEventListener("input", ({ target }) => {
  if (target.name === "shape") placed = [];
  if (target.name !== "brush") refresh();
});

byId("reset-points").addEventListener("click", () => {
  placed = [];
  refresh();
});

onPlace((x, y) => {
  placed.push(point(x, y, settings().brush));
  refresh();
});

showScores(null);
fill(status, notice("busy", "Fitting…"));

export const openPlayground = refresh;
