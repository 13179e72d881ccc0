// File inputs that cover their drop zone, so that the browser itself handles the drop.

/** Call `receive(file)` for each file that is chosen or dropped. Returns a function that resets. */
export function onFile(input, receive) {
  const zone = input.closest(".dropzone");
  const title = zone.querySelector("strong");
  const invitation = title.textContent;
  const label = (name) => {
    title.textContent = name ?? invitation;
    zone.classList.toggle("filled", name !== null);
  };
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => zone.classList.toggle("targeted", type === "dragenter"));
  }
  input.addEventListener("change", () => {
    const [file] = input.files;
    if (!file) return;
    // Otherwise choosing the same file again, after mending it, would go unnoticed.
    input.value = "";
    label(file.name);
    receive(file);
  });
  return () => label(null);
}
