// The message that is being written. It outlasts a reload, and a send that fails.
import { lane, page, query } from "./chat-lane.js";
import { follow } from "./chat-log.js";
import { $, api, el, request, toast } from "./lib.js";

/** @import {Attachment} from "./chat-lane.js" */

const form = $("#composer", HTMLFormElement);
const box = $("#message", HTMLTextAreaElement);
const picker = $("#picker", HTMLInputElement);
const button = $("#send", HTMLButtonElement);
const stop = $("#stop", HTMLButtonElement);
const draftKey = `draft ${query}`;

/** @type {{text: string, files: Attachment[]}} */
const draft = JSON.parse(sessionStorage.getItem(draftKey) ?? '{"text": "", "files": []}');
/** The names of the files on their way. @type {string[]} */
const uploading = [];
/** The message on its way. @type {{text: string, attachments: Attachment[]} | undefined} */
let sending;

function show() {
  draft.text = box.value;
  button.disabled = Boolean(sending) || uploading.length > 0 || !box.value.trim();
  box.style.setProperty("height", "auto");
  box.style.setProperty("height", `${box.scrollHeight}px`);
  $("#attached", HTMLElement).replaceChildren(
    ...draft.files.map((file) => {
      const remove = () => {
        draft.files = draft.files.filter((other) => other !== file);
        show();
        box.focus();
      };
      return el(
        "button",
        { type: "button", "aria-label": `Remove ${file.name}`, onclick: remove },
        el("span", { class: "cut" }, file.name),
        "×",
      );
    }),
    ...uploading.map((name) => el("span", { class: "muted small" }, `${name}…`)),
  );
  try {
    sessionStorage.setItem(draftKey, JSON.stringify(draft));
  } catch {
    // A draft that is too large to keep can still be sent.
  }
}

/** @param {File} file */
async function attach(file) {
  uploading.push(file.name);
  show();
  try {
    const reply = await request("api/attachments", {
      method: "POST",
      body: file,
      headers: { "X-Somora-Filename": encodeURIComponent(file.name) },
    });
    const attachment = await reply.json();
    draft.files.push(attachment);
  } catch (error) {
    toast(error);
  }
  uploading.splice(uploading.indexOf(file.name), 1);
  show();
}

/** Sends the user's words. @param {string} text @param {{steer?: boolean, attachments?: Attachment[]}} more */
export async function send(text, more) {
  await api("POST", "chat/send", { ...lane, text, attended: true, ...more });
  follow();
}

/** Offers what can be done about a running turn. @param {boolean} running */
export function setRunning(running) {
  if (!running && document.activeElement === stop) box.focus();
  stop.hidden = $("#delivery", HTMLElement).hidden = !running;
}

/**
 * Takes a message that has arrived out of the draft. The stream may tell of it
 * before the reply does, and a reload between the two must not offer it again.
 * @param {string} text
 */
export function arrived(text) {
  if (sending?.text.trim() !== text.trim()) return;
  const sent = sending;
  if (box.value.startsWith(sent.text)) box.value = box.value.slice(sent.text.length).trimStart();
  draft.files = draft.files.filter((file) => !sent.attachments.includes(file));
  sending = undefined;
  show();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const message = { text: box.value, attachments: [...draft.files] };
  sending = message;
  show();
  try {
    await send(message.text, { attachments: message.attachments, steer: $("#steer", HTMLInputElement).checked });
    if (sending === message) arrived(message.text);
  } catch (error) {
    if (sending === message) {
      sending = undefined;
      toast(error);
    }
  }
  show();
  box.focus();
});

box.addEventListener("input", show);
box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape" && !stop.hidden && !document.querySelector(":popover-open")) stop.click();
  if (event.key !== "Enter" || event.shiftKey || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  button.click();
});
stop.addEventListener("click", () => api("POST", "chat/abort", lane).catch(toast));

/** @param {Event} event @param {FileList | null | undefined} files */
function take(event, files) {
  if (!files?.length) return;
  event.preventDefault();
  for (const file of files) attach(file);
}
$("#attach", HTMLElement).addEventListener("click", () => picker.click());
picker.addEventListener("change", (event) => {
  take(event, picker.files);
  picker.value = "";
});
// Office programs copy a picture of the text beside the text itself.
box.addEventListener("paste", (event) => event.clipboardData?.types.includes("text/plain") || take(event, event.clipboardData?.files));
page.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
page.addEventListener("drop", (event) => take(event, event.dataTransfer?.files));

box.value ||= draft.text;
show();
