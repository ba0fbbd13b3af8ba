// The preview may run no script of its own, so its frame is sized from here.
const frame = document.querySelector("#preview");
const fit = () => {
  const main = frame.contentDocument.querySelector("main");
  if (main) new ResizeObserver(() => { frame.style.height = `${main.offsetHeight + 2}px`; }).observe(main);
};

// Opens the editor's row for what was clicked. A component's id starts with its part's key.
const point = ({ target }) => {
  const editor = document.querySelector("#editor");
  const node = target.closest("[data-id]");
  if (!editor || !node) return;
  const key = node.dataset.id.replace(/\.\d+$/, "");
  const part = editor.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const rows = [...(part ?? editor).querySelectorAll("details")];
  const captions = [target.closest("label, button") ?? node, node.querySelector("legend"), node.previousElementSibling];
  const said = captions.map((one) => (one?.matches("label.field") ? one.firstChild : one)?.textContent.trim());
  const found = said.map((words) => rows.find((row) => words && row.dataset.label === words)).find(Boolean);
  for (const row of editor.querySelectorAll("details")) row.open = row.contains(found);
  (found ?? part)?.scrollIntoView({ block: "nearest" });
  if (found && !target.matches("input, textarea")) found.querySelector("[name=to]")?.select();
};

const prepare = () => {
  fit();
  frame.contentDocument.addEventListener("click", point);
};
if (frame) {
  frame.addEventListener("load", prepare);
  prepare();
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
