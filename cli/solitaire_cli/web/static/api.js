// Requests to the server. One that is slow or fails says so, and can be tried again.

import { pause } from "./dom.js";
import { offerRetry } from "./notice.js";

export const STALE = 409;
const REFUSALS = [400, 404, STALE]; // another try would get the same answer
const SLOW_MS = 3000;
const POLL_MS = 500;
const SLOW_WORDS = "The server is slow to answer. The table waits for it.";

class Failure extends Error {
  constructor(message, details = {}) {
    super(message);
    Object.assign(this, details);
  }
}

export const isRefusal = (error) => REFUSALS.includes(error.status);

// With a body it is a POST.
async function fetchAnswer(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(`/api/${path}`, { ...(body && post), cache: "no-store", signal });
    if (response.ok) return await response.json();
    const isJson = response.headers.get("Content-Type") === "application/json";
    throw new Failure(isJson ? (await response.json()).error : await response.text(), { status: response.status });
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure("The server does not answer. Your moves are saved: start it again, and go on.");
  }
}

// It rejects if the player stops waiting before the signal is aborted.
async function impatience(signal) {
  await pause(SLOW_MS);
  if (signal.aborted) return;
  const wantsRetry = await offerRetry(SLOW_WORDS, signal);
  throw new Failure("The server did not answer in time.", { wantsRetry });
}

// The request's answer, unless `watch` rejects first. Whichever is left over is aborted.
async function race(path, body, watch, signal) {
  const both = new AbortController();
  if (signal?.aborted) both.abort();
  signal?.addEventListener("abort", () => both.abort(), { signal: both.signal });
  try {
    return await Promise.race([fetchAnswer(path, body, both.signal), watch(both.signal)]);
  } finally {
    both.abort();
  }
}

async function insist(attempt, isFinal, signal) {
  for (let isRepeat = false; ; isRepeat = true) {
    try {
      return await attempt();
    } catch (error) {
      if (isRepeat && error.status === STALE) error.message = "The table has caught up with the saved game.";
      if (signal?.aborted || isFinal(error)) throw error;
      if (!(error.wantsRetry ?? (await offerRetry(error.message, signal)))) throw error;
    }
  }
}

// For what the server answers at once.
export const ask = (path, body) => insist(() => race(path, body, impatience), isRefusal);

// For what takes thought, which is slow only if the server stops telling its progress.
// Aborting the signal stops the coach's work on it, and `onProgress` gets the share that is done.
export function think(path, body, { signal, onProgress } = {}) {
  async function poll(polling) {
    for (await pause(POLL_MS); !polling.aborted; await pause(POLL_MS)) {
      const { share } = await race("progress", null, impatience, polling);
      onProgress?.(share);
    }
  }
  return insist(() => race(path, body, poll, signal), (error) => error.status === STALE, signal);
}

export const gamePath = (name, action) => `games/${encodeURIComponent(name)}${action ? `/${action}` : ""}`;
export const playAddress = (name) => `/play/${encodeURIComponent(name)}`;
export const reviewAddress = (name) => `/review/${encodeURIComponent(name)}`;
export const nameInAddress = () => decodeURIComponent(location.pathname.split("/")[2] ?? "");

// A review takes some seconds, unless it is stored.
export const reviewOf = (name, onProgress) => think(gamePath(name, "review"), {}, { onProgress });
