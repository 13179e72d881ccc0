// The confusion matrix, as a table shaded by each cell's share of its true class.

import { element, scrolling } from "../shared/dom.js";
import { count } from "../shared/format.js";

const MOST_ROOMY_CLASSES = 7;

export function confusionTable(classes, matrix) {
  const heading = (scope, label) => element("th", { scope, title: label }, String(label));
  const rows = matrix.map((counts, actual) => {
    const total = counts.reduce((sum, value) => sum + value, 0);
    const cells = counts.map((value, predicted) => {
      const className = value === 0 ? "none" : predicted === actual ? "right" : "";
      return element(
        "td",
        { className, style: `--share: ${value && Math.sqrt(value / total)}` },
        count(value),
      );
    });
    return element("tr", {}, heading("row", classes[actual]), cells);
  });
  const head = element(
    "tr",
    {},
    element("th"),
    classes.map((label) => heading("col", label)),
  );
  const className = classes.length > MOST_ROOMY_CLASSES ? "confusion dense" : "confusion";
  return scrolling(
    element("table", { className }, element("thead", {}, head), element("tbody", {}, rows)),
  );
}
