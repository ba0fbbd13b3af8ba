// The pages work without this. It shows a slider's value, and that a slow form is under way.

for (const slider of document.querySelectorAll(".slider input")) {
  const show = () => { slider.nextElementSibling.textContent = slider.value; };
  slider.addEventListener("input", show);
  addEventListener("pageshow", show);
}

for (const form of document.querySelectorAll("form[data-busy]")) {
  form.addEventListener("submit", ({ submitter: button }) => {
    const idle = { textContent: button.textContent, disabled: false };
    Object.assign(button, { textContent: form.dataset.busy, disabled: true });
    addEventListener("pageshow", () => Object.assign(button, idle));
  });
}
