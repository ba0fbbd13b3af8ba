// Saves a verdict or a right answer where it stands, so that nothing moves under the pointer.

// Saves go one at a time and in order, so that the last click is the one that is stored.
let queue = Promise.resolve();
let unsaved = 0;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".verdict, .right-answer") || "plain" in form.dataset) return;
  event.preventDefault();
  const pressed = event.submitter;
  const body = new URLSearchParams(new FormData(form, pressed));
  if (pressed?.value === "neither") askForAnswer(form);
  unsaved += 1;
  queue = queue.then(() => save(form, pressed, body)).catch(reportError).finally(() => { unsaved -= 1; });
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

function askForAnswer(verdictForm) {
  const form = verdictForm.parentElement.querySelector(".right-answer");
  form.hidden = false;
  form.querySelector("select, textarea").focus();
}

async function save(form, pressed, body) {
  const reply = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const page = new DOMParser().parseFromString(await reply?.text() ?? "", "text/html");
  const status = form.querySelector(".saved");
  const saved = page.getElementById(form.id);
  if (!reply || reply.status === 400) {
    const cause = page.querySelector("main p")?.textContent ?? "The console could not be reached.";
    status.replaceChildren(Object.assign(document.createElement("mark"), { textContent: `Not saved. ${cause}` }));
    return;
  }
  if (!saved) {
    // Sent again as a plain form, the browser shows what went wrong, or asks for the token.
    form.dataset.plain = "";
    if (pressed && !pressed.isConnected) status.append(pressed);
    setTimeout(() => form.requestSubmit(pressed));
    return;
  }
  for (const button of form.querySelectorAll("[aria-pressed]")) {
    button.ariaPressed = String(button.value === pressed.value);
  }
  status.replaceChildren(...saved.querySelector(".saved").childNodes);
  for (const live of document.querySelectorAll("[data-live]")) {
    live.replaceWith(page.getElementById(live.id) ?? live);
  }
  if (pressed && !pressed.isConnected) form.querySelector("button").focus({ preventScroll: true });
}
