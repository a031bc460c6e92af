// Turns the rows of a session's file into the events that they once were.

/** @import {Attachment, ChatEvent, Usage} from "./chat-lane.js" */

/**
 * @typedef {object} Row
 * @property {string} kind
 * @property {number} ts
 * @property {string} [text]
 * @property {{kind: string, door?: string, path?: string}} [origin]
 * @property {string} [from_agent]
 * @property {string} [ephemeral]
 * @property {string[]} [shown]
 * @property {boolean} [steer]
 * @property {string} [steer_id]
 * @property {Attachment[]} [attachments]
 * @property {string} [callId]
 * @property {string} [tool]
 * @property {unknown} [input]
 * @property {unknown} [output]
 * @property {string} [error]
 * @property {string} [requested]
 * @property {string} [actual]
 * @property {string} [reason]
 * @property {string} [message]
 * @property {string} [turnId]
 * @property {string} [model]
 * @property {Usage} [usage]
 * @property {boolean} [held]
 */

/** @param {Row} row */
export const begins = (row) => row.kind === "user_message" && !row.steer;

/** @param {Row} row @returns {ChatEvent[]} */
function eventsOf(row) {
  const { text, ts } = row;
  switch (row.kind) {
    case "user_message": {
      const heard = {
        type: "user_message",
        text,
        id: row.steer ? (row.steer_id ?? String(ts)) : "",
        origin: row.origin,
        from_agent: row.from_agent,
        attachments: row.attachments,
      };
      return row.shown?.length ? [heard, { type: "memory", count: row.shown.length, text: row.ephemeral }] : [heard];
    }
    case "thinking_message":
      return [{ type: "thinking", state: "final", text }];
    case "assistant_message":
      return [{ type: "chat", state: "final", text }];
    case "tool_call":
      return [{ type: "tool", phase: "call", id: row.callId, tool: row.tool, input: row.input, text, ts }];
    case "tool_result": {
      const output = typeof row.output === "string" ? row.output : JSON.stringify(row.output, null, 2);
      return [{ type: "tool", phase: row.error ? "error" : "result", id: row.callId, text: row.error ?? output }];
    }
    case "model_fallback":
      return [{ type: "model_fallback", requested: row.requested, model: row.actual, text: row.reason }];
    case "error":
      return [
        { type: "chat", state: "final", text },
        { type: "turn_error", error: row.message },
      ];
    case "turn_end":
      return [{ type: "agent", phase: "end", model: row.model, usage: row.usage, ts }];
    default:
      return [];
  }
}

/**
 * Groups rows by turn. One that was held is left out, since it starts again.
 * @param {Row[]} rows
 */
export function turnsOf(rows) {
  /** @type {{id: string, began: number, last: number, held: boolean, events: ChatEvent[]}[]} */
  const turns = [];
  for (const row of rows) {
    let turn = turns.at(-1);
    if (!turn || begins(row)) {
      turn = { id: "", began: row.ts, last: 0, held: false, events: [] };
      turns.push(turn);
    }
    turn.id = row.turnId ?? turn.id;
    turn.last = row.ts;
    turn.held ||= Boolean(row.held);
    turn.events.push(...eventsOf(row));
  }
  return turns.filter((turn) => !turn.held);
}
