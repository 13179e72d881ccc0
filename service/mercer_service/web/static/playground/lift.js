// The points lifted to (x₁², x₂², x₂), with the best plane there, in a view that turns.

import { byId } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { drawPoint, picture, strokeSegments } from "./canvas.js";
import { crossings } from "./contours.js";

const RADIANS_PER_PIXEL = 0.01;
const ARROWS = { ArrowLeft: [-12, 0], ArrowRight: [12, 0], ArrowUp: [0, -12], ArrowDown: [0, 12] };
const AXIS_NAMES = ["x₁²", "x₂²", "x₂"];

export const lift = ({ x, y }) => [x * x, y * y, y];

const canvas = byId("lift");
const camera = { yaw: -0.58, pitch: 0.22 };

const paint = picture(canvas, (surface, { points, plane }) => {
  const box = boundingBox(points.map(lift));
  const project = projection(surface, box);
  const scoreAt = (place) =>
    place.reduce((sum, value, axis) => sum + value * plane.normal[axis], plane.offset);
  const drawSide = (isNear) => {
    const marks = points.filter((point) => scoreAt(lift(point)) > 0 === isNear);
    for (const point of marks) drawPoint(surface, project(lift(point)), point.label, 2.2);
  };
  // The plane is drawn between the points behind it and those in front.
  const facesCamera =
    viewDirection().reduce(
      (sum, step, axis) => sum + step * box.sizes[axis] * plane.normal[axis],
      0,
    ) > 0;
  drawBox(surface, box, project);
  drawSide(!facesCamera);
  drawPolygon(surface, crossings(box.edges, scoreAt, 0).map(project));
  drawSide(facesCamera);
  nameAxes(surface, box, project);
});

/** Takes {points, plane: {normal, offset}, accuracy}, or null when there is nothing to separate. */
export function showLift(scene) {
  paint(scene);
  byId("lift-detail").textContent = scene
    ? explain(scene.accuracy)
    : "A plane here is a curve in the picture of the points.";
}

const explain = (accuracy) =>
  accuracy === 1
    ? "Here a flat plane separates the classes. A kernel works in such a space without building it."
    : `The best plane here gets ${percent(accuracy)} of the points right. Clean circles come apart entirely.`;

function boundingBox(places) {
  const extreme = (pick, start) =>
    start.map((value, axis) => pick(value, ...places.map((place) => place[axis])));
  const [low, high] = [extreme(Math.min, [0, 0, -1]), extreme(Math.max, [1, 1, 1])];
  const corner = (bits) => low.map((value, axis) => (bits & (1 << axis) ? high[axis] : value));
  const edges = [0, 1, 2, 3, 4, 5, 6].flatMap((bits) =>
    [1, 2, 4].filter((bit) => !(bits & bit)).map((bit) => [corner(bits), corner(bits | bit)]),
  );
  return { low, sizes: high.map((value, axis) => value - low[axis]), edges };
}

function viewDirection({ yaw, pitch } = camera) {
  return [-Math.sin(yaw) * Math.cos(pitch), -Math.cos(yaw) * Math.cos(pitch), Math.sin(pitch)];
}

/** Orthographic, with the box scaled to a cube. */
function projection({ width, height }, { low, sizes }, { yaw, pitch } = camera) {
  const zoom = Math.min(width / 1.65, height / 1.5);
  return (place) => {
    const [a, b, up] = place.map((value, axis) => (value - low[axis]) / sizes[axis] - 0.5);
    const across = a * Math.cos(yaw) - b * Math.sin(yaw);
    const away = a * Math.sin(yaw) + b * Math.cos(yaw);
    return [
      width / 2 + zoom * across,
      height / 2 - zoom * (up * Math.cos(pitch) + away * Math.sin(pitch)),
    ];
  };
}

function drawBox({ context, colours }, { edges }, project) {
  const segments = edges.map((ends) => ends.map(project));
  strokeSegments(context, segments, colours.line);
  strokeSegments(context, segments.slice(0, AXIS_NAMES.length), colours.muted);
}

/** Each name has a halo, because it may fall among the points. */
function nameAxes({ context, colours }, { low, sizes }, project) {
  Object.assign(context, {
    fillStyle: colours.ink,
    strokeStyle: colours.panel,
    lineWidth: 5,
    lineJoin: "round",
  });
  Object.assign(context, { textAlign: "center", textBaseline: "middle" });
  AXIS_NAMES.forEach((name, axis) => {
    const place = project(low.with(axis, low[axis] + 1.12 * sizes[axis]));
    context.strokeText(name, ...place);
    context.fillText(name, ...place);
  });
}

function drawPolygon({ context, colours }, corners) {
  const [centreX, centreY] = [0, 1].map(
    (axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length,
  );
  const bearing = ([x, y]) => Math.atan2(y - centreY, x - centreX);
  context.beginPath();
  for (const corner of corners.toSorted((a, b) => bearing(a) - bearing(b)))
    context.lineTo(...corner);
  context.closePath();
  Object.assign(context, {
    fillStyle: `${colours.ink}26`,
    strokeStyle: colours.ink,
    lineWidth: 1.25,
  });
  context.fill();
  context.stroke();
}

function turn(dx, dy) {
  camera.yaw += RADIANS_PER_PIXEL * dx;
  camera.pitch = Math.max(
    -Math.PI / 2,
    Math.min(Math.PI / 2, camera.pitch + RADIANS_PER_PIXEL * dy),
  );
  paint();
}

canvas.addEventListener("pointerdown", ({ pointerId }) => canvas.setPointerCapture(pointerId));
canvas.addEventListener("pointermove", ({ pointerId, movementX, movementY }) => {
  if (canvas.hasPointerCapture(pointerId)) turn(movementX, movementY);
});
canvas.addEventListener("keydown", (event) => {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  turn(...ARROWS[event.key]);
});
