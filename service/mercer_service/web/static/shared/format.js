// Numbers as people read them.

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const count = (value) => whole.format(value);

export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function number(value) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(1);
  return size >= 1000 ? count(value) : significant.format(value);
}

export const duration = (seconds) =>
  seconds < 1 ? `${number(Math.max(1, Math.round(1000 * seconds)))} ms` : `${number(seconds)} s`;
