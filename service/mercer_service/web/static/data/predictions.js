// The last step: a file of new rows in, a file of predictions out.

import { reference } from "../card/card.js";
import { send } from "../shared/api.js";
import { byId, downloadLink, element, fill, reporting, warningNotices } from "../shared/dom.js";
import { onFile } from "./dropzone.js";

const PREVIEW_LINES = 7;
const PREVIEW_BYTES = 8192;

const [status, result] = [byId("prediction-status"), byId("predictions")];
let model = null;
let latest = null;

const resetZone = onFile(byId("prediction-file"), (file) => {
  clear();
  latest = file;
  reporting(status, "Predicting…", () => predict(file));
});

/** Offer predictions by the model of this card, or none if it is null. */
export function offerPredictions(card) {
  model = card && reference(card);
  byId("prediction-step").hidden = !card;
  resetZone();
  clear();
}

function clear() {
  latest = null;
  URL.revokeObjectURL(result.querySelector("a")?.href);
  fill(result);
  fill(status);
}

async function predict(file) {
  const output = `${file.name.split(".")[0]}-predictions.csv`;
  const response = await send("POST", "predict", {
    form: { model, X: file },
    accept: "text/csv",
    shown: true,
    output,
  });
  const csv = await response.blob();
  const lines = (await csv.slice(0, PREVIEW_BYTES).text()).trimEnd().split(/\r?\n/);
  if (file !== latest) return null;
  const preview = lines.length > PREVIEW_LINES ? [...lines.slice(0, PREVIEW_LINES), "…"] : lines;
  fill(
    result,
    element("pre", { className: "scroll", tabIndex: 0 }, preview.join("\n")),
    element("div", { className: "row" }, downloadLink(csv, output, "Download the predictions")),
  );
  return warningNotices(JSON.parse(response.headers.get("Mercer-Warnings") ?? "[]"));
}
