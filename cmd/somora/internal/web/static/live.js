// Keeps a page that the service has rendered up to date.
import { stream } from "./lib.js";

/**
 * What each region held when it arrived, before the user or a script changed it.
 * @type {WeakMap<Element, string>}
 */
const arrived = new WeakMap();
for (const region of document.querySelectorAll("[data-live]")) arrived.set(region, region.innerHTML);

let loading = new AbortController();

/**
 * Loads a page and takes over its regions: the elements with data-live and an id.
 * A later call wins over an earlier one.
 * @param {string} [address]
 * @returns {Promise<boolean>} false if a later call has won
 */
export async function refresh(address = location.href) {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  let html;
  try {
    html = await (await fetch(address, { signal, headers: { Accept: "text/html" } })).text();
  } catch {
    if (signal.aborted) return false;
    throw new Error("somora does not answer. If it has stopped, run “somora web” again.");
  }
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (!fresh.querySelector("main")) throw new Error("somora is changing its settings. Try again in a moment.");
  const regions = (/** @type {Document} */ page) => [...page.querySelectorAll("[data-live]")];
  const layout = (/** @type {Document} */ page) => String(regions(page).map((region) => region.id));
  if (layout(fresh) !== layout(document)) {
    location.replace(address.split("#")[0] ?? address);
    return false;
  }
  document.title = fresh.title;
  for (const next of regions(fresh)) {
    const region = document.getElementById(next.id);
    if (region && arrived.get(region) !== next.innerHTML) replace(region, next);
  }
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

/**
 * Gives a region new content, and keeps what the user has opened, typed, ticked
 * and focused, as far as those elements have an id.
 * @param {Element} region
 * @param {Element} next
 */
function replace(region, next) {
  const focused = region.contains(document.activeElement) ? document.activeElement?.id : "";
  const before = [...region.querySelectorAll("details[id], textarea[id], input[id]")];
  arrived.set(region, next.innerHTML);
  region.replaceChildren(...next.childNodes);
  for (const old of before) {
    const now = document.getElementById(old.id);
    if (old instanceof HTMLDetailsElement && now instanceof HTMLDetailsElement) now.open = old.open;
    else if (old instanceof HTMLTextAreaElement && old.value !== old.defaultValue) now?.replaceWith(old);
    else if (old instanceof HTMLInputElement && old.checked !== old.defaultChecked) now?.replaceWith(old);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** Refreshes the page whenever the vault or the work in it changes. */
export function follow() {
  // The stream says when the service is away, and opens again when it is back.
  const update = () => refresh().catch(() => {});
  stream("changes/stream", { open: update, change: update });
}

/** Shows the block that holds the line in the address, such as #L12. */
export function showLine() {
  const line = Number(/^#L(\d+)$/.exec(location.hash)?.[1]);
  const blocks = [...document.querySelectorAll("[data-line]")];
  const block = blocks.findLast((block) => Number(block.getAttribute("data-line")) <= line);
  document.querySelector(".found")?.classList.remove("found");
  block?.classList.add("found");
  for (let fold = block?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  block?.scrollIntoView({ block: "center" });
}
