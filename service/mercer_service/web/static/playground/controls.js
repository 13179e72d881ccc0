// The playground's form, read as settings.

import { byId } from "../shared/dom.js";
import { number } from "../shared/format.js";

const tidy = (value, digits = 4) => Number(value.toPrecision(digits));

const KERNELS = {
  rbf: { formula: "exp(−‖x − y‖² / 2σ²)", slider: "sigma", parameters: (sigma) => ({ sigma }) },
  linear: { formula: "⟨x, y⟩", parameters: () => ({}) },
  poly: {
    formula: "(⟨x, y⟩ + 1)ᵈ",
    slider: "degree",
    parameters: (degree) => ({ degree, gamma: 1, coef0: 1 }),
  },
  sigmoid: {
    formula: "tanh(⟨x, y⟩ / 2σ²)",
    slider: "sigma",
    parameters: (sigma) => ({ gamma: tidy(1 / (2 * sigma ** 2)), coef0: 0 }),
  },
  laplacian: {
    formula: "exp(−‖x − y‖₁ / σ)",
    slider: "sigma",
    parameters: (sigma) => ({ gamma: tidy(1 / sigma) }),
  },
};

export const form = byId("playground-controls");
const controls = form.elements;

const valueOf = (slider) =>
  "logarithmic" in slider.dataset ? tidy(10 ** slider.valueAsNumber, 2) : slider.valueAsNumber;

export function settings() {
  const { slider, parameters } = KERNELS[controls.kernel.value];
  return {
    shape: controls.shape.value,
    noise: valueOf(controls.noise),
    brush: Number(controls.brush.value),
    kernel: { type: controls.kernel.value, ...parameters(slider && valueOf(controls[slider])) },
    C: valueOf(controls.C),
  };
}

/** Label each slider with its value, and hide those that would have no effect. */
export function refreshControls() {
  const { slider: wanted, formula } = KERNELS[controls.kernel.value];
  const hasEffect = { C: true, noise: controls.shape.value !== "own", [wanted]: true };
  for (const slider of form.querySelectorAll("[type=range]")) {
    slider.ariaValueText = slider.previousElementSibling.value = number(valueOf(slider));
    slider.parentElement.hidden = !hasEffect[slider.name];
  }
  byId("formula").textContent = `k(x, y) = ${formula}`;
}
