// Kernels and parameters in words.

import { number } from "../shared/format.js";

const SYMBOLS = { gamma: "γ", sigma: "σ", epsilon: "ε", nu: "ν", alpha: "α" };

export function describeValue(value) {
  if (typeof value === "number") return number(value);
  if (Array.isArray(value)) return `[${value.map(describeValue).join(", ")}]`;
  return value?.type ? describeKernel(value) : String(value);
}

export const describeParameters = (parameters) =>
  Object.entries(parameters)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${SYMBOLS[name] ?? name}\u00a0=\u00a0${describeValue(value)}`)
    .join(", ");

export function describeKernel({ type, ...parameters }) {
  const described = describeParameters(parameters);
  return described ? `${type} (${described})` : type;
}
