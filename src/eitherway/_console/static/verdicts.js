// Saves a verdict where it stands, so that nothing moves under the pointer.

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("form.verdict") || "plain" in form.dataset) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const pressed = event.submitter;
  const body = new URLSearchParams(new FormData(form, pressed));
  const reply = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const page = new DOMParser().parseFromString(reply?.ok ? await reply.text() : "", "text/html");
  const saved = page.getElementById(form.id);
  form.ariaBusy = null;
  if (!saved) {
    // Sent again as a plain form, the browser shows what went wrong.
    form.dataset.plain = "";
    form.requestSubmit(pressed);
    return;
  }
  for (const button of form.querySelectorAll("[aria-pressed]")) {
    button.ariaPressed = String(button.value === pressed.value);
  }
  form.querySelector(".saved").replaceChildren(...saved.querySelector(".saved").childNodes);
  document.getElementById("tally")?.replaceWith(page.getElementById("tally"));
  if (!pressed.isConnected) form.querySelector("button").focus({ preventScroll: true });
});
