// Draws the graph of pages on a canvas. d3 lays it out, and reads wheel, drag and pinch.
import { forceLink, forceManyBody, forceSimulation, forceX, forceY, select, zoom, zoomIdentity } from "./vendor/d3.js";

/**
 * @typedef {{slug: string, title: string, degree: number}} Page
 * @typedef {{nodes: Page[], edges: {from: string, to: string}[], omitted?: number}} Graph
 * @typedef {Page & {x: number, y: number, radius: number, series: number, label: string, width: number, near: Set<Dot>}} Dot
 */

const labelHeight = 15;
const longestLabel = 28;
const mostLabels = 70;
const colours = 8;
/** Milliseconds of each frame that the layout may take. */
const layoutShare = 6;

export class GraphView {
  /** @type {Dot[]} the best connected first */
  #dots = [];
  /** @type {{source: Dot, target: Dot}[]} */
  #edges = [];
  /** @type {import("d3-force").Simulation<Dot, undefined>} */
  #layout = forceSimulation(/** @type {Dot[]} */ ([]))
    .alpha(0)
    .stop();
  /** @type {import("d3-zoom").ZoomBehavior<HTMLCanvasElement, unknown>} */
  #zoom = zoom();
  #view = zoomIdentity;
  /** @type {Dot | undefined} */
  #picked;
  /** @type {Record<string, string>} */
  #palette = {};
  #shown = { current: "", scope: "", content: "", caption: "" };
  #size = { width: 0, height: 0 };
  #fitting = true; // until the user moves the view
  #frame = 0;
  #canvas;
  #caption;

  /** @param {HTMLCanvasElement} canvas @param {HTMLElement} caption @param {(slug: string) => void} open */
  constructor(canvas, caption, open) {
    this.#canvas = canvas;
    this.#caption = caption;
    this.#zoom.scaleExtent([0.05, 12]).clickDistance(4);
    this.#zoom.on("zoom", (/** @type {import("d3-zoom").D3ZoomEvent<HTMLCanvasElement, unknown>} */ event) => {
      this.#view = event.transform;
      if (event.sourceEvent) this.#fitting = false;
      this.#redraw();
    });
    select(canvas).call(this.#zoom).on("dblclick.zoom", null);
    canvas.addEventListener("pointermove", (event) => event.buttons || this.#pick(this.#dotAt(event)));
    canvas.addEventListener("pointerleave", () => this.#pick(undefined));
    canvas.addEventListener("click", (event) => {
      const dot = this.#dotAt(event);
      if (dot) open(dot.slug);
    });
    canvas.addEventListener("keydown", (event) => this.#press(event, open));
    new ResizeObserver(() => {
      this.#size = { width: canvas.clientWidth, height: canvas.clientHeight };
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      this.fit();
    }).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#readPalette());
    this.#readPalette();
  }

  /**
   * Shows a graph. Within one scope, pages keep their places and the view stays.
   * @param {Graph} graph
   * @param {string} current the slug to mark
   * @param {string} scope
   */
  show(graph, current, scope) {
    const pages = graph.nodes.length;
    const caption = graph.omitted
      ? `${pages} of ${(pages + graph.omitted).toLocaleString("en")} pages`
      : `${pages} ${pages === 1 ? "page" : "pages"}`;
    const before = this.#shown;
    this.#shown = { current, scope, content: JSON.stringify(graph), caption };
    if (this.#shown.content !== before.content) this.#layOut(graph, scope === before.scope);
    if (scope !== before.scope) this.#fitting = true;
    this.#caption.textContent = this.#picked?.title ?? caption;
    this.#redraw();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.#fitting = false;
    this.#zoom.scaleBy(select(this.#canvas), factor);
  }

  fit() {
    this.#fitting = true;
    this.#redraw();
  }

  /** @param {Graph} graph @param {boolean} keepPlaces */
  #layOut(graph, keepPlaces) {
    const old = new Map(keepPlaces ? this.#dots.map((dot) => [dot.slug, dot]) : []);
    // Colours tell the top folders apart, or those beneath if there is only one.
    const depth = new Set(graph.nodes.map((page) => page.slug.split("/")[0])).size > 1 ? 1 : 2;
    const folderOf = (/** @type {Page} */ page) => page.slug.split("/").slice(0, -1).slice(0, depth).join("/");
    const folders = [...new Set(graph.nodes.map(folderOf))].sort();
    const dots = new Map(
      graph.nodes.map((page) => {
        const { x, y } = old.get(page.slug) ?? { x: Number.NaN, y: Number.NaN }; // the layout places it
        const letters = [...page.title];
        const label = letters.length > longestLabel ? `${letters.slice(0, longestLabel - 1).join("")}…` : page.title;
        const radius = Math.min(3.5 + Math.sqrt(page.degree) * 0.8, 14);
        /** @type {Dot} */
        const dot = { ...page, x, y, radius, series: folders.indexOf(folderOf(page)) % colours, label, width: 0, near: new Set() };
        return [page.slug, dot];
      }),
    );
    this.#picked = undefined;
    this.#dots = [...dots.values()].sort((a, b) => b.degree - a.degree);
    this.#edges = graph.edges.flatMap(({ from, to }) => {
      const [source, target] = [dots.get(from), dots.get(to)];
      if (!source || !target || source.near.has(target)) return [];
      source.near.add(target);
      target.near.add(source);
      return [{ source, target }];
    });
    this.#layout = forceSimulation(this.#dots)
      .force("link", forceLink(this.#edges).distance(70))
      .force("charge", forceManyBody().strength(-260).theta(1.2))
      .force("x", forceX().strength(0.07))
      .force("y", forceY().strength(0.07))
      .alphaDecay(0.05)
      .alphaMin(0.01)
      .alpha(old.size ? 0.3 : 1)
      .stop();
  }

  #readPalette() {
    // A canvas cannot read light-dark(), but an element resolves it.
    for (const name of ["bg", "text", "muted", "accent", "line", ...Array.from({ length: colours }, (_, i) => `series-${i}`)]) {
      this.#canvas.style.setProperty("color", `var(--${name})`);
      this.#palette[name] = getComputedStyle(this.#canvas).color;
    }
    this.#palette.font = `11.5px ${getComputedStyle(this.#canvas).fontFamily}`;
    this.#redraw();
  }

  /** @param {MouseEvent} event */
  #dotAt(event) {
    const [x, y] = this.#view.invert([event.offsetX, event.offsetY]);
    return this.#layout.find(x, y, 16 / this.#view.k);
  }

  /** @param {Dot | undefined} dot */
  #pick(dot) {
    if (dot === this.#picked) return;
    this.#picked = dot;
    this.#canvas.classList.toggle("pointing", Boolean(dot));
    this.#caption.textContent = dot?.title ?? this.#shown.caption;
    this.#redraw();
  }

  /** @param {KeyboardEvent} event @param {(slug: string) => void} open */
  #press(event, open) {
    const pan = (/** @type {number} */ x, /** @type {number} */ y) => {
      this.#fitting = false;
      this.#zoom.translateBy(select(this.#canvas), (x * 50) / this.#view.k, (y * 50) / this.#view.k);
    };
    const step = (/** @type {number} */ by) => {
      this.#pick(this.#dots.at(this.#picked ? (this.#dots.indexOf(this.#picked) + by) % this.#dots.length : 0));
      if (this.#picked && !this.#fitting) this.#zoom.translateTo(select(this.#canvas), this.#picked.x, this.#picked.y);
    };
    const act = {
      ArrowLeft: () => pan(1, 0),
      ArrowRight: () => pan(-1, 0),
      ArrowUp: () => pan(0, 1),
      ArrowDown: () => pan(0, -1),
      "+": () => this.zoomBy(1.5),
      "-": () => this.zoomBy(1 / 1.5),
      0: () => this.fit(),
      PageDown: () => step(1),
      PageUp: () => step(-1),
      Enter: () => this.#picked && open(this.#picked.slug),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  /** Frames are drawn only while something moves. */
  #redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      const moving = () => this.#layout.alpha() > this.#layout.alphaMin();
      for (const end = performance.now() + layoutShare; moving() && performance.now() < end; ) this.#layout.tick();
      if (this.#fitting && this.#dots.length) this.#zoom.transform(select(this.#canvas), this.#wholeView());
      if (!moving() || !matchMedia("(prefers-reduced-motion)").matches) this.#draw();
      this.#frame = 0;
      this.#canvas.dataset.state = moving() ? "moving" : "still";
      if (moving()) this.#redraw();
    });
  }

  #wholeView() {
    const { width, height } = this.#size;
    const [xs, ys] = [this.#dots.map((dot) => dot.x), this.#dots.map((dot) => dot.y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const scale = Math.max(
      0.05,
      Math.min((width - 90) / (right - left + 1), (height - 56) / (bottom - top + 1), Math.max(1.3, height / 300)),
    );
    return zoomIdentity
      .translate(width / 2, height / 2 - 6)
      .scale(scale)
      .translate(-(left + right) / 2, -(top + bottom) / 2);
  }

  #draw() {
    const pen = this.#canvas.getContext("2d");
    if (!pen) return;
    const [view, picked, { width, height }] = [this.#view, this.#picked, this.#size];
    const colour = (/** @type {string} */ name) => this.#palette[name] ?? "";
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    // Lines of one device pixel, stroked one by one, take the renderer's fast path.
    pen.lineWidth = 1 / devicePixelRatio;
    /** @param {Dot} from @param {Dot} to */
    const line = (from, to) => {
      pen.beginPath();
      pen.moveTo(view.applyX(from.x), view.applyY(from.y));
      pen.lineTo(view.applyX(to.x), view.applyY(to.y));
      pen.stroke();
    };
    pen.strokeStyle = colour("muted");
    pen.globalAlpha = (this.#edges.length > 200 ? 0.14 : 0.35) * (picked ? 0.5 : 1) * Math.sqrt(devicePixelRatio);
    for (const edge of this.#edges) line(edge.source, edge.target);
    pen.strokeStyle = colour("accent");
    pen.globalAlpha = 0.8;
    if (picked) for (const other of picked.near) line(picked, other);

    const size = Math.min(1.3, Math.sqrt(view.k));
    const lit = (/** @type {Dot} */ dot) => !picked || dot === picked || picked.near.has(dot);
    const seen = this.#dots
      .map((dot) => ({ dot, x: view.applyX(dot.x), y: view.applyY(dot.y), radius: dot.radius * size }))
      .filter(({ x, y }) => x > -20 && y > -20 && x < width + 20 && y < height + 20);
    pen.lineWidth = 1.5;
    for (const { dot, x, y, radius } of seen.toReversed()) {
      pen.globalAlpha = lit(dot) ? 1 : 0.2;
      pen.fillStyle = colour(`series-${dot.series}`);
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (dot.slug === this.#shown.current) {
        pen.beginPath();
        pen.arc(x, y, radius + 3, 0, 2 * Math.PI);
        pen.stroke();
      }
    }

    // A label is shown where it covers none that matters more.
    const rank = (/** @type {Dot} */ dot) => Number(dot === picked) * 2 + Number(dot.slug === this.#shown.current);
    /** @type {{left: number, right: number, top: number}[]} */
    const taken = [];
    pen.font = colour("font");
    pen.textBaseline = "top";
    for (const { dot, x, y, radius } of seen.filter(({ dot }) => lit(dot)).sort((a, b) => rank(b.dot) - rank(a.dot))) {
      dot.width ||= pen.measureText(dot.label).width;
      const left = Math.max(4, Math.min(x - dot.width / 2, width - dot.width - 4));
      const box = { left, right: left + dot.width + 8, top: y + radius + 5 };
      if (taken.some((other) => other.left < box.right && box.left < other.right && Math.abs(other.top - box.top) < labelHeight)) continue;
      pen.globalAlpha = 0.7;
      pen.fillStyle = colour("bg");
      pen.fillRect(left - 2, box.top - 1, dot.width + 4, labelHeight - 2);
      pen.globalAlpha = 1;
      pen.fillStyle = colour("text");
      pen.fillText(dot.label, left, box.top);
      if (taken.push(box) >= Math.min(mostLabels, (width * height) / 7000)) break;
    }
  }
}
