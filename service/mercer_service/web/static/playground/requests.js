// What the playground asks of the server. Every fit is a trial, which stores nothing.

import { post, send } from "../shared/api.js";
import { GRID } from "./boundary.js";
import { lift } from "./lift.js";

const MOST_FOLDS = 5;
const PLANE_PENALTY = 100;
const TRIAL = { store: false, scale: "none" };

const coordinates = (points) => points.map(({ x, y }) => [x, y]);
const labels = (points) => points.map(({ label }) => label);

export const smallerClassSize = (points) =>
  Math.min(...[0, 1].map((wanted) => points.filter(({ label }) => label === wanted).length));

/** The card and support of a fit, with its scores on the drawing grid. */
export function fitBoundary(points, kernel, C) {
  const folds = Math.min(MOST_FOLDS, smallerClassSize(points));
  const options = { kernel, C, cv: folds > 1 ? folds : undefined, ...TRIAL };
  return post("train", {
    json: { ...options, X: coordinates(points), y: labels(points), query: GRID },
    shown: true,
  });
}

/** The best plane among the lifted points, read off its scores at the origin and the unit vectors. */
export async function fitPlane(points) {
  const query = [
    [0, 0, 0],
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ];
  const options = { kernel: "linear", C: PLANE_PENALTY, ...TRIAL };
  const trial = await post("train", {
    json: { ...options, X: points.map(lift), y: labels(points), query },
  });
  const [offset, ...atUnits] = trial.query.scores;
  const plane = { normal: atUnits.map((score) => score - offset), offset };
  return { points, plane, accuracy: trial.metrics.train.accuracy };
}

export async function examineGram(points, kernel) {
  const json = { kernel, X: coordinates(points.toSorted((a, b) => a.label - b.label)) };
  const [matrix, verdict] = await Promise.all([
    send("POST", "kernel", { json, accept: "application/x-npy" }).then((response) =>
      response.arrayBuffer(),
    ),
    post("gram/psd", { json: { ...json, spectrum: true } }),
  ]);
  // A .npy file ends with its cells, here as float64.
  return { matrix: new Float64Array(matrix, matrix.byteLength - 8 * points.length ** 2), verdict };
}
