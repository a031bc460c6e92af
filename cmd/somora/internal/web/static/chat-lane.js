// The session that the page shows, and what the parts of the chat share.
import { $, el, request } from "./lib.js";

/**
 * @typedef {{hash: string, name: string, mime: string}} Attachment
 * @typedef {{content: string, status: string}} Todo
 * @typedef {{tokens_in: number, tokens_out: number}} Usage
 *
 * @typedef {object} ChatEvent An event of the session's stream.
 * @property {string} type
 * @property {string} [turnId]
 * @property {string} [agent]
 * @property {string} [state]
 * @property {string} [phase]
 * @property {string} [id]
 * @property {string} [text]
 * @property {string} [delta]
 * @property {boolean} [restart]
 * @property {string} [error]
 * @property {string} [tool]
 * @property {unknown} [input]
 * @property {string} [model]
 * @property {string} [requested]
 * @property {Usage} [usage]
 * @property {number} [count]
 * @property {Todo[]} [todos]
 * @property {Attachment[]} [attachments]
 * @property {{kind: string, path?: string}} [origin]
 * @property {string} [from_agent]
 * @property {number} [ts] only of a recorded event
 */

export const page = $("#chat", HTMLElement);
export const lane = { agent: page.dataset.agent ?? "", session: page.dataset.session ?? "" };
export const query = String(new URLSearchParams(lane));
export const agentRoute = `agents/${encodeURIComponent(lane.agent)}`;
export const sessionRoute = `${agentRoute}/sessions/${encodeURIComponent(lane.session)}`;

/** @param {unknown} error */
export const cause = (error) => (error instanceof Error ? error.message : String(error));

/** Shows a message of the service, with its `commands` as code. @param {string} message @param {string} tone */
export function notice(message, tone) {
  return el(
    "p",
    { class: `notice small ${tone}` },
    ...message.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? el("code", {}, piece) : piece)),
  );
}

/**
 * Returns a function that has work done soon: one run at a time, and one more
 * for all the calls that came meanwhile.
 * @param {number} pause in milliseconds, before each run
 * @param {() => Promise<unknown>} work
 */
export function soon(pause, work) {
  let waiting = false;
  let last = Promise.resolve();
  return () => {
    if (!waiting) {
      waiting = true;
      last = last.then(async () => {
        await new Promise((resolve) => setTimeout(resolve, pause));
        waiting = false;
        await work().catch(() => {}); // the stream reports a lost service, and its return repeats the work
      });
    }
    return last;
  };
}

/** What waits to be rendered. @type {Map<HTMLElement, string>} */
const unrendered = new Map();
/** Characters a request, which keeps it below the service's limit. */
const batchSize = 500_000;

/** Resolves when all that was given to `prose` is shown. */
export const rendered = soon(30, async () => {
  let size = 0;
  const batch = [...unrendered].filter(([, text], i) => {
    size += text.length;
    return i === 0 || size < batchSize;
  });
  if (batch.length === 0) return;
  for (const [target] of batch) unrendered.delete(target);
  if (unrendered.size > 0) rendered();
  /** @type {string[]} */
  const pages = await request("answers", { method: "POST", body: JSON.stringify({ ...lane, texts: batch.map(([, text]) => text) }) })
    .then((reply) => reply.json())
    .catch(() => []);
  for (const [i, [target, text]] of batch.entries()) {
    const html = pages[i];
    target.classList.toggle("plain", html === undefined);
    if (html === undefined) target.textContent = text;
    else target.innerHTML = html; // the service's renderer leaves nothing in it that runs or loads
  }
});

/** Shows anyone's markdown in an element. @param {HTMLElement} target @param {string} text */
export function prose(target, text) {
  target.classList.add("prose");
  unrendered.set(target, text);
  rendered();
  return target;
}

/** Shows the arguments of a call, with their texts as they are. @param {unknown} input */
export function argumentList(input) {
  const pairs = input && typeof input === "object" ? Object.entries(input) : [["input", input]];
  const rows = pairs.flatMap(([name, value]) => [
    el("dt", {}, String(name)),
    el("dd", {}, typeof value === "string" ? value : JSON.stringify(value)),
  ]);
  return el("dl", { class: "arguments" }, ...rows);
}
