// One turn of the conversation. It is built from events, whether they are
// happening or were made from the session's rows.
import { viewFile } from "./chat-file.js";
import { argumentList, notice, prose } from "./chat-lane.js";
import { el } from "./lib.js";

/** @import {ChatEvent} from "./chat-lane.js" */

/**
 * Makes a line that unfolds. Its content is made when it is opened.
 * @param {string} kind
 * @param {(Node | string)[]} title
 * @param {() => (Node | false)[]} content
 */
function fold(kind, title, content) {
  const body = el("div", { class: "folded" });
  const fill = () => details.open && body.replaceChildren(...content().filter((node) => node !== false));
  /** @type {HTMLDetailsElement} */
  const details = el("details", { class: `step ${kind}`, ontoggle: fill }, el("summary", {}, ...title), body);
  return { details, fill };
}

/** Finds the recalled passages in what a model was shown: each is a link and a fence. @param {string} shown */
function passages(shown) {
  const found = shown.matchAll(/^(\[\[.*\]\])\n(`{3,}).*\n([\s\S]*?)\n\2$/gm);
  return [...found].map(([, link = "", , text]) => [prose(el("div"), link), el("p", { class: "plain passage" }, text)]);
}

/** Says who spoke, if not the user. @param {ChatEvent} e */
function speaker({ origin, from_agent }) {
  if (from_agent || origin?.path) return `From ${from_agent ?? origin?.path}`;
  return origin && origin.kind !== "human" ? `From ${origin.kind === "agent" ? "an agent" : "somora"}` : undefined;
}

/** A tool call, and its result once that is there. */
class Call {
  /** @type {string | undefined} */
  #result;

  /** @param {ChatEvent} e */
  constructor(e) {
    const { path: named, ...rest } = Object(e.input);
    const values = [named, ...Object.values(rest)].filter((value) => typeof value === "string");
    const path = e.tool?.match(/^file_(read|write|patch)$/) && named;
    this.state = el("span", { class: "pulse", role: "img", "aria-label": "running" });
    const title = [el("code", {}, e.tool), el("span", { class: "cut" }, values.join(" · ").slice(0, 200)), this.state];
    this.fold = fold("call", title, () => [
      argumentList(e.input ?? {}),
      this.#result !== undefined && el("pre", { tabindex: 0 }, this.#result || "The result is empty."),
      typeof path === "string" && el("button", { type: "button", onclick: () => viewFile(path) }, "Open the file"),
    ]);
  }

  /** @param {ChatEvent} e */
  settle(e) {
    this.#result = e.text ?? "";
    this.state.replaceWith(e.phase === "error" ? el("span", { class: "chip bad" }, "failed") : "");
    this.fold.fill();
  }
}

export class Turn {
  ended = false;
  #asked = false;
  /** The steps and messages that are shown, since a stream may repeat the newest rows. @type {Set<string>} */
  #seen = new Set();
  /** @type {Map<string, Call>} */
  #calls = new Map();
  /** What the model is saying. @type {{element: HTMLElement, text: string} | undefined} */
  #saying;
  /** What it is thinking. @type {{text: string, fill: () => unknown} | undefined} */
  #thinking;
  #body = el("div", { class: "steps" });
  #foot = el("footer", {}, el("span", { class: "pulse" }), el("span", { class: "doing" }, "Working…"));
  element = el("article", { class: "turn" }, this.#body, this.#foot);

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  /** @param {string} key @returns {boolean} whether this is its first time */
  #first(key) {
    return !this.#seen.has(key) && Boolean(this.#seen.add(key));
  }

  /** @param {ChatEvent} e */
  apply(e) {
    switch (e.type) {
      case "user_message":
        return this.#hear(e);
      case "memory": {
        const title = `Recalled ${e.count} ${e.count === 1 ? "passage" : "passages"}`;
        return (
          this.#first("memory") &&
          this.#body.append(
            fold("recalled", [title], () =>
              passages(e.text ?? "")
                .slice(0, e.count)
                .flat(),
            ).details,
          )
        );
      }
      case "thinking":
        return this.#think(e);
      case "chat":
        return this.#say(e.state === "final" ? (e.text ?? "") : (e.restart ? "" : (this.#saying?.text ?? "")) + e.delta);
      case "tool":
        return this.#call(e);
      case "model_fallback": {
        const chip = el("span", { class: "chip warn" }, `⇄ ${e.model}`);
        const { details } = fold("fallback", [chip, el("span", { class: "cut" }, `in place of ${e.requested}`)], () => [
          el("p", {}, e.text),
        ]);
        return this.#first(`fallback ${e.model}`) && this.#body.append(details);
      }
      case "status":
        return this.#body.append(el("p", { class: "muted small" }, e.text));
      case "turn_error":
        return this.#first("error") && this.#body.append(notice(e.error ?? "", e.error === "it was stopped" ? "message muted" : "bad"));
      case "agent":
        return e.phase === "end" && this.#end(e);
    }
  }

  /** @param {ChatEvent} e */
  #hear(e) {
    if (e.id ? !this.#first(`steer ${e.id}`) : this.#asked) return;
    this.#asked = true;
    this.#saying = this.#thinking = undefined;
    const files = (e.attachments ?? []).map(({ hash, name, mime }) => {
      const src = `api/attachments/${encodeURIComponent(hash)}`;
      if (!hash) return el("span", { class: "chip" }, name);
      return el(
        "a",
        { href: src, download: name },
        mime.startsWith("image/") ? el("img", { src, alt: name }) : el("span", { class: "chip" }, name),
      );
    });
    const from = speaker(e);
    const label = from ?? (e.id && "Steered");
    const words = el("div", { class: "plain" }, e.text);
    this.#body.append(
      el(
        "div",
        { class: from ? "asked other" : "asked" },
        label && el("div", { class: "label" }, label),
        words,
        el("div", { class: "row" }, ...files),
      ),
    );
  }

  /** @param {string} text all of this stretch */
  #say(text) {
    if (!text) return;
    this.#saying ??= { element: this.#body.appendChild(el("div", { class: "said" })), text };
    this.#saying.text = text;
    prose(this.#saying.element, text);
  }

  /** @param {ChatEvent} e */
  #think(e) {
    if (!this.#thinking) {
      if (e.state === "final" && this.#seen.has(`thought ${e.text}`)) return;
      const { details, fill } = fold("thinking", ["Thinking"], () => [el("div", { class: "plain" }, thought.text)]);
      const thought = { text: "", fill };
      this.#thinking = thought;
      this.#body.insertBefore(details, this.#saying?.element ?? null);
    }
    this.#thinking.text = e.state === "final" ? (e.text ?? "") : this.#thinking.text + e.delta;
    this.#thinking.fill();
    if (e.state !== "final") return;
    this.#seen.add(`thought ${e.text}`);
    this.#thinking = undefined;
  }

  /** @param {ChatEvent} e */
  #call(e) {
    const id = e.id ?? "";
    if (e.phase !== "call") {
      this.#calls.get(id)?.settle(e);
      return;
    }
    // Some providers number the calls of each step afresh, so only an open call is a repeat.
    if (!e.ts && this.#calls.get(id)?.state.parentNode) return;
    this.#say(e.text ?? "");
    this.#saying = this.#thinking = undefined;
    const call = new Call(e);
    this.#calls.set(id, call);
    this.#body.append(call.fold.details);
  }

  /** @param {ChatEvent} e */
  #end(e) {
    this.ended = true;
    for (const call of this.#calls.values()) call.state.remove();
    const time = new Date(e.ts ?? Date.now());
    const today = time.toDateString() === new Date().toDateString();
    const tokens = e.usage ? e.usage.tokens_in + e.usage.tokens_out : 0;
    const facts = [
      time.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" }),
      e.model,
      tokens && `${tokens.toLocaleString()} tokens`,
    ];
    this.#foot.replaceChildren(el("span", { class: "cut" }, facts.filter(Boolean).join(" · ")));
    if (this.id) this.#foot.append(el("a", { class: "trace", href: `traces?${new URLSearchParams({ id: this.id })}` }, "Trace"));
  }
}
