// A search's scores as a heat map over the two parameters that took the most values.

import { describeValue } from "./kernel.js";
import { METRICS } from "./metrics.js";
import { plot } from "./plot.js";

export function tuningPlot({ candidates, best, metric, folds }) {
  const { name, show, isLoss } = METRICS[metric];
  const trials = candidates.map((trial) => ({ ...trial, settings: settingsOf(trial) }));
  const [across, down] = chooseAxes(trials);
  const cellOf = (trial) =>
    [across, down].map((axis) => axis.values.indexOf(trial.settings[axis.name] ?? null));

  // Where a third parameter varies too, a cell shows its best trial.
  const cells = down.values.map(() => across.values.map(() => null));
  const merit = (trial) => (isLoss ? -trial.score : trial.score);
  const worstFirst = trials
    .filter(({ score }) => score !== null)
    .sort((a, b) => merit(a) - merit(b));
  for (const trial of [...worstFirst, trials[best]]) {
    const [column, row] = cellOf(trial);
    cells[row][column] = trial;
  }
  const eachCell = (read) => cells.map((row) => row.map((trial) => trial && read(trial)));
  const hint = ({ score, fold_scores }) =>
    `${name} ${show(score)} on ${fold_scores.length} of ${folds} folds`;
  const [column, row] = cellOf(trials[best]);

  return plot(`Held-out ${name} of each candidate`, (colours) => ({
    traces: [
      {
        type: "heatmap",
        z: eachCell(({ score }) => score),
        text: eachCell(({ score, fold_scores }) =>
          fold_scores.length < folds ? `(${show(score)})` : show(score),
        ),
        hovertext: eachCell(hint),
        hoverinfo: "text",
        hoverongaps: false,
        xgap: 2,
        ygap: 2,
        colorscale: shades(colours.first, isLoss),
        showscale: false,
        texttemplate: "%{text}",
        textfont: { color: colours.ink },
      },
    ],
    x: layoutOf(across),
    y: layoutOf(down),
    shapes: [
      {
        type: "rect",
        x0: column - 0.5,
        x1: column + 0.5,
        y0: row - 0.5,
        y1: row + 0.5,
        line: { color: colours.ink },
      },
    ],
  }));
}

function settingsOf({ kernel: { type, ...parameters }, parameters: learner }) {
  const numbers = Object.entries(parameters).filter(([, value]) => typeof value === "number");
  return { ...Object.fromEntries(numbers), kernel: type, ...learner };
}

function chooseAxes(trials) {
  const order = (value) => (value === "inf" ? Infinity : value);
  const names = [...new Set(trials.flatMap(({ settings }) => Object.keys(settings)))];
  const axes = names.map((name) => {
    const values = [...new Set(trials.map(({ settings }) => settings[name] ?? null))];
    return { name, values: values.sort((a, b) => order(a) - order(b) || 0) };
  });
  const [first, second = { name: "", values: [null] }] = axes.sort(
    (a, b) => b.values.length - a.values.length,
  );
  return [first, second];
}

/** Most of the range of colour goes to the best scores, which lie close together. */
function shades(hex, isLoss) {
  const channels = hex.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  const stops = [
    [0, 0.06],
    [0.6, 0.16],
    [0.9, 0.38],
    [1, 0.7],
  ];
  const scale = stops.map(([at, opacity]) => [
    isLoss ? 1 - at : at,
    `rgba(${channels},${opacity})`,
  ]);
  return isLoss ? scale.reverse() : scale;
}

const layoutOf = ({ name, values }) => ({
  title: name,
  tickvals: [...values.keys()],
  ticktext: values.map((value) => (value === null ? "–" : describeValue(value))),
  ticks: "",
  showgrid: false,
});
