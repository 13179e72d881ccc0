// Your data: from a dropped file to a trained model.

import { cardElement, part, reference } from "../card/card.js";
import { residualPlot } from "../card/residuals.js";
import { post } from "../shared/api.js";
import { byId, fill, notice, reporting } from "../shared/dom.js";
import { ignoredColumns, showColumns } from "./columns.js";
import { onFile } from "./dropzone.js";
import { runJob } from "./job.js";
import { offerPredictions } from "./predictions.js";

const [input, form, result] = ["training-file", "training-form", "training-result"].map(byId);
let file = null;

/** The file and the form are locked meanwhile, so that a result always belongs to what is shown. */
async function exclusively(status, activity, work) {
  result.hidden = true;
  offerPredictions(null);
  input.disabled = byId("train").disabled = true;
  await reporting(status, activity, work);
  input.disabled = byId("train").disabled = false;
}

async function read() {
  form.hidden = true;
  showColumns(null);
  fill(byId("training-status"));
  showColumns(await post("columns", { form: { X: file }, shown: true }));
  form.hidden = false;
  form.elements.target.focus({ preventScroll: true });
}

async function train() {
  const ignore = ignoredColumns();
  const job = await runJob({
    X: file,
    ...Object.fromEntries(new FormData(form)),
    ...(ignore.length && { ignore }),
  });
  if (job.state === "cancelled") return notice("", "Cancelled. No model was stored.");
  if (job.state === "failed") throw new Error(job.error.detail);

  const card = job.model;
  fill(byId("trained-card"), cardElement(card, await residualsPart(card)));
  result.hidden = false;
  offerPredictions(card);
}

async function residualsPart(card) {
  if (card.task !== "regression" || card.target === null) return null;
  const content = await post("predict", {
    form: { model: reference(card), X: file, keep: [card.target] },
  }).then(
    ({ predictions, kept }) => residualPlot(predictions, Object.values(kept)[0]),
    (error) => notice("error", error.message),
  );
  return part(
    "Residuals",
    "On the training rows. A pattern here is something that the model missed.",
    content,
  );
}

onFile(input, (chosen) => {
  file = chosen;
  exclusively(byId("table-status"), "Reading the table…", read);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await exclusively(byId("training-status"), null, train);
  (result.hidden ? byId("train") : result).focus();
});
