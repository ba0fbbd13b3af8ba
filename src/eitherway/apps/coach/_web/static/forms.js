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

// Ticking a set reloads the page, which must not lose what was typed into the other rows. What was
// typed belongs to the row as it then stood, so it is dropped once that is saved or the plan changes.
for (const form of document.querySelectorAll("form.set")) {
  const fields = [...form.querySelectorAll("input[type=number]")];
  const key = (field) => [form.getAttribute("action"), field.name, field.defaultValue, form.was.value].join();
  const plates = form.querySelector("[data-plates-for]");
  const show = () => {
    form.classList.toggle("edited", fields.some((field) => field.value !== field.defaultValue));
    if (plates) plates.hidden = Number(form.weight.value) !== Number(plates.dataset.platesFor);
  };
  for (const field of fields) {
    field.value = sessionStorage.getItem(key(field)) ?? field.value;
    field.addEventListener("input", () => { sessionStorage.setItem(key(field), field.value); show(); });
  }
  form.addEventListener("submit", () => fields.forEach((field) => sessionStorage.removeItem(key(field))));
  show();
}

// By the clock, since a phone stops timers while its screen is off.
for (const timer of document.querySelectorAll(".rest")) {
  const end = Date.now() + 1000 * timer.dataset.seconds;
  const ticking = setInterval(() => {
    const left = Math.ceil((end - Date.now()) / 1000);
    timer.lastElementChild.textContent = left > 0 ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` : "is over";
    if (left <= 0) {
      clearInterval(ticking);
      timer.classList.add("over");
      navigator.vibrate?.(300);
    }
  }, 250);
}
