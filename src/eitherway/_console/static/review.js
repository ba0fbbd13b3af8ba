// The Review page: shows one call at a time, and never makes the reviewer wait for the server.

import { buildForm, element } from "./review-form.js";
import { Outbox, post, randomId, sleep } from "./review-outbox.js";

const BATCH = 25; // Calls fetched at a time, and labels between two estimates of accuracy.
const LOW_WATER = 15; // Choosing can take 20 seconds, so fetch while this many calls are left.
const RENEW_MS = 120_000; // The server holds a reviewer's calls for 15 minutes.
const RETRY_MS = 3000;
const CHECK_MS = 1500;
const SLOW_TIMEOUT_MS = 300_000;
const MAX_DIGIT = 9;

const byId = (id) => document.getElementById(id);
const { decision, kind, answers, schema } = JSON.parse(byId("review").dataset.setup);
const search = byId("search"); // A structured answer has a form in its place.
const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
// Where answers are numbers, a digit must mean that number and not a place in the list.
const isScale = kind === "choice" && answers.every((one) => /^(\d|null)$/.test(one.json));
const takesNumbers = /"(integer|number)"/.test(JSON.stringify(schema));
const digitsType = search && !isScale && (takesNumbers || answers.some(startsWithDigit));

const reviewer = takeReviewerId();
const outbox = new Outbox(decision, { onChange: showSaving, onRefused: takeBack });
const done = []; // Each is a call and its step, for undo.
let queue = []; // The first call is the one on the screen.
let touched = new Set(); // Calls that the server may not know about when it answers a fetch.
let [shown, rows, selected, form] = [null, [], 0, null];
let [isFetching, isExhausted, isChecking, fetchFailure] = [false, false, false, null];
let [isEstimating, estimatedAt] = [false, null];

function startsWithDigit(option) {
  return /^\d/.test(option.text);
}

// The id is in storage only between pages: a reload keeps it, and a duplicated tab gets its own.
function takeReviewerId() {
  const name = "eitherway.reviewer";
  try {
    const id = sessionStorage.getItem(name) ?? randomId();
    addEventListener("pageshow", () => sessionStorage.removeItem(name));
    addEventListener("pagehide", () => sessionStorage.setItem(name, id));
    return id;
  } catch {
    return randomId();
  }
}

// Fetching

// Renews the hold on the calls in the queue, and tops the queue up if it is low.
async function fetchCalls() {
  if (isFetching) return;
  isFetching = true;
  touched = new Set(outbox.steps.map((step) => step.id));
  const more = queue.length <= LOW_WATER ? BATCH : 0;
  const count = Math.min(queue.length + touched.size + more, 200);
  try {
    const held = await (await post("calls", { decision, reviewer, count }, SLOW_TIMEOUT_MS)).json();
    const [ids, known] = [held, queue].map((calls) => new Set(calls.map((call) => call.id)));
    const fresh = held.filter((call) => !known.has(call.id) && !touched.has(call.id));
    // A call that is no longer held has gone to another reviewer, as after a laptop's sleep.
    queue = [...queue.filter((call) => ids.has(call.id) || touched.has(call.id)), ...fresh];
    [isExhausted, fetchFailure] = [more > 0 && !fresh.length, null];
  } catch (error) {
    fetchFailure = error;
    show();
    await sleep(RETRY_MS);
  }
  isFetching = false;
  if (fetchFailure) fetchCalls();
  else update();
}

async function fetchProgress() {
  if (isEstimating) return;
  isEstimating = true;
  await outbox.flush();
  const labels = labelled();
  try {
    const html = await (await post("progress", { decision }, SLOW_TIMEOUT_MS)).text();
    const panel = new DOMParser().parseFromString(html, "text/html").body;
    byId("progress").replaceChildren(...panel.children);
    estimatedAt = labels;
  } catch {
    await sleep(5 * RETRY_MS);
  }
  isEstimating = false;
  update();
}

function update() {
  show();
  if (queue.length <= LOW_WATER && !isExhausted) fetchCalls();
  if (!queue.length && !isExhausted) return; // An estimate would slow the choosing of calls.
  const due = isExhausted && !queue.length ? 1 : BATCH;
  if (estimatedAt === null || Math.abs(labelled() - estimatedAt) >= due) fetchProgress();
}

// What the reviewer does

const labelled = () => done.filter(({ option }) => option).length;

// Labels the call on the screen, or with no option, skips it.
async function answer(option) {
  const [call] = queue;
  if (!call || isChecking) return;
  const step = option ? { action: "label", answer: option.json ?? option.typed } : { action: "skip" };
  Object.assign(call, { refusal: null, draft: option?.isNew ? option : null });
  touched.add(call.id);
  done.push({ call, option });
  const sent = outbox.add({ ...step, id: call.id, is_typed: Boolean(option?.typed) });
  if (option?.isNew && !outbox.failure) {
    // Only the server can check a new answer. A short wait lets a mistake be mended in place.
    isChecking = true;
    await Promise.race([sent, sleep(CHECK_MS)]);
    isChecking = false;
    if (call.refusal) return;
  }
  const isListed = answers.some((one) => one.text === option?.text);
  if (option?.typed && !isListed) answers.push({ ...option, key: option.text });
  queue = queue.filter((other) => other !== call);
  update();
}

function undo() {
  if (!done.length || isChecking) return;
  const { call, option } = done.pop();
  touched.add(call.id);
  outbox.add({ id: call.id, action: option ? "unlabel" : "unskip" });
  queue.unshift(call);
  update();
}

// The server refused a label, so its call comes back with the reason.
function takeBack(step, why) {
  const index = done.findLastIndex(({ call }) => call.id === step.id);
  if (index < 0) {
    byId("last").textContent = `An earlier label was not saved. ${why}`;
    return;
  }
  const [{ call }] = done.splice(index, 1);
  call.refusal = `Not saved. ${why}`;
  touched.add(call.id);
  // It goes second, since the reviewer may be about to press a key for the first.
  if (!queue.includes(call)) queue.splice(1, 0, call);
  show();
}

// Drawing

function show() {
  const [call] = queue;
  const last = done.at(-1);
  byId("call").hidden = byId("skip").disabled = !call;
  byId("waiting").hidden = Boolean(call);
  byId("undo").disabled = !last;
  byId("tally").textContent = done.length ? `${labelled()} labelled in this sitting ·` : "";
  if (call !== shown) {
    byId("last").textContent = !last ? "" : last.option ? `✓ ${last.option.text}` : "Skipped";
  }
  showSaving();
  if (!call) byId("waiting").textContent = whyWaiting();
  Object.assign(byId("refusal"), { hidden: !call?.refusal, textContent: call?.refusal ?? "" });
  if (call && call !== shown) showCall(call);
  shown = call;
}

function whyWaiting() {
  if (fetchFailure) return "The next calls could not be fetched. Trying again…";
  if (isExhausted) return "No call is left to review. New ones will appear here.";
  return "Choosing the calls that would teach most…";
}

function showCall(call) {
  const list = pairs(call.arguments);
  list.classList.toggle("single", call.arguments.length === 1);
  byId("arguments").replaceChildren(list);
  byId("arguments").scrollTop = 0;
  byId("record").href = `/records/${call.id}`;
  if (search) search.value = call.draft?.typed ?? "";
  else {
    const start = call.draft ?? call.options[0];
    form = buildForm(schema, start && JSON.parse(start.json, keepDigits));
    byId("fields").replaceChildren(form.node);
  }
  showOptions(call);
  // On a phone, the focus would bring up a keyboard that covers the suggestions.
  ((hasKeyboard && search) || byId("desk")).focus({ preventScroll: true });
  if (byId("desk").getBoundingClientRect().top < 0) byId("desk").scrollIntoView();
}

function keepDigits(_, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && context ? context.source : value;
}

function pairs(named) {
  const parts = named.flatMap(([name, value]) => [
    element("dt", {}, name),
    element("dd", {}, Array.isArray(value) ? pairs(value) : value),
  ]);
  return element("dl", {}, ...parts);
}

function showOptions(call) {
  const typed = search?.value.trim();
  const others = answers.filter((one) => !call.options.some(({ key }) => key === one.key));
  const all = [...call.options, ...others];
  if (typed) rows = matching(all, typed);
  else {
    let digit = 0;
    rows = (answers.length <= MAX_DIGIT + 2 ? all : call.options).map((option) => {
      if (isScale) return { ...option, digit: option.json === "null" ? "" : option.json };
      const hasDigit = !option.served && !digitsType && digit < MAX_DIGIT;
      return { ...option, digit: hasDigit ? String(++digit) : "" };
    });
  }
  const items = rows.map((option, index) => {
    const key = element("kbd", { ariaHidden: "true" });
    const note = element("small", {}, option.served ? "served" : option.isNew ? "as typed" : "");
    const item = element("li", { id: `option-${index}`, role: "option" });
    item.append(key, element("span", {}, ...breakable(option.text)), note);
    // The second click of a double click would land on the next call.
    item.onclick = (event) => event.detail > 1 || answer(option);
    return item;
  });
  const none = element("li", { className: "quiet", role: "presentation" }, "No answer matches.");
  byId("options").replaceChildren(...(items.length || !typed ? items : [none]));
  select(typed || rows[0]?.served ? 0 : -1);
}

// A narrow screen then breaks a long name after an underscore, and not inside a word.
function breakable(text) {
  return text.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);
}

// Every typed word must be in the answer. Closer matches come first, and then the suggestions.
function matching(options, typed) {
  const plain = (text) => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  const wordsOf = (text) => plain(text).split(/[\s_\-/.]+/).filter(Boolean);
  const wanted = wordsOf(typed);
  const rank = ({ text }) => {
    const words = wordsOf(text);
    if (text === typed) return 0;
    if (words.join() === wanted.join()) return 1;
    if (wanted.every((part) => words.some((word) => word.startsWith(part)))) return 2;
    return wanted.every((part) => words.join("").includes(part)) ? 3 : Infinity;
  };
  const found = options.filter((one) => rank(one) < Infinity).sort((a, b) => rank(a) - rank(b));
  if (kind === "choice" || found[0]?.text === typed) return found;
  return [{ typed, text: typed, isNew: true }, ...found];
}

function select(index) {
  selected = index;
  const list = byId("options");
  rows.forEach((option, at) => {
    const item = list.children[at];
    item.ariaSelected = String(at === index);
    item.firstChild.textContent = at === index ? "Enter" : (option.digit ?? "");
  });
  search?.setAttribute("aria-activedescendant", rows[index] ? `option-${index}` : "");
  if (index > 0) list.children[index].scrollIntoView({ block: "nearest" });
  else list.scrollTop = 0;
}

function showSaving() {
  const waiting = outbox.steps.length;
  const failure = (waiting && outbox.failure) || fetchFailure;
  const status = byId("saving");
  status.classList.toggle("stuck", Boolean(failure));
  const where = outbox.survivesReload ? "kept in this browser" : "kept while this page is open";
  const kept = waiting ? ` ${waiting} to save, ${where}.` : "";
  if (failure?.status === 401) {
    status.replaceChildren(`Signed out.${kept} `, element("a", { href: "" }, "Sign in"));
  } else if (failure) {
    const cause = failure.status ? `The console answered ${failure.status}` : "No connection";
    status.textContent = `${cause}.${kept} Trying again…`;
  } else status.textContent = waiting ? "Saving…" : done.length ? "All saved" : "";
}

// The keyboard

function actionFor(event) {
  const { key, target } = event;
  if (event.altKey || event.isComposing) return null;
  if (target.closest("#form")) {
    if (key === "Escape") return () => byId("desk").focus();
    const saves = key === "Enter" && !event.shiftKey && !target.matches("button");
    return saves ? () => byId("form").requestSubmit() : null;
  }
  const isEmpty = !search?.value || !shown;
  if (event.ctrlKey || event.metaKey) return key === "z" && isEmpty ? undo : null;
  if (key === "ArrowLeft" && isEmpty) return undo;
  if (!shown || target.closest("input:not(#search)")) return null;
  if (key === "ArrowRight" && isEmpty) return () => answer(null);
  if (key === "Escape" && search) return () => ((search.value = ""), showOptions(shown));
  if ((key === "Enter" || key === " ") && target.closest("a, button")) return null;
  if (key === "Enter") return () => rows[selected] && answer(rows[selected]);
  if (/^\d$/.test(key) && isEmpty && !digitsType) {
    const option = rows.find((row) => row.digit === key);
    if (option || kind !== "text") return () => option && answer(option);
  }
  if (!search && key.toLowerCase() === "e") {
    const first = byId("form").querySelector(".field") ?? byId("form");
    return () => first.querySelector("input, select, textarea, button").focus();
  }
  if (key.length === 1) search?.focus(); // The character then lands in the box.
  return null;
}

document.addEventListener("keydown", (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move && shown && rows.length && !event.target.closest("#form, #arguments")) {
    event.preventDefault();
    return select(Math.min(Math.max(selected + move, 0), rows.length - 1));
  }
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // A key that is held down must not label calls unseen.
});

search?.addEventListener("input", () => showOptions(shown));
byId("form")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const json = JSON.stringify(form.read());
  answer({ json, text: json, isNew: true });
});
byId("skip").addEventListener("click", (event) => event.detail > 1 || answer(null));
byId("undo").addEventListener("click", undo);

const renew = () => document.hidden || fetchCalls();
setInterval(renew, RENEW_MS);
document.addEventListener("visibilitychange", renew);
addEventListener("online", renew);
addEventListener("beforeunload", (event) => outbox.survivesReload || event.preventDefault());
update();
