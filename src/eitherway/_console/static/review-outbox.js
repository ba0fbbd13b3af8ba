// Sends a reviewer's steps to the server in order, and keeps each in the browser until it is stored.

const RETRY_MS = [500, 1000, 2000, 5000];
const STEP_TIMEOUT_MS = 30_000;
const KEY_PREFIX = "eitherway.step.";

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// `crypto.randomUUID` is missing where the console is reached over plain HTTP.
export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export async function post(path, data, timeoutMs) {
  const reply = await fetch(`/review/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(data),
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (!reply.ok) throw Object.assign(new Error(reply.statusText), { status: reply.status });
  return reply;
}

export class Outbox {
  failure = null;
  #unstored = []; // Steps that the browser's storage would not take. They are the newest.
  #sending = null;

  // All tabs share the storage, so the next tab sends what a closed one left. Each step has its own
  // key there, since two tabs that rewrote one list would lose each other's steps.
  constructor(decision, { onChange, onRefused }) {
    Object.assign(this, { decision, onChange, onRefused, name: `eitherway.review.${decision}` });
  }

  get steps() {
    return [...this.#stored(), ...this.#unstored];
  }

  get survivesReload() {
    return !this.#unstored.length;
  }

  add(step) {
    const order = (this.steps.at(-1)?.order ?? 0) + 1;
    step = { ...step, decision: this.decision, serial: randomId(), order };
    if (this.#unstored.length || !this.#store(step)) this.#unstored.push(step);
    this.onChange();
    return this.flush();
  }

  // Resolves once every step is stored or refused.
  flush() {
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #sendAll() {
    for (let failures = 0; this.steps.length; ) {
      try {
        // With the lock, two tabs cannot overtake each other. Plain HTTP has no locks.
        await (navigator.locks?.request(this.name, () => this.#sendFirst()) ?? this.#sendFirst());
        [this.failure, failures] = [null, 0];
      } catch (error) {
        this.failure = error;
      }
      this.onChange();
      if (this.failure) await sleep(RETRY_MS[failures++] ?? RETRY_MS.at(-1));
    }
    this.failure = null;
    this.onChange();
  }

  async #sendFirst() {
    const [step] = this.steps;
    if (!step) return;
    const { refused } = await (await post("steps", step, STEP_TIMEOUT_MS)).json();
    if (step === this.#unstored[0]) this.#unstored.shift();
    else localStorage.removeItem(KEY_PREFIX + step.serial);
    if (refused) this.onRefused(step, refused);
  }

  #stored() {
    try {
      return Object.entries(localStorage)
        .filter(([key]) => key.startsWith(KEY_PREFIX))
        .map(([, json]) => JSON.parse(json))
        .filter((step) => step.decision === this.decision)
        .sort((a, b) => a.order - b.order);
    } catch {
      return [];
    }
  }

  #store(step) {
    try {
      localStorage.setItem(KEY_PREFIX + step.serial, JSON.stringify(step));
      return true;
    } catch {
      return false; // The storage is full, or turned off.
    }
  }
}
