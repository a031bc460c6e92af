// The viewer of the files that an answer links to.
import { agentRoute, cause, lane, notice, prose } from "./chat-lane.js";
import { $, api, el } from "./lib.js";

const viewer = $("#viewer", HTMLDialogElement);
const body = $("#viewer-body", HTMLElement);
const save = $("#viewer-save", HTMLAnchorElement);
const place = $("#viewer-path", HTMLElement);

/** @param {string} path as the agent's file tools take it */
export async function viewFile(path) {
  const query = new URLSearchParams({ session: lane.session, path });
  $("#viewer-name", HTMLElement).textContent = path.split(/[\\/]/).at(-1) ?? "";
  place.textContent = path;
  save.href = `api/${agentRoute}/file/raw?${query}`;
  save.hidden = true;
  body.replaceChildren(el("p", { class: "muted" }, "Loading…"));
  viewer.showModal();
  try {
    /** @type {{name: string, kind: string, text?: string, cut?: boolean}} */
    const file = await api("GET", `${agentRoute}/file?${query}`);
    if (place.textContent !== path) return;
    save.hidden = false;
    if (file.kind === "image") body.replaceChildren(el("img", { src: save.href, alt: file.name }));
    else if (file.kind === "other") body.replaceChildren(notice("This kind of file cannot be shown here. Download it to open it.", ""));
    else if (!file.text) body.replaceChildren(notice("The file is empty.", ""));
    else body.replaceChildren(/\.(md|markdown)$/i.test(file.name) ? prose(el("div"), file.text) : el("pre", {}, file.text));
    if (file.cut) body.prepend(notice("This is only the beginning. Download the file for all of it.", "warn"));
  } catch (error) {
    if (place.textContent === path) body.replaceChildren(notice(cause(error), "bad"));
  }
}

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest('.prose a[href^="api/agents/"]');
  if (!(link instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  viewFile(new URL(link.href).searchParams.get("path") ?? "");
});
