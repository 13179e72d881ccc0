// Plotly charts in the page's own colours. The script is large, so it loads on first use.

import { element, fill, notice } from "../shared/dom.js";
import { onThemeChange, theme } from "../shared/theme.js";

const CONFIG = { displayModeBar: false, responsive: true };
const drawings = new Map();
let loading = null;

function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const onerror = () => {
      loading = null;
      reject(new Error("The plotting script did not load."));
    };
    document.head.append(
      element("script", { src: "static/plotly.min.js", onload: resolve, onerror }),
    );
  });
  return loading;
}

/**
 * An element that fills with the chart of `describe(colours)`: {traces, x, y, ...layout}.
 * Plotly reads markup in its labels, so they must hold no user's text.
 */
export function plot(label, describe) {
  const node = element("div", { className: "plot", role: "img", ariaLabel: label });
  drawings.set(node, describe);
  loadPlotly().then(
    () => draw(node),
    (error) => fill(node, notice("error", error.message)),
  );
  return node;
}

function draw(node) {
  // Plotly's resize listener would keep alive the charts that have left the page.
  for (const removed of [...drawings.keys()].filter((other) => !other.isConnected)) {
    Plotly.purge(removed);
    drawings.delete(removed);
  }
  if (!drawings.has(node)) return;
  const colours = theme();
  const { traces, x, y, ...rest } = drawings.get(node)(colours);
  const axis = ({ title, ...options }) => ({
    title: { text: title, standoff: 8 },
    automargin: true,
    ticklabelstandoff: 4,
    fixedrange: true,
    zeroline: false,
    gridcolor: colours.line,
    ...options,
  });
  const layout = {
    xaxis: axis(x),
    yaxis: axis(y),
    margin: { l: 8, r: 8, t: 4, b: 8 },
    font: { family: colours.sans, size: 11, color: colours.muted },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    ...rest,
  };
  Plotly.react(node, traces, layout, CONFIG);
}

onThemeChange(() => globalThis.Plotly && [...drawings.keys()].forEach(draw));
