// Requests to the server.

export const STALE = 409;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// With a body it is a POST. Aborting through `signal` also stops the coach's work on it.
export async function ask(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...(body && post), signal });
    if (response.ok) return await response.json();
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Refusal("The server does not answer. Your moves are saved: start it again, and go on.", 0);
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Refusal(isJson ? (await response.json()).error : await response.text(), response.status);
}

export const gamePath = (name, action) => `games/${encodeURIComponent(name)}${action ? `/${action}` : ""}`;
export const playAddress = (name) => `/play/${encodeURIComponent(name)}`;
export const reviewAddress = (name) => `/review/${encodeURIComponent(name)}`;
export const nameInAddress = () => decodeURIComponent(location.pathname.split("/")[2] ?? "");

// A review takes some seconds, unless it is stored. `onProgress` gets the share that is done.
export async function reviewOf(name, onProgress) {
  const poll = () => ask("progress").then(({ share }) => onProgress(share), () => {});
  const timer = setInterval(poll, 400);
  try {
    return await ask(gamePath(name, "review"), {});
  } finally {
    clearInterval(timer);
  }
}
