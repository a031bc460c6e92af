// What all views share. Addresses are relative, such as "chat/send".

/** A refusal by the service, or its silence (status 0). */
export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Finds an element that the page must have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type such as HTMLInputElement
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function $(selector, type, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Makes an element. A string among the children stays text, and a function
 * under a name such as "onclick" listens.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number | boolean | undefined | EventListener>} [attributes]
 * @param {...(Node | string | false | null | undefined)} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Is fetch, but throws an ApiError with the service's own words.
 * @param {string} address
 * @param {RequestInit} [init]
 */
export async function request(address, init) {
  const reply = await fetch(address, init).catch((error) => {
    if (init?.signal?.aborted) throw error;
    throw new ApiError(0, "somora does not answer. If it has stopped, run `somora web` again.");
  });
  if (reply.ok) return reply;
  const failure = await reply.json().catch(() => ({}));
  throw new ApiError(reply.status, failure.error ?? reply.statusText);
}

/**
 * Calls one of the HTTP routes.
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body] sent as JSON
 * @returns {Promise<T>}
 */
export async function api(method, path, body) {
  const init = body === undefined ? {} : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await request(`api/${path}`, { method, ...init })).json();
}

/**
 * Follows a streaming route, and connects again when it breaks. The handler
 * "open" is called on each connection, to catch up with what was missed.
 * A hidden tab lets go, because a browser has only six connections for all tabs.
 * @template T
 * @param {string} path
 * @param {Record<string, (data: T) => void>} handlers by the event's name
 * @returns {() => void} ends it
 */
export function stream(path, handlers) {
  const offline = $("#offline", HTMLElement);
  const ended = new AbortController();
  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;
  let failures = 0;
  const disconnect = () => {
    source?.close();
    clearTimeout(retry);
  };
  const connect = () => {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(`api/${path}`);
    source.addEventListener("open", () => {
      failures = 0;
      offline.hidden = true;
    });
    for (const [name, handle] of Object.entries(handlers)) {
      source.addEventListener(name, (event) => handle(JSON.parse(event.data ?? "{}")));
    }
    source.addEventListener("error", () => {
      disconnect();
      offline.hidden = ++failures < 3;
      retry = setTimeout(connect, Math.min(250 * 2 ** failures, 10_000));
    });
  };
  document.addEventListener("visibilitychange", connect, { signal: ended.signal });
  connect();
  return () => {
    ended.abort();
    disconnect();
  };
}

/**
 * Renders anyone's markdown safely, for an element of the class "prose".
 * @param {string} text
 * @param {string} [from] the note that its links count from
 */
export async function markdown(text, from = "") {
  const reply = await request("markdown", { method: "POST", body: JSON.stringify({ text, from }) });
  const template = document.createElement("template");
  template.innerHTML = await reply.text();
  return template.content;
}

/**
 * Shows a message, or an error, for a while.
 * @param {unknown} message
 */
export function toast(message) {
  const failed = message instanceof Error;
  const shown = el("div", { class: failed ? "toast message bad" : "toast message" }, failed ? message.message : String(message));
  $("#toasts", HTMLElement).append(shown);
  setTimeout(() => shown.remove(), failed ? 9000 : 4000);
}
