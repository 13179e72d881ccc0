// The table of one model's versions, with what can be done to each.

import { headline } from "../card/metrics.js";
import { element, table } from "../shared/dom.js";

const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function button(text, subject, onclick, className = "") {
  return element(
    "button",
    { className: `small ${className}`, ariaLabel: `${text} ${subject}`, onclick },
    text,
  );
}

/** `actions` has `choose`, `point`, `release` and `remove`. Each takes one of `versions`. */
export function versionTable(versions, chosen, alias, actions) {
  const live = versions.find(({ aliases }) => aliases.includes(alias));
  const aliasButton = (card, subject) => {
    if (card === live) return button("Unset alias", `of ${subject}`, () => actions.release(card));
    const isEarlier = card.version < live?.version;
    return button(isEarlier ? "Roll back" : "Promote", isEarlier ? `to ${subject}` : subject, () =>
      actions.point(card),
    );
  };
  const rows = versions.map((card) => {
    const subject = `version ${card.version}`;
    return [
      String(card.version),
      element(
        "div",
        { className: "row" },
        card.aliases.map((name) => element("span", { className: "badge good" }, name)),
      ),
      headline(card),
      moment.format(new Date(card.created_at)),
      element(
        "div",
        { className: "row" },
        button("Card", `of ${subject}`, () => actions.choose(card)),
        aliasButton(card, subject),
        button("Delete", subject, () => actions.remove(card), "danger"),
      ),
    ];
  });
  const node = table(["Version", "Aliases", "Score", "Trained", "Actions"], rows);
  node.querySelectorAll("tbody tr")[versions.indexOf(chosen)].className = "chosen";
  return node;
}
