// Ticks the boxes of a review note, with the user's edits.
import { $, api, toast } from "./lib.js";
import { follow, refresh } from "./live.js";

const page = $("#reviews", HTMLElement);

/**
 * Returns what the user has changed of a finding; nothing else is sent, so that
 * an edit made in the note meanwhile stands.
 * @param {HTMLFormElement} form
 */
function edits(form) {
  const text = form.querySelector("textarea");
  const changed = [...form.querySelectorAll("input")].filter((box) => box.checked !== box.defaultChecked);
  if (text && !text.value.trim()) throw new Error("The text is empty. Write what to keep, or dismiss the finding.");
  return {
    text: text && text.value !== text.defaultValue ? text.value : "",
    strike: changed.filter((box) => !box.checked).map((box) => box.value),
    restore: changed.filter((box) => box.checked).map((box) => box.value),
  };
}

/** @param {HTMLFormElement} form @param {string} action @param {object} choice */
const tick = (form, action, choice) => api("POST", `reviews/${encodeURIComponent(form.dataset.id ?? "")}/${action}`, choice);

/** @param {HTMLFormElement} form @param {string} action */
async function settle(form, action) {
  if (action === "apply" && form.matches(".rest")) {
    // The box that applies all knows nothing of what was edited on this page.
    const findings = [...page.querySelectorAll("form")].map((finding) => ({ finding, choice: edits(finding) }));
    for (const { finding, choice } of findings) {
      if (choice.text || choice.strike.length || choice.restore.length) await tick(finding, action, choice);
    }
  }
  await tick(form, action, action === "apply" ? edits(form) : {});
}

page.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement && submitter instanceof HTMLButtonElement) || page.ariaBusy === "true") return;
  page.ariaBusy = "true";
  await settle(form, submitter.value).catch(toast);
  await refresh().catch(toast);
  page.ariaBusy = "false";
  // The keyboard goes on from this finding.
  const settled = page.querySelector(`form[data-id="${CSS.escape(form.dataset.id ?? "")}"]`);
  if (settled instanceof HTMLElement) {
    settled.tabIndex = -1;
    settled.focus({ preventScroll: true });
  }
});

follow();
