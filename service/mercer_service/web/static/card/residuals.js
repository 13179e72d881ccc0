// A regression's errors against its predictions.

import { plot } from "./plot.js";

const MOST_POINTS = 2000;

export function residualPlot(predictions, targets) {
  const labelled = [...predictions.keys()].filter((row) => Number.isFinite(targets[row]));
  const stride = Math.ceil(labelled.length / MOST_POINTS);
  const rows = labelled.filter((_, index) => index % stride === 0);
  return plot("Residuals against predictions", (colours) => ({
    traces: [
      {
        type: "scatter",
        mode: "markers",
        x: rows.map((row) => predictions[row]),
        y: rows.map((row) => targets[row] - predictions[row]),
        marker: { color: colours.first, size: 5, opacity: 0.55 },
        hovertemplate: "predicted %{x:.4~g}, off by %{y:.3~g}<extra></extra>",
      },
    ],
    x: { title: "Predicted" },
    y: { title: "Actual − predicted", zeroline: true, zerolinecolor: colours.ink },
  }));
}
