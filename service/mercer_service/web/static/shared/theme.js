// The style sheet's colours, for what is drawn by script.

const NAMES = ["panel", "sunken", "line", "ink", "muted", "first", "second", "bad", "sans"];
const darkness = matchMedia("(prefers-color-scheme: dark)");

export function theme() {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(
    NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]),
  );
}

export const onThemeChange = (listener) => darkness.addEventListener("change", listener);
