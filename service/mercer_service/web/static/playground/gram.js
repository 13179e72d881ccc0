// The Gram matrix as a heat map, with its spectrum and the PSD verdict.

import { byId } from "../shared/dom.js";
import { count, number } from "../shared/format.js";
import { heatImage, picture, segment, strokeSegments } from "./canvas.js";

const DECADES = 8;
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

const powerOfTen = (power) =>
  `10${String(power).replace(/./g, (digit) => SUPERSCRIPTS[digit] ?? "⁻")}`;

const showMatrix = picture(byId("gram"), ({ context, width, colours }, matrix) => {
  const largest = matrix.reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE);
  context.fillStyle = colours.sunken;
  context.fillRect(0, 0, width, width);
  context.imageSmoothingEnabled = matrix.length > width * width;
  context.drawImage(
    heatImage(matrix, colours.bad, colours.ink, (size) => size / largest),
    0,
    0,
    width,
    width,
  );
});

// A bar's height is the logarithm of its eigenvalue's size. Negative ones hang below the axis.
const showSpectrum = picture(byId("spectrum"), ({ context, width, height, colours }, verdict) => {
  const eigenvalues = verdict.eigenvalues.toSorted((a, b) => b - a);
  const largest = Math.max(verdict.max_eigenvalue, -verdict.min_eigenvalue);
  const top = largest > 0 ? Math.ceil(Math.log10(largest)) : 0;
  const [left, margin] = [30, 7];
  const axis = verdict.is_psd ? height - 1 : height / 2;
  const lengthOf = (value) =>
    (axis - margin) * Math.max(0, 1 + (Math.log10(Math.abs(value)) - top) / DECADES);
  const rule = (y, colour) => strokeSegments(context, [segment(left, y, width, y)], colour);

  Object.assign(context, { fillStyle: colours.muted, textBaseline: "middle" });
  for (let power = top; power > top - DECADES; power -= verdict.is_psd ? 2 : 4) {
    const y = axis - lengthOf(10 ** power);
    rule(y, colours.line);
    context.fillText(powerOfTen(power), 0, y);
  }
  const step = (width - left) / eigenvalues.length;
  eigenvalues.forEach((value, index) => {
    context.fillStyle = value < 0 ? colours.bad : colours.first;
    context.fillRect(
      left + index * step,
      axis,
      Math.max(1, 0.8 * step),
      -Math.sign(value) * lengthOf(value),
    );
  });
  rule(axis, colours.muted);
});

/** Takes the matrix's cells and the answer of `/gram/psd`, or null when there are no points. */
export function showGram(gram) {
  showMatrix(gram && gram.matrix);
  showSpectrum(gram && gram.verdict);
  const badge = byId("psd-verdict");
  badge.hidden = !gram;
  byId("psd-detail").textContent = gram
    ? explain(gram.verdict)
    : "Every pair of points gives one cell.";
  if (!gram) return;
  badge.className = `badge ${gram.verdict.is_psd ? "good" : "error"}`;
  badge.textContent = gram.verdict.is_psd ? "PSD" : "Not PSD";
}

function explain({ mercer, rank, eigenvalues, min_eigenvalue }) {
  if (mercer === "invalid") {
    return `The least eigenvalue is ${number(min_eigenvalue)}, so no feature space has this inner product.`;
  }
  const proof =
    mercer === "valid"
      ? "This kernel is an inner product on any data."
      : "Other points may yet refute this kernel.";
  return `Rank ${count(rank)} of ${count(eigenvalues.length)}. ${proof}`;
}
