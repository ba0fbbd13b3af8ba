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

// A max that is typed again is a new statement, even if it is the same number.
for (const field of document.querySelectorAll("[data-retypable]")) {
  const was = field.form[`was_${field.name}`];
  field.addEventListener("input", () => { was.value = "retyped"; });
}

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const field of document.querySelectorAll("[data-own-zone]")) field.value = zone;
for (const { dataset } of document.querySelectorAll("[data-zone-to]")) {
  fetch(dataset.zoneTo, { method: "POST", body: new URLSearchParams({ time_zone: zone }), keepalive: true })
    .then((reply) => reply.json())
    .then(({ is_another_day }) => is_another_day && location.reload(), () => {});
}

// Code's brief stands in until the model has chosen one.
async function awaitBriefs(triesLeft) {
  const waiting = document.querySelectorAll("[data-pending]");
  if (!waiting.length || !triesLeft) return;
  await new Promise((resume) => setTimeout(resume, 1500));
  const text = await fetch(location.href).then((reply) => reply.text(), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html");
  for (const week of waiting) {
    const now = fresh.getElementById(week.id);
    if (now && !("pending" in now.dataset)) week.replaceWith(now);
  }
  awaitBriefs(triesLeft - 1);
}
awaitBriefs(80);
