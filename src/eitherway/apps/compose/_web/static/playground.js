// The preview may run no script of its own, so its frame is sized from here.
const frame = document.querySelector("#preview");
const fit = () => {
  const main = frame.contentDocument.querySelector("main");
  if (main) new ResizeObserver(() => { frame.style.height = `${main.offsetHeight + 2}px`; }).observe(main);
};
if (frame) {
  frame.addEventListener("load", fit);
  fit();
}

document.querySelector("#copy")?.addEventListener("click", async ({ target: button }) => {
  const messages = document.querySelector("#messages");
  try {
    await navigator.clipboard.writeText(messages.textContent);
    button.textContent = "Copied";
  } catch {  // The clipboard is closed to a page on plain HTTP from another host.
    getSelection().selectAllChildren(messages);
    button.textContent = "Selected";
  }
});

for (const form of document.querySelectorAll("form")) {
  form.addEventListener("submit", ({ submitter: button }) => {
    setTimeout(() => { button.disabled = true; });  // Later, or its own value would not be sent.
    addEventListener("pageshow", () => { button.disabled = false; });
  });
}
