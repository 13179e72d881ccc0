// Builds elements. Strings become text nodes, so that no name in a user's file is ever markup.

export const byId = (id) => document.getElementById(id);

/** An element with these properties and children. Children may be nested, null or false. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(
    ...children.flat(Infinity).filter((child) => child != null && child !== false),
  );
  return node;
}

/** A notice whose tone is "busy", "good", "warning", "error" or "". Backticks enclose code. */
export function notice(tone, text) {
  const pieces = text
    .split(/`([\w./ -]+)`/)
    .map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
  return element("p", { className: `notice ${tone}` }, pieces);
}

export const warningNotices = (warnings) =>
  warnings.map(({ message }) => notice("warning", message));

/** One labelled number in a `<dl class="figures">`. */
export const figure = (label, value, className = "") =>
  element("div", { className }, element("dt", {}, label), element("dd", {}, value));

export const scrolling = (content) => element("div", { className: "scroll", tabIndex: 0 }, content);

export function table(headings, rows) {
  const head = element(
    "tr",
    {},
    headings.map((heading) => element("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element("td", {}, cell)),
    ),
  );
  return scrolling(element("table", {}, element("thead", {}, head), element("tbody", {}, body)));
}

/** Run `work`, with `status` showing first `activity` and then the notices returned, or the error. */
export async function reporting(status, activity, work) {
  fill(status, activity ? notice("busy", activity) : null);
  try {
    fill(status, await work());
  } catch (error) {
    fill(status, notice("error", error.message));
  }
}

/** Open a dialog, and resolve to whether it was accepted. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "accepted"), {
      once: true,
    });
  });
}

/** A link that saves `blob`. Revoke its `href` when it is no longer needed. */
export const downloadLink = (blob, filename, label) =>
  element(
    "a",
    { href: URL.createObjectURL(blob), download: filename, className: "button primary" },
    label,
  );
