// Ticks sets without a reload, so that nothing moves under a thumb. The page works without it.

const rows = [...document.querySelectorAll("form.set")];
const fieldsOf = (row) => [...row.querySelectorAll("input[type=number]")];
const isEdited = (row) => fieldsOf(row).some((field) => field.value !== field.defaultValue);
// What was typed belongs to the row as it then stood, so a save or another plan drops it.
const keyOf = (row, field) => [row.getAttribute("action"), field.name, field.defaultValue, row.was.value].join();

let saves = Promise.resolve();  // One at a time, so that each sees what the last one stored.
let timer;

function show(row) {
  const plates = row.querySelector("[data-plates-for]");
  row.classList.toggle("edited", isEdited(row));
  if (plates) plates.hidden = Number(row.weight.value) !== Number(plates.dataset.platesFor);
}

function warn(row, message) {
  const alert = Object.assign(document.createElement("p"), { className: "alarm", role: "alert", textContent: message });
  row.querySelector(".status > .alarm")?.remove();
  row.querySelector(".status").append(alert);
}

// The fields stay the same elements, since the lifter may be typing in the next one already.
function update(row, fresh, sent) {
  fieldsOf(row).forEach((field, index) => {
    const typed = field.value;
    sessionStorage.removeItem(keyOf(row, field));
    field.defaultValue = fieldsOf(fresh)[index].defaultValue;
    field.value = typed === sent.get(field.name) ? field.defaultValue : typed;
  });
  row.className = fresh.className;
  row.was.value = fresh.was.value;
  row.querySelector(".tick").ariaPressed = fresh.querySelector(".tick").ariaPressed;
  replace(row.querySelector(".status"), fresh.querySelector(".status"));
  show(row);
}

// A button that has not changed stays, or a tap that is on its way down would miss it.
function replace(old, fresh) {
  if (old.innerHTML !== fresh.innerHTML) old.replaceWith(fresh);
}

async function send(row, button) {
  const sent = new URLSearchParams(new FormData(row));
  if (button) sent.set(button, "");
  try {
    const reply = await fetch(row.action, { method: "POST", body: sent, signal: AbortSignal.timeout(20000) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const problem = page.querySelector(".coach > .alarm");
    update(row, page.getElementById(row.id), sent);
    if (problem) warn(row, problem.textContent);
    replace(document.getElementById("ending"), page.getElementById("ending"));
    document.getElementById("rest").replaceWith(page.getElementById("rest"));
    countDown();
  } catch {
    warn(row, "Not saved. Check your connection, and tick it again.");
  }
}

function save(row, button) {
  row.ariaBusy = "true";
  const mine = (row.lastSave = saves = saves.then(() => send(row, button)));
  mine.then(() => { if (row.lastSave === mine) row.ariaBusy = "false"; });
}

// By the clock, since a phone stops timers while its screen is off.
function countDown() {
  const rest = document.getElementById("rest");
  const end = Date.now() + 1000 * rest.dataset.seconds;
  clearInterval(timer);
  if (rest.hidden) return;
  timer = setInterval(() => {
    const left = Math.ceil((end - Date.now()) / 1000);
    rest.lastElementChild.textContent = left > 0 ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` : "is over";
    if (left <= 0) {
      clearInterval(timer);
      rest.classList.add("over");
      navigator.vibrate?.(300);
    }
  }, 250);
}

for (const row of rows) {
  for (const field of fieldsOf(row)) {
    field.value = sessionStorage.getItem(keyOf(row, field)) ?? field.value;
    field.addEventListener("input", () => { sessionStorage.setItem(keyOf(row, field), field.value); show(row); });
  }
  row.addEventListener("change", () => row.classList.contains("done") && row.checkValidity() && save(row));
  row.addEventListener("submit", (event) => { event.preventDefault(); save(row, event.submitter?.name); });
  show(row);
}

// Finishing waits for the saves, and stops once at each row whose figures are not stored.
document.addEventListener("click", async (event) => {
  if (!event.target.matches("[data-finish]")) return;
  event.preventDefault();
  await saves;
  const unsaved = rows.filter((row) => !row.wasWarned && (isEdited(row) || row.querySelector(".alarm")));
  if (!unsaved.length) return document.querySelector("form.ending").submit();
  for (const row of unsaved) {
    row.wasWarned = true;
    if (!row.querySelector(".alarm")) warn(row, "Not saved. Tick it, or finish again without it.");
  }
  unsaved[0].scrollIntoView({ block: "center" });
});

countDown();
