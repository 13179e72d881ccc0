// What the playground's pictures share. They are drawn directly, to keep up with a slider.

import { onThemeChange, theme } from "../shared/theme.js";

/**
 * Returns a function that shows a scene on `canvas`, by `draw(surface, scene)` in CSS pixels.
 * The last scene is drawn again when the size or the theme changes.
 */
export function picture(canvas, draw) {
  let scene = null;
  function paint() {
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext("2d");
    const colours = theme();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${colours.sans}`;
    context.lineCap = "round";
    canvas.classList.toggle("blank", !scene);
    if (scene) draw({ context, width, height, colours }, scene);
  }
  new ResizeObserver(paint).observe(canvas);
  onThemeChange(paint);
  return (latest = scene) => {
    scene = latest;
    paint();
  };
}

/** Stroke line segments, each a pair of [x, y] ends. */
export function strokeSegments(context, segments, colour, lineWidth = 1) {
  context.beginPath();
  for (const [from, to] of segments) {
    context.moveTo(...from);
    context.lineTo(...to);
  }
  Object.assign(context, { strokeStyle: colour, lineWidth }).stroke();
}

export const segment = (x0, y0, x1, y1) => [
  [x0, y0],
  [x1, y1],
];

/** The classes differ in shape as well as in colour. */
export function drawPoint({ context, colours }, [x, y], label, radius) {
  context.beginPath();
  if (label) {
    const reach = 1.3 * radius;
    for (const [dx, dy] of [
      [reach, 0],
      [0, reach],
      [-reach, 0],
      [0, -reach],
    ])
      context.lineTo(x + dx, y + dy);
  } else {
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.fillStyle = label ? colours.second : colours.first;
  context.fill();
}

/** A square of `values` as an image: `negative` or `positive` by sign, with `opacity(|value|)`. */
export function heatImage(values, negative, positive, opacity) {
  const side = Math.sqrt(values.length);
  const image = new ImageData(side, side);
  const pixels = new DataView(image.data.buffer);
  const [below, above] = [negative, positive].map((hex) => parseInt(hex.slice(1), 16) * 256);
  values.forEach((value, index) => {
    pixels.setUint32(
      4 * index,
      (value < 0 ? below : above) + Math.round(255 * opacity(Math.abs(value))),
    );
  });
  const canvas = new OffscreenCanvas(side, side);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
