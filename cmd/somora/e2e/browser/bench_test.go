package browser

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// BenchmarkExplorer measures in the browser, with a copy of the folder that
// SOMORA_BENCH_WIKI names as the wiki. Run it with -benchtime 1x.
func BenchmarkExplorer(b *testing.B) {
	wiki := os.Getenv("SOMORA_BENCH_WIKI")
	if wiki == "" {
		b.Skip("set SOMORA_BENCH_WIKI to a folder of notes")
	}
	s := startSite(b, func(r *rig.Rig) { r.Must(os.CopyFS(r.Path("somora"), os.DirFS(wiki))) })
	report := func(name string, times []float64) {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], name+"-p50-ms")
		b.ReportMetric(times[len(times)*95/100], name+"-p95-ms")
	}
	for b.Loop() {
		p := s.open(b, "wiki")
		// From the request to the last byte, for pages spread over the tree.
		report("page", eval[[]float64](p, `(async () => {
			const all = tree => [...tree.pages ?? [], ...(tree.folders ?? []).flatMap(all)];
			const pages = all(await (await fetch("api/wiki/tree")).json()), times = [];
			for (let i = 0; i < 100; i++) {
				const address = new URL("wiki?slug=" + encodeURIComponent(pages[Math.floor(i * pages.length / 100)].slug), location);
				performance.clearResourceTimings();
				await (await fetch(address)).text();
				await new Promise(done => setTimeout(done));
				times.push(...performance.getEntriesByName(address.href).map(t => t.responseEnd - t.requestStart));
			}
			return times })()`))

		// Until the page is painted and its scripts have run, in a new tab.
		var usable []float64
		for range 5 {
			p.do(chromedp.Navigate("about:blank"))
			p = s.open(b, "wiki")
			p.await(`performance.getEntriesByName("first-contentful-paint").length`)
			usable = append(usable, eval[float64](p, `Math.max(performance.getEntriesByName("first-contentful-paint")[0].startTime,
				performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd)`))
		}
		report("usable", usable)

		frames := func(each, while string) []float64 {
			return eval[[]float64](p, fmt.Sprintf(`(async () => {
				const canvas = document.querySelector("canvas"), frame = () => new Promise(requestAnimationFrame), times = [];
				for (let i = 0, last = await frame(); i == 0 || %s; i++) {
					%s;
					const now = await frame();
					times.push(now - last);
					last = now;
				}
				return times })()`, while, each))
		}
		p.visit("wiki")
		p.await(`document.querySelector("#caption").textContent.includes("page")`)
		report("layout-frame", frames("", `canvas.dataset.state === "moving"`))
		p.click("#expand")
		report("zoom-frame", frames(`canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: i < 60 ? -15 : 15, clientX: 600, clientY: 400}))`, "i < 120"))
		p.look("large")
	}
}
