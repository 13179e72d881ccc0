// Level curves by marching squares.

/** The points where a function that is linear along each of `edges` equals `level`. */
export function crossings(edges, valueAt, level) {
  return edges.flatMap(([from, to]) => {
    const [start, end] = [valueAt(from) - level, valueAt(to) - level];
    if (start < 0 === end < 0) return [];
    const share = start / (start - end);
    return [from.map((coordinate, axis) => coordinate + share * (to[axis] - coordinate))];
  });
}

/** The curve at `level` of a square of `values`, as segments between [column, row] positions. */
export function contour(values, level) {
  const side = Math.sqrt(values.length);
  const valueAt = ([column, row]) => values[row * side + column];
  const segments = [];
  for (let row = 0; row < side - 1; row++) {
    for (let column = 0; column < side - 1; column++) {
      const first = row * side + column;
      const isBelow = (offset) => values[first + offset] < level;
      if ((isBelow(0) + isBelow(1) + isBelow(side) + isBelow(side + 1)) % 4 === 0) continue;
      const corners = [
        [column, row],
        [column + 1, row],
        [column + 1, row + 1],
        [column, row + 1],
      ];
      const ends = crossings(
        corners.map((corner, index) => [corner, corners[(index + 1) % 4]]),
        valueAt,
        level,
      );
      while (ends.length) segments.push(ends.splice(0, 2));
    }
  }
  return segments;
}
