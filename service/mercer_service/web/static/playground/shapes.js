// The playground's point sets. A point is {x, y, label}, and the labels are 0 and 1.

const POINTS_PER_CLASS = 150;

const polar = (radius, angle) => [radius * Math.cos(angle), radius * Math.sin(angle)];

// Each shape maps a label and a position t in [0, 1) along that class to a point.
const SHAPES = {
  circles: (label, t) => polar(label ? 0.45 : 1, 2 * Math.PI * t),
  moons(label, t) {
    const [x, y] = polar(0.75, Math.PI * t);
    return label ? [0.375 - x, 0.19 - y] : [x - 0.375, y - 0.19];
  },
  xor(label, t, random) {
    const side = t < 0.5 ? 1 : -1;
    return [side * (0.12 + random()), (label ? -side : side) * (0.12 + random())];
  },
  spirals(label, t) {
    const distance = Math.sqrt(0.02 + 0.98 * t);
    return polar(1.2 * distance, Math.PI * (2.75 * distance + label));
  },
};

/** The same points for the same arguments, so that the noise slider moves them and no more. */
export function generate(shape, noise) {
  if (!(shape in SHAPES)) return [];
  const random = lehmerSequence();
  return [0, 1].flatMap((label) =>
    Array.from({ length: POINTS_PER_CLASS }, (_, index) => {
      const [x, y] = SHAPES[shape](label, index / POINTS_PER_CLASS, random);
      const [dx, dy] = polar(noise * Math.sqrt(-2 * Math.log(random())), 2 * Math.PI * random());
      return point(x + dx, y + dy, label);
    }),
  );
}

/** Rounded, to keep the curl command short. */
export const point = (x, y, label) => ({ x: +x.toFixed(3), y: +y.toFixed(3), label });

function lehmerSequence() {
  const modulus = 2 ** 31 - 1;
  let state = 1909;
  return () => (state = (state * 48271) % modulus) / modulus;
}
