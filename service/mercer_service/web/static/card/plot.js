// Plotly charts in the page's own colours. The script is large, so it loads on first use.

import { element, fill, notice } from "../shared/dom.js";
import { onThemeChange, theme } from "../shared/theme.js";

const descriptions = new WeakMap();
// A chart is made before it joins the page, and its view may be hidden. So it waits for a size.
const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => draw(target)));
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
  descriptions.set(node, describe);
  sizes.observe(node);
  return node;
}

async function draw(node) {
  try {
    await loadPlotly();
  } catch (error) {
    return fill(node, notice("error", error.message));
  }
  if (!node.isConnected) sizes.unobserve(node);
  if (!node.clientWidth) return;
  const colours = theme();
  const { traces, x, y, ...rest } = descriptions.get(node)(colours);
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
    width: node.clientWidth,
    height: node.clientHeight,
    xaxis: axis(x),
    yaxis: axis(y),
    margin: { l: 8, r: 8, t: 4, b: 8 },
    font: { family: colours.sans, size: 11, color: colours.muted },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    ...rest,
  };
  Plotly.react(node, traces, layout, { displayModeBar: false });
}

onThemeChange(() => document.querySelectorAll(".plot").forEach(draw));
