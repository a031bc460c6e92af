// What waits above the message box: permission questions, the queue, and work handed over.
import { argumentList, lane, notice, sessionRoute } from "./chat-lane.js";
import { $, ApiError, api, el, toast } from "./lib.js";

/** @import {ChatEvent} from "./chat-lane.js" */
/**
 * @typedef {{id: string, state: string, agent: string, session: string, title: string, heldFor?: string}} Job
 * @typedef {{active: Job | null, queued: Job[], children: Job[]}} Work
 */

const questions = $("#questions", HTMLElement);
const queue = $("#queue", HTMLElement);
/** The messages that the running turn has been offered. @type {Set<string | undefined>} */
export const steering = new Set();
let listed = "";

/** @returns {Promise<Work>} */
export const readWork = () => api("GET", `${sessionRoute}/work`);

/** @param {string} title */
const words = (title) => title.replace(/^@\S+ /, "");

/** @param {Job} job */
function waiting(job) {
  const remove = () => api("DELETE", `chat/queue/${encodeURIComponent(job.id)}?agent=${encodeURIComponent(lane.agent)}`).catch(toast);
  return el(
    "li",
    { class: "line" },
    el("span", { class: job.heldFor ? "chip warn" : "chip" }, job.heldFor ? "held" : steering.has(job.id) ? "steering" : "queued"),
    el(
      "span",
      { class: "grow" },
      el("span", { class: "cut" }, words(job.title)),
      job.heldFor && el("span", { class: "muted" }, job.heldFor),
    ),
    el("button", { type: "button", class: "quiet", onclick: remove }, "Remove"),
  );
}

/** @param {Job} job */
function handedOver({ agent, session, title, id }) {
  const cancel = () => api("POST", "spawn-cancel", { task_id: id }).catch(toast);
  return el(
    "li",
    { class: "line" },
    el("span", { class: "chip accent" }, agent),
    el("a", { class: "cut grow", href: `chat?${new URLSearchParams({ agent, session })}` }, words(title)),
    el("button", { type: "button", class: "quiet", onclick: cancel }, "Stop"),
  );
}

/** @param {Work} work */
export function showWork({ queued, children }) {
  const next = JSON.stringify([queued, children, [...steering]]);
  if (next !== listed) queue.replaceChildren(...children.map(handedOver), ...queued.map(waiting));
  listed = next;
}

/** @param {ChatEvent} e */
export function ask(e) {
  answered(e);
  /** @param {boolean} allow */
  const answer = async (allow) => {
    try {
      await api("POST", `chat/questions/${encodeURIComponent(e.id ?? "")}`, { allow });
    } catch (error) {
      toast(error);
      if (!(error instanceof ApiError && error.status === 404)) return;
    }
    answered(e);
    $("#message", HTMLElement).focus();
  };
  // It takes no focus, so that a key meant for the message cannot allow anything.
  questions.append(
    el(
      "div",
      { class: "card question", role: "group", "aria-label": "Permission", "data-id": e.id },
      el("h2", {}, "Allow ", el("code", {}, e.tool), "?"),
      notice(`It would ${e.text}`, "plain"),
      argumentList(e.input ?? {}),
      el(
        "div",
        { class: "row" },
        el("button", { type: "button", class: "primary allow", onclick: () => answer(true) }, "Allow once"),
        el("button", { type: "button", class: "deny", onclick: () => answer(false) }, "Deny"),
      ),
    ),
  );
}

/** Closes a question, or without one all of them. @param {ChatEvent} [e] */
export function answered(e) {
  for (const card of [...questions.children]) if (!e || card.getAttribute("data-id") === e.id) card.remove();
}
