// Progressive enhancement for the forms. The pages work without it.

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

// Ticking a set reloads the page, which must not lose what was typed into the other rows.
for (const field of document.querySelectorAll("form.set input")) {
  const key = `${field.form.getAttribute("action")}#${field.name}`;
  if (!field.readOnly) field.value = sessionStorage.getItem(key) ?? field.value;
  field.addEventListener("input", () => sessionStorage.setItem(key, field.value));
}
