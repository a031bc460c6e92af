// The task panel: any agent's checklist, and a builder's project, mode, plan and questions.
import { send } from "./chat-compose.js";
import { viewFile } from "./chat-file.js";
import { page, sessionRoute, soon } from "./chat-lane.js";
import { $, api, el, toast } from "./lib.js";

/** @import {Todo} from "./chat-lane.js" */
/**
 * @typedef {{id: string, question: string, options: string[]}} Question
 * @typedef {{project: string, problem?: string, phase: string, mode: string, planPath?: string, question?: Question}} State
 */

const isBuilder = page.dataset.kind === "builder";
const route = `${sessionRoute}/builder`;
const panel = $("#panel", HTMLElement);
const choice = $("#choice", HTMLElement);
let ticking = 0;
let planPath = "";

/** @param {Todo[]} todos */
export function showTodos(todos) {
  const done = todos.filter((todo) => todo.status === "completed").length;
  panel.hidden = $("#show-panel", HTMLElement).hidden = !isBuilder && todos.length === 0;
  $("#no-todos", HTMLElement).hidden = todos.length > 0;
  $("#progress", HTMLElement).textContent = todos.length > 0 ? `${done} of ${todos.length}` : "";
  $("#todos", HTMLElement).replaceChildren(
    ...todos.map(({ content, status }) =>
      el("li", { "data-status": status }, content, el("span", { class: "unseen" }, ` (${status.replace("_", " ")})`)),
    ),
  );
}

/** @param {number} since when the running turn began, or 0 if none runs */
export function showClock(since) {
  clearInterval(ticking);
  $("#clock", HTMLElement).hidden = !since;
  if (isBuilder) $("#go", HTMLButtonElement).disabled = since > 0;
  if (!since) return;
  const tick = () => {
    const seconds = Math.max(0, Math.floor((Date.now() - since) / 1000));
    $("#elapsed", HTMLElement).textContent = `${seconds >= 60 ? `${Math.floor(seconds / 60)} min ` : ""}${seconds % 60} s`;
  };
  tick();
  ticking = setInterval(tick, 1000);
}

/** @param {Question} question */
function offer({ id, question, options }) {
  /** @param {number} i */
  const pick = (i) => api("POST", `chat/choices/${encodeURIComponent(id)}`, { answer: String(i + 1) }).catch(toast);
  return el(
    "div",
    { class: "card question", role: "group", "aria-label": "Question", "data-id": id },
    el("h2", { class: "plain" }, question),
    el("div", { class: "row" }, ...options.map((option, i) => el("button", { type: "button", onclick: () => pick(i) }, option))),
    el("p", { class: "muted small" }, "Or answer in your own words below."),
  );
}

/** Reads a builder's state again. */
export const updateBuilder = soon(0, async () => {
  if (!isBuilder) return;
  /** @type {State} */
  const state = await api("GET", route);
  const [project, problem] = [$("#project", HTMLInputElement), $("#project-problem", HTMLElement)];
  project.defaultValue = project.title = state.project;
  problem.textContent = state.problem ?? "";
  problem.hidden = !state.problem;
  for (const mode of panel.querySelectorAll("input")) mode.checked = mode.name === "mode" && mode.value === state.mode;
  const planning = state.phase === "plan";
  planPath = state.planPath ?? "";
  $("#phase", HTMLElement).textContent = planning ? "Planning. It changes nothing until you say Go." : "Building.";
  $("#go", HTMLElement).hidden = !planning;
  $("#replan", HTMLElement).hidden = planning;
  $("#plan", HTMLElement).hidden = !planPath;
  if (!state.question) choice.replaceChildren();
  else if (choice.firstElementChild?.getAttribute("data-id") !== state.question.id) choice.replaceChildren(offer(state.question));
});

if (isBuilder) {
  /** @param {Partial<State>} change */
  const set = (change) => api("PUT", route, change).catch(toast).then(updateBuilder);
  $("#project-form", HTMLElement).addEventListener("submit", (event) => {
    event.preventDefault();
    set({ project: $("#project", HTMLInputElement).value.trim() });
  });
  panel.addEventListener(
    "change",
    ({ target }) => target instanceof HTMLInputElement && target.name === "mode" && set({ mode: target.value }),
  );
  $("#go", HTMLElement).addEventListener("click", () => send("Go", { steer: false }).catch(toast));
  $("#replan", HTMLElement).addEventListener("click", () => set({ phase: "plan" }));
  $("#plan", HTMLElement).addEventListener("click", () => viewFile(planPath));
  showTodos([]);
}
