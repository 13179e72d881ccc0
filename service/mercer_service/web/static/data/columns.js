// The preview of a table, in which columns are ticked for use.

import { byId, element, fill, table } from "../shared/dom.js";
import { plural } from "../shared/format.js";

const MOST_SHOWN = 100;

const preview = byId("table-preview");
const target = byId("training-form").elements.target;
let boxes = [];

/** Takes the answer of `/columns`, or null to show nothing. */
export function showColumns(description) {
  if (!description) return fill(preview);
  const { columns, rows, has_labels: hasLabels } = description;
  const shown = columns.slice(0, MOST_SHOWN);
  boxes = shown.map((value) => element("input", { type: "checkbox", checked: true, value }));
  const headings = boxes.map((box) => element("label", { className: "check" }, box, box.value));
  const cells = description.preview.map((row) =>
    row.slice(0, MOST_SHOWN).map((cell) => String(cell ?? "")),
  );
  const caption = `${plural(rows, "row")} and ${plural(columns.length, "column")}. Untick a column to leave it out.`;
  fill(preview, element("p", { className: "caption" }, caption), table(headings, cells));

  fill(
    target,
    hasLabels
      ? new Option("The file’s own labels", "")
      : columns.map((name) => new Option(name, name)),
  );
  target.selectedIndex = target.length - 1;
}

export const ignoredColumns = () =>
  boxes.filter((box) => !box.checked && box.value !== target.value).map((box) => box.value);
