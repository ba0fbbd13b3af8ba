// Sends a reviewer's steps to the server in order, and keeps each in the browser until it is stored.

const RETRY_MS = [500, 1000, 2000, 5000];
const STEP_TIMEOUT_MS = 30_000;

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

  // All of a decision's tabs share one list, so the next tab sends what a closed one left.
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
    step = { ...step, decision: this.decision, serial: randomId() };
    if (this.#unstored.length || !this.#store([...this.#stored(), step])) this.#unstored.push(step);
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
    const isOther = (other) => other.serial !== step.serial;
    this.#store(this.#stored().filter(isOther));
    this.#unstored = this.#unstored.filter(isOther);
    if (refused) this.onRefused(step, refused);
  }

  #stored() {
    try {
      return JSON.parse(localStorage.getItem(this.name)) ?? [];
    } catch {
      return [];
    }
  }

  #store(steps) {
    try {
      if (steps.length) localStorage.setItem(this.name, JSON.stringify(steps));
      else localStorage.removeItem(this.name);
      return true;
    } catch {
      return false; // The storage is full, or turned off.
    }
  }
}
