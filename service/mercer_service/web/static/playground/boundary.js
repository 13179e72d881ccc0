// The main picture: points, decision boundary, margins and support vectors.

import { byId } from "../shared/dom.js";
import { drawPoint, heatImage, picture, segment, strokeSegments } from "./canvas.js";
import { contour } from "./contours.js";

const EXTENT = 1.4;
const GRID_SIDE = 71;
const CURSOR_STEP = 0.1;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const ticks = Array.from(
  { length: GRID_SIDE },
  (_, index) => +(EXTENT * ((2 * index) / (GRID_SIDE - 1) - 1)).toFixed(2),
);

/** The places at which the decision function is wanted, row by row from the top left. */
export const GRID = ticks.flatMap((y) => ticks.map((x) => [x, -y]));

const canvas = byId("boundary");
let cursor = [0, 0];

/** Takes {points, scores, support}: the scores on `GRID`, and the support vectors' indices. */
export const showBoundary = picture(canvas, (surface, { points, scores, support = [] }) => {
  const { context, width, colours } = surface;
  const place = ({ x, y }) => [x, -y].map((coordinate) => (width * (coordinate / EXTENT + 1)) / 2);
  const radius = Math.max(2.2, width / 190);
  if (scores) drawDecision(surface, scores);
  for (const point of points) drawPoint(surface, place(point), point.label, radius);
  Object.assign(context, { strokeStyle: colours.ink, lineWidth: 1 });
  for (const index of support) {
    context.beginPath();
    context.arc(...place(points[index]), 2.1 * radius, 0, 2 * Math.PI);
    context.stroke();
  }
  if (canvas.matches(":focus-visible")) {
    const [x, y] = place({ x: cursor[0], y: cursor[1] });
    const cross = [segment(x - 10, y, x + 10, y), segment(x, y - 10, x, y + 10)];
    strokeSegments(context, cross, colours.ink, 2);
  }
});

function drawDecision({ context, width, colours }, scores) {
  const cell = width / (GRID_SIDE - 1);
  const shading = heatImage(
    scores,
    colours.first,
    colours.second,
    (size) => 0.24 * Math.tanh(size),
  );
  context.fillStyle = colours.panel;
  context.fillRect(0, 0, width, width);
  context.drawImage(shading, -cell / 2, -cell / 2, width + cell, width + cell);
  for (const [level, colour, lineWidth] of [
    [-1, colours.first, 1],
    [1, colours.second, 1],
    [0, colours.ink, 2],
  ]) {
    const segments = contour(scores, level).map((ends) =>
      ends.map(([column, row]) => [column * cell, row * cell]),
    );
    strokeSegments(context, segments, colour, lineWidth);
  }
}

/** Call `add(x, y)` for each click, and for Enter or Space at the keyboard's cursor. */
export function onPlace(add) {
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    add(
      EXTENT * ((2 * offsetX) / canvas.clientWidth - 1),
      EXTENT * (1 - (2 * offsetY) / canvas.clientHeight),
    );
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) {
      cursor = cursor.map((at, axis) =>
        Math.max(-EXTENT, Math.min(EXTENT, at + CURSOR_STEP * ARROWS[event.key][axis])),
      );
      showBoundary();
    } else if (event.key === "Enter" || event.key === " ") {
      add(...cursor);
    } else {
      return;
    }
    event.preventDefault();
  });
  for (const type of ["focus", "blur"]) canvas.addEventListener(type, () => showBoundary());
}
