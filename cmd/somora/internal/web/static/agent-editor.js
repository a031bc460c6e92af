// The editor of one of an agent's files. What was typed is only ever dropped on request.
import { $, ApiError, api, el } from "./lib.js";

/** @typedef {{content: string, hash: string}} Version */

/** A text area knows only one kind of line end. @param {string} text */
const plain = (text) => text.replace(/\r\n?/g, "\n");

export class Editor {
  /** The version that the typing began from. @type {Version | undefined} */
  #base;

  /** @param {string} agent its route @param {string} name @param {string} purpose @param {() => unknown} saved */
  constructor(agent, name, purpose, saved) {
    this.route = `${agent}/persona/${name}`;
    this.name = name;
    this.saved = saved;
    this.tab = $(`.tabs a[href="#${name}"]`, HTMLElement);
    this.text = el("textarea", {
      "aria-label": name,
      spellcheck: "false",
      placeholder: "Loading…",
      readonly: true,
      oninput: () => this.#show(),
    });
    this.notice = el("div", { role: "alert", hidden: true });
    this.state = el("span", { class: "muted small state", role: "status" });
    this.button = el("button", { type: "submit", class: "primary", title: "Ctrl+S", disabled: true }, "Save");
    const bar = el("div", { class: "line" }, el("span", { class: "muted small grow" }, purpose), this.state, this.button);
    this.form = el("form", { class: "editor stack", "data-tab": name }, bar, this.notice, this.text);
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save(this.#base?.hash);
    });
    this.form.addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.button.click();
    });
  }

  get changed() {
    return this.#base !== undefined && this.text.value !== plain(this.#base.content);
  }

  /** Takes over the file as it is now, unless something has been typed. */
  async load() {
    try {
      const file = /** @type {Version} */ (await api("GET", this.route));
      if (!this.changed && file.hash !== this.#base?.hash) this.#take(file);
    } catch (error) {
      if (!this.#base) this.#fail(error);
    }
  }

  /** @param {Version} file */
  #take(file) {
    this.#base = file;
    this.text.value = file.content;
    this.text.placeholder = "This file is empty.";
    this.text.readOnly = file.content.includes("\ufffd");
    this.notice.hidden = true;
    if (this.text.readOnly) this.#fail("This file is not valid UTF-8, and saving it here would garble it. Change it in an editor.");
    this.#show();
  }

  #show() {
    this.button.disabled = !this.changed;
    this.state.textContent = this.changed ? "Not saved" : "";
    this.tab.classList.toggle("unsaved", this.changed);
  }

  /** @param {unknown} error @param {...Node} more */
  #fail(error, ...more) {
    this.notice.className = more.length ? "notice warn conflict stack" : "notice bad";
    this.notice.replaceChildren(el("p", {}, error instanceof Error ? error.message : String(error)), ...more);
    this.notice.hidden = false;
  }

  /** @param {string | undefined} baseHash */
  async #save(baseHash) {
    const content = this.#base?.content.includes("\r\n") ? this.text.value.replaceAll("\n", "\r\n") : this.text.value;
    this.button.disabled = true;
    try {
      this.#base = /** @type {Version} */ (await api("PUT", this.route, { content, baseHash }));
      this.notice.hidden = true;
      this.#show();
      this.state.textContent ||= "Saved";
      this.saved();
    } catch (error) {
      this.#show();
      const newer = error instanceof ApiError && error.status === 409 ? await api("GET", this.route).catch(() => undefined) : undefined;
      const file = /** @type {Version | undefined} */ (newer);
      if (file && file.hash !== baseHash) this.#compare(file);
      else this.#fail(error);
    }
  }

  /** @param {Version} newer */
  #compare(newer) {
    this.#fail(
      `Not saved: ${this.name} has changed since you opened it. Your text is still below; copy over what you want to keep. The file now reads:`,
      el("pre", { tabindex: 0 }, newer.content),
      el(
        "div",
        { class: "row" },
        el("button", { type: "button", class: "mine", onclick: () => this.#save(newer.hash) }, "Replace it with my text"),
        el("button", { type: "button", onclick: () => this.#take(newer) }, "Discard my text"),
      ),
    );
  }
}
