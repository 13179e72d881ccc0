// A training job, with its progress bar and its cancel button.

import { get, path, post } from "../shared/api.js";
import { byId } from "../shared/dom.js";

const LONGEST_POLL_MS = 300;

const panel = byId("job");
const [bar, caption, cancel] = panel.children;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolves to the job once it has ended. */
export async function runJob(form) {
  let isCancelWanted = false;
  cancel.onclick = () => (isCancelWanted = true);
  show("Uploading");
  panel.hidden = false;
  cancel.focus();
  try {
    let job = await post("train", { form: { ...form, wait: false }, shown: true });
    for (
      let wait = 20;
      ["queued", "running"].includes(job.state);
      wait = Math.min(2 * wait, LONGEST_POLL_MS)
    ) {
      if (job.state === "queued") show("Waiting for a worker");
      else show(`${Math.floor(100 * job.progress)}%`, job.progress);
      await pause(wait);
      job = isCancelWanted
        ? await post(path`jobs/${job.id}/cancel`, { shown: true })
        : await get(path`jobs/${job.id}`);
    }
    return job;
  } finally {
    panel.hidden = true;
  }
}

function show(text, progress = null) {
  caption.textContent = text;
  if (progress === null) bar.removeAttribute("value");
  else bar.value = progress;
}
