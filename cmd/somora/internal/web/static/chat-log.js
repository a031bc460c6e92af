// The conversation: its recorded end, the turn that runs, and earlier pages on request.
import { query, rendered } from "./chat-lane.js";
import { begins, turnsOf } from "./chat-rows.js";
import { Turn } from "./chat-turn.js";
import { $, api, toast } from "./lib.js";

/** @import {ChatEvent} from "./chat-lane.js" */
/** @typedef {{events: import("./chat-rows.js").Row[], hasMore: boolean}} Page */

const pageRows = 120;
/** A turn of more rows than this is shown in pieces. */
const turnRows = 2000;

const log = $("#log", HTMLElement);
const scroller = $("#scroll", HTMLElement);
const earlier = $("#earlier", HTMLButtonElement);
const blank = $("#blank", HTMLElement);

/** @type {Map<string, Turn>} */
const turns = new Map();
let oldest = 0;
let following = true;

/**
 * Reads the rows before a time, or the last ones, from the start of a turn.
 * @param {number} before
 * @returns {Promise<Page>}
 */
export async function read(before = 0) {
  /** @param {number} limit @returns {Promise<Page>} */
  const rows = (limit) => api("GET", `chat/history?${query}&limit=${limit}&before=${before}`);
  let page = await rows(pageRows);
  if (page.hasMore && !page.events.some(begins)) page = await rows(turnRows);
  if (page.hasMore) page.events = page.events.slice(Math.max(0, page.events.findIndex(begins)));
  return page;
}

/** @param {ReturnType<typeof turnsOf>[number]} recorded @param {boolean} running */
function build(recorded, running) {
  const turn = new Turn(recorded.id);
  for (const e of recorded.events) turn.apply(e);
  if (!turn.ended && !running) turn.apply({ type: "agent", phase: "end", ts: recorded.last });
  turns.set(turn.id, turn);
  return turn.element;
}

/** @param {Page} page */
function reach(page) {
  oldest = page.events[0]?.ts ?? 0;
  earlier.hidden = !page.hasMore;
}

/**
 * Shows the end of the session. Turns that are there already stay as they are,
 * and so does the reader's place.
 * @param {Page} page
 * @param {string[]} active the turns that have run since the stream was opened
 * @returns {{id: string, began: number} | undefined} the recorded turn that goes on
 */
export function catchUp(page, active) {
  for (const turn of turns.values()) if (!turn.ended) drop(turn.id);
  const recorded = turnsOf(page.events);
  const last = recorded.at(-1);
  if (last && !page.events.some(begins)) last.id ||= active[0] ?? "";
  const open = last?.id && !last.events.some((e) => e.phase === "end") ? last : undefined;
  const running = open && active.includes(open.id) ? open : undefined;
  if (open && !running) open.events.push({ type: "turn_error", error: "somora stopped before this turn was finished" });
  const known = recorded.findLastIndex(({ id }) => id && turns.has(id));
  if (known < 0) {
    log.replaceChildren();
    turns.clear();
    reach(page);
  }
  for (const turn of recorded.slice(known + 1)) log.append(build(turn, turn === running));
  blank.hidden = log.childElementCount > 0;
  return running;
}

/** @param {string} id */
function drop(id) {
  turns.get(id)?.element.remove();
  turns.delete(id);
}

/** @param {ChatEvent} e */
export function apply(e) {
  const id = e.turnId ?? "";
  if (e.type === "turn_held") return drop(id);
  let turn = turns.get(id);
  if (!turn && id && (e.type === "turn_started" || e.type === "turn_error")) {
    turn = new Turn(id);
    turns.set(id, turn);
    log.append(turn.element);
    blank.hidden = true;
  }
  if (turn && !turn.ended) turn.apply(e);
}

/** Keeps the end in sight from now on. */
export function follow() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
}

earlier.addEventListener("click", async () => {
  earlier.disabled = true;
  following = false;
  try {
    const page = await read(oldest);
    const elements = turnsOf(page.events).map((turn) => build(turn, false));
    await rendered();
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    log.prepend(...elements);
    reach(page);
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
    scroller.focus({ preventScroll: true });
  } catch (error) {
    toast(error);
  }
  earlier.disabled = false;
});

// The end stays in sight until the reader scrolls up or unfolds something.
let top = 0;
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 24;
  following = atEnd || (following && scroller.scrollTop >= top);
  top = scroller.scrollTop;
});
log.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("summary") && scroller.scrollTop > 0) following = false;
});
const sizes = new ResizeObserver(() => following && follow());
sizes.observe(log);
sizes.observe(scroller);
