// Searches as the user types.
import { $, toast } from "./lib.js";
import { refresh } from "./live.js";

const form = $("#search", HTMLFormElement);
const query = $("#query", HTMLInputElement);
const results = $("#results", HTMLElement);
/** Long enough to skip the searches for the middle of a word typed at speed. */
const pause = 60;
let timer = 0;

async function search() {
  clearTimeout(timer);
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, value]) => value);
  const address = `search?${new URLSearchParams(fields)}`;
  history.replaceState(null, "", address);
  results.ariaBusy = "true";
  const latest = await refresh(address).catch(toast);
  if (latest !== false) results.ariaBusy = "false";
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, pause);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await search();
  results.querySelector("a")?.focus();
});

addEventListener("keydown", (event) => {
  const stops = [query, ...results.querySelectorAll("a")];
  const at = stops.indexOf(/** @type {HTMLAnchorElement} */ (event.target));
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (at < 0 || !step) return;
  event.preventDefault();
  stops[at + step]?.focus();
});

query.setSelectionRange(query.value.length, query.value.length);
