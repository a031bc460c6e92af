// Follows one session. Its file is the record and its stream the news: each
// connection reads the end of the file, and then plays what arrived meanwhile.
// So a reload, a hidden tab and a restart of the service all take one path.
import { arrived, setRunning } from "./chat-compose.js";
import { agentRoute, cause, lane, notice, page, query, rendered, sessionRoute, soon } from "./chat-lane.js";
import * as log from "./chat-log.js";
import { showClock, showTodos, updateBuilder } from "./chat-panel.js";
import { answered, ask, readWork, showWork, steering } from "./chat-work.js";
import { $, api, el, stream } from "./lib.js";
import { refresh } from "./live.js";

/** @import {ChatEvent, Todo} from "./chat-lane.js" */

const trouble = $("#trouble", HTMLElement);
/** Events that wait for the file to be read. @type {ChatEvent[] | undefined} */
let early = [];
let connection = 0;
let running = "";

const updateWork = soon(80, async () => showWork(await readWork()));
const updateRoster = soon(400, () => refresh());
const updateGauge = soon(0, async () => {
  /** @type {{model: string, tokens: number, contextWindow: number, private?: boolean, untrusted?: boolean, todos?: Todo[]}} */
  const state = await api("GET", sessionRoute).catch((error) => {
    trouble.replaceChildren(notice(cause(error), "bad"));
    throw error;
  });
  const used = state.contextWindow > 0 && `${Math.round((100 * state.tokens) / state.contextWindow)}% of its context`;
  $("#gauge", HTMLElement).textContent = [state.model, used, state.private && "private", state.untrusted && "has seen untrusted text"]
    .filter(Boolean)
    .join(" · ");
  trouble.replaceChildren(
    state.model ? "" : notice("No model is set up, so answers quote your notes. `somora init` offers the models that it finds.", "warn"),
  );
  showTodos(state.todos ?? []);
});

/** @param {string} id of the turn, or "" @param {number} since */
function run(id, since) {
  running = id;
  setRunning(id !== "");
  showClock(id ? since || Date.now() : 0);
}

async function connect() {
  const own = ++connection;
  early ??= [];
  try {
    const rows = await log.read();
    const work = await readWork();
    if (own !== connection) return;
    // A turn that ended between the two is still open in the rows, and its end is on its way.
    const open = log.catchUp(
      rows,
      [work.active?.id, ...early.map((e) => e.turnId)].filter((id) => id !== undefined),
    );
    run(open?.id ?? "", open?.began ?? 0);
    answered();
    showWork(work);
    const waiting = early;
    early = undefined;
    for (const e of waiting) handle(e);
    updateGauge();
    updateBuilder();
    await rendered();
  } catch (error) {
    if (own === connection)
      trouble.replaceChildren(notice(cause(error), "bad"), el("button", { type: "button", onclick: connect }, "Try again"));
  }
  $("#loading", HTMLElement).hidden = true;
}

/** @type {Record<string, (e: ChatEvent) => unknown>} */
const reactions = {
  user_message: (e) => arrived(e.text ?? ""),
  turn_started: (e) => e.turnId !== running && run(e.turnId ?? "", 0),
  agent: (e) => {
    updateBuilder();
    if (e.phase !== "end") return;
    if (e.turnId === running) run("", 0);
    $("#spoken", HTMLElement).textContent =
      `${lane.agent} ${e.error ? "has stopped" : "has answered"} at ${new Date().toLocaleTimeString()}.`;
    updateGauge();
  },
  steer_queued: (e) => steering.add(e.id) && updateWork(),
  turn_held: updateWork,
  question_asked: ask,
  question_answered: answered,
  todo_updated: (e) => showTodos(e.todos ?? []),
  session_model: updateGauge,
  session_reset: connect,
  builder_state: updateBuilder,
  choice_asked: updateBuilder,
  choice_answered: updateBuilder,
};

/** @param {ChatEvent} e */
function handle(e) {
  if (early) {
    early.push(e);
    return;
  }
  log.apply(e);
  reactions[e.type]?.(e);
}

/** @template T @param {string[]} names @param {T} handler */
const each = (names, handler) => Object.fromEntries(names.map((name) => [name, handler]));

const spoken = ["memory", "thinking", "chat", "tool", "model_fallback", "status", "turn_error"];
stream(`chat/stream?${query}`, {
  ...each([...spoken, ...Object.keys(reactions)], handle),
  open: () => {
    early = [];
    connect();
  },
});
stream(
  "activity/stream",
  each(["open", "turn_queued", "turn_dequeued", "turn_started", "agent"], () => Promise.all([updateWork(), updateRoster()])),
);

// The frame: export, the side panes at phone width, and new sessions.
for (const format of ["markdown", "json"]) $(`#export-${format}`, HTMLAnchorElement).href = `api/${sessionRoute}/export?format=${format}`;

const panes = ["roster", "panel"];
/** @param {string} open the pane to show, or "" */
function showPane(open) {
  page.dataset.pane = open;
  for (const pane of panes) $(`#show-${pane}`, HTMLElement).ariaExpanded = String(pane === open);
}
for (const pane of panes) $(`#show-${pane}`, HTMLElement).addEventListener("click", () => showPane(page.dataset.pane === pane ? "" : pane));
$("#scroll", HTMLElement).addEventListener("click", () => showPane(""));
addEventListener("keydown", (event) => event.key === "Escape" && showPane(""));

const naming = $("#naming", HTMLDialogElement);
page.addEventListener("click", ({ target }) => target instanceof Element && target.closest("#new") && naming.showModal());
$("#naming-cancel", HTMLElement).addEventListener("click", () => naming.close());
naming.addEventListener("submit", async (event) => {
  event.preventDefault();
  const slug = $("#slug", HTMLInputElement).value.trim().replace(/\s+/g, "-");
  try {
    /** @type {{name: string}} */
    const { name } = await api("POST", `${agentRoute}/sessions`, { slug });
    location.assign(`chat?${new URLSearchParams({ agent: lane.agent, session: name })}`);
  } catch (error) {
    const problem = $("#naming-problem", HTMLElement);
    problem.textContent = cause(error);
    problem.hidden = false;
  }
});
