// The explorer: moves between pages in place, and keeps the tree and the graph in step.
import { GraphView } from "./graph.js";
import { $, api, request, toast } from "./lib.js";
import { follow, refresh, showLine } from "./live.js";

const slug = () => document.querySelector("[data-slug]")?.getAttribute("data-slug") ?? "";

/** Shows the current page's place in the tree, and the line or heading in the address. */
function reveal() {
  const current = document.querySelector("#tree [aria-current]");
  for (let fold = current?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  current?.scrollIntoView({ block: "nearest" });
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
  showLine();
}

/** @param {string} address @param {boolean} remember whether it is a new step of the history */
async function go(address, remember = true) {
  const article = $("#article", HTMLElement);
  if (remember) history.pushState(null, "", address);
  article.ariaBusy = "true";
  await refresh(address).catch(toast);
  article.ariaBusy = "false";
  $("#browse", HTMLElement).ariaExpanded = "false";
  for (const scrolled of [article, $("main", HTMLElement)]) scrolled.scrollTop = 0;
  if (!document.activeElement?.closest("#tree, #graph")) article.focus({ preventScroll: true });
  reveal();
}

function setUpLinks() {
  let shown = location.search;
  document.addEventListener("refreshed", () => {
    shown = location.search;
  });
  addEventListener("popstate", () => (location.search === shown ? showLine() : go(location.href, false)));
  $(".explorer", HTMLElement).addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link?.matches('[href^="wiki?"], [href="wiki"]') || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href);
  });
}

function setUpTree() {
  const tree = $("#tree", HTMLElement);
  /** @param {Element | null | undefined} list */
  const fill = async (list) => {
    if (!list) return;
    const query = new URLSearchParams({ path: list.getAttribute("data-folder") ?? "", slug: slug() });
    const html = await (await request(`folder?${query}`)).text();
    if (list.isConnected) list.outerHTML = html;
  };
  tree.addEventListener(
    "toggle",
    ({ target }) => target instanceof Element && fill(target.querySelector(":scope[open] > [data-unread]")).catch(toast),
    true,
  );
  tree.addEventListener("click", ({ target }) => target instanceof HTMLButtonElement && fill(target.closest("ul")).catch(toast));
  const browse = $("#browse", HTMLElement);
  browse.addEventListener("click", () => {
    browse.ariaExpanded = String(browse.ariaExpanded !== "true");
  });
  $("#rescan", HTMLElement).addEventListener("click", () =>
    api("POST", "wiki/refresh").then(() => toast("The wiki is up to date."), toast),
  );
}

function setUpGraph() {
  const panel = $("#graph", HTMLElement);
  const local = $('[value="local"]', HTMLInputElement, panel);
  const whole = $('[value="global"]', HTMLInputElement, panel);
  const caption = $("#caption", HTMLElement);
  const expander = $("#expand", HTMLElement);
  /** @param {boolean} on */
  const expand = (on) => {
    expander.ariaPressed = String(panel.classList.toggle("expanded", on));
  };
  const view = new GraphView($("canvas", HTMLCanvasElement, panel), caption, (chosen) => {
    expand(false);
    go(`wiki?${new URLSearchParams({ slug: chosen })}`);
  });

  let wantsWhole = false;
  let latest = 0;
  const load = async () => {
    const turn = ++latest;
    local.disabled = !slug();
    (wantsWhole || local.disabled ? whole : local).checked = true;
    const query = new URLSearchParams(whole.checked ? { scope: "global" } : { scope: "local", slug: slug() });
    try {
      /** @type {import("./graph.js").Graph} */
      const graph = await api("GET", `wiki/graph?${query}`);
      if (turn === latest) view.show(graph, slug(), String(query));
    } catch {
      caption.textContent = "The graph could not be loaded. Reload the page.";
    }
  };
  panel.addEventListener("change", () => {
    wantsWhole = whole.checked;
    load();
  });
  document.addEventListener("refreshed", load);
  expander.addEventListener("click", () => expand(expander.ariaPressed !== "true"));
  addEventListener("keydown", (event) => event.key === "Escape" && expand(false));
  $("#zoom-in", HTMLElement).addEventListener("click", () => view.zoomBy(1.5));
  $("#zoom-out", HTMLElement).addEventListener("click", () => view.zoomBy(1 / 1.5));
  $("#fit", HTMLElement).addEventListener("click", () => view.fit());
  load();
}

if (document.querySelector(".explorer")) {
  setUpLinks();
  setUpTree();
  setUpGraph();
  reveal();
}
follow();
