// Sees to it that nothing typed is lost, and that a form is never older than it looks.
const form = document.currentScript.closest("form");
let isSent = false;

// The server checks what was changed. A browser would also refuse an old blank that nobody touched.
form.noValidate = true;

const typed = () => form.elements.row__typed;
const note = ({ target: { name } }) => {
  if (name && !typed().value.split(" ").includes(name)) typed().value += ` ${name}`;
};
form.addEventListener("input", note);
addEventListener("load", () => $(form).on("select2:select select2:unselect select2:clear", note));

addEventListener("beforeunload", (event) => {
  if (!isSent && typed().value.trim()) event.preventDefault();
});

// Back can bring a form whole from before it was saved, with the old row in it.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && isSent) location.replace(location.href);
});

form.addEventListener("submit", async (event) => {
  if (isSent) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const status = await fetch("/module/_ready").then((reply) => reply.status, () => 0);
  form.querySelector("#signed-out").hidden = status !== 401;
  form.querySelector("#away").hidden = status === 204 || status === 401;
  if (status !== 204) return scrollTo(0, 0);
  if (isSent) return;
  isSent = true;
  form.requestSubmit(event.submitter);
}, { capture: true });
