// The Agent window: tabs, editors and switches. The service renders the rest.
import { Editor } from "./agent-editor.js";
import { $, api, toast } from "./lib.js";
import { refresh } from "./live.js";

const page = $("#agent", HTMLElement);
const route = `agents/${encodeURIComponent(page.dataset.agent ?? "")}`;
const update = () => refresh().catch(toast);

const editors = Object.entries({
  "AGENTS.md": "Rules of behaviour. Its properties give the icon, colour and role.",
  "SOUL.md": "Character and voice.",
  "USER.md": "What the agent should know about you.",
  "agent.yaml": "Settings, within what config.yaml allows.",
}).map(([name, purpose]) => new Editor(route, name, purpose, update));
$("#editors", HTMLElement).append(...editors.map((editor) => editor.form));
const reread = () => Promise.all(editors.map((editor) => editor.load()));

function showTab() {
  const tabs = [...page.querySelectorAll(".tabs a")];
  const current = tabs.find((tab) => tab.getAttribute("href") === location.hash) ?? tabs[0];
  for (const tab of tabs) tab.ariaCurrent = tab === current ? "page" : null;
  for (const part of page.querySelectorAll("[data-tab]")) {
    part.toggleAttribute("hidden", `#${part.getAttribute("data-tab")}` !== current?.getAttribute("href"));
  }
}

// Switches are saved one after another, since each rewrites the same file.
let saving = Promise.resolve();
let unsaved = 0;
page.addEventListener("change", ({ target: box }) => {
  if (!(box instanceof HTMLInputElement && box.dataset.group)) return;
  const { checked } = box;
  unsaved++;
  saving = saving.then(async () => {
    try {
      await api("PUT", `${route}/abilities`, { group: box.dataset.group, name: box.name, enabled: checked });
      box.defaultChecked = checked; // so that a refresh does not keep it as unsaved
    } catch (error) {
      box.checked = !checked;
      toast(error);
    }
    if (--unsaved === 0) await Promise.all([update(), reread()]);
  });
});

document.addEventListener("visibilitychange", () => document.hidden || Promise.all([update(), reread()]));
addEventListener("hashchange", showTab);
addEventListener("beforeunload", (event) => editors.some((editor) => editor.changed) && event.preventDefault());
showTab();
await reread();
