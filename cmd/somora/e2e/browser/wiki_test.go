package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const graphIsStill = `document.querySelector("canvas").dataset.state === "still"`

func testExplorer(t *testing.T, s *site) {
	p := s.open(t, "")
	p.see("#article", "11 pages")
	p.click(`#tree details[id="folder:projects"] summary`)
	p.click(`#tree a[href$="projects/heating"]`)
	for selector, text := range map[string]string{
		"h1": "Heating", `.callout[data-callout="warning"] mark`: "1 bar", "td a": "Heat pump", "li:has(input:checked)": "Decided",
		".embed": "78 cm", ".properties a": "budget", "#article .broken": "chimney inspection", ".backlinks": "Insurance",
		".footnotes": "researcher", `a[href^="obsidian://open?"][href$="heating"]`: "Open in Obsidian", "#caption": "7 pages",
	} {
		p.see(selector, text)
	}
	p.await(graphIsStill)
	p.look("wiki")

	p.click(`.tabs a[href$="sources"]`)
	p.see(`.fact a[href="note?path=House/Boiler.md"]`, "Boiler")
	p.click(`.fact a[href*="#L"]`)
	p.see(".found", "Decided on")
	p.click(`.prose a[href$="places/cellar"]`)
	p.see("h1", "Cellar")
	eval[bool](p, "history.back(), true")
	p.see("h1", "Heating")

	s.Write("somora/knowledge/chimney inspection.md", "---\ncost: .nan\n---\n# Chimney\n\nOnce a year.\n")
	p.see(".prose a", "chimney inspection")
	p.see("#caption", "8 pages")
	if from := eval[string](p, `fetch("api/wiki/page?slug=chimney+inspection").then(r => r.json()).then(page => page.backlinks[0].slug)`); from != "projects/heating" {
		t.Errorf("the route's backlink is %q", from)
	}

	p.visit("wiki?slug=../House/Boiler")
	p.see(".empty", "Not found")
}

func testGraph(t *testing.T, s *site) {
	p := s.open(t, "wiki?slug=knowledge/compost")
	p.see("#caption", "2 pages")
	p.click(`[value="global"]`)
	p.click("#expand")
	p.await(`parseInt(document.querySelector("#caption").textContent) >= 11 && document.querySelector("canvas").clientWidth === innerWidth && ` + graphIsStill)
	p.look("graph")

	const view = `document.querySelector("canvas").__zoom`
	eval[bool](p, "window.before = "+view+", true")
	p.click("#zoom-in")
	p.await(view + ".k > before.k * 1.4")
	eval[bool](p, "window.before = "+view+", true")
	p.do(chromedp.DragAndDropXY(30, 100, 130, 100, 2))
	p.await(view + ".x > before.x + 40")

	eval[bool](p, `document.querySelector("canvas").focus(), true`)
	p.press(kb.PageDown + kb.Enter)
	p.await(`/heating|house/.test(location.search)`) // the best connected
	p.gone(".expanded")
}

func testSearch(t *testing.T, s *site) {
	p := s.open(t, "status")
	p.press("/")
	p.see(".help", "Narrow a search")
	p.fill("#query", "sourd")
	p.see("#results", "Sourdough")
	p.fill("#query", "boiler quote")
	p.await(`document.title.startsWith("boiler quote")`)
	p.see(`.hit[href^="wiki"] mark`, "")
	p.look("search")
	p.click(`[name="source"][value="vault"]`)
	p.gone(`.hit[href^="wiki"]`)
	p.click("#query")
	p.press(kb.ArrowDown + kb.Enter)
	p.see("h1", "Boiler")
	p.see(".found", "")
	p.see(".backlinks", "Heating")

	s.Run("run", "--agent", "writer", "the gazebo is painted ochre")
	s.Run("index")
	p.visit("search?q=gazebo+ochre")
	p.click(".hit")
	p.see(".found", "painted ochre")

	p.visit("search?q=zyxwv")
	p.see(".empty", "Nothing found")
}

func testPictures(t *testing.T, s *site) {
	s.Write("Pictures/plan 1.png", string(picture(s)))
	s.Write("Pictures/sketch.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"><script>document.documentElement.id = "ran"</script></svg>`)
	s.Write("somora/places/shed.md", "# Shed\n\n![[plan 1.png|96]] ![sketch](Pictures/sketch.svg) [[door]] [near](http:api/status)\n")
	s.Write("somora/places/door.md", "One.\n")
	s.Write("somora/knowledge/door.md", "Another.\n")
	s.Run("index")
	p := s.open(t, "wiki?slug=places/shed")
	p.await(`[...document.querySelectorAll(".prose img")].map(e => e.naturalWidth + " " + e.width).join() === "48 96,20 20"`)
	p.see(".ambiguous", "door")
	p.see("#caption", "1 page")
	p.count(".prose a.external", 0)
	p.look("pictures")
	p.visit("file?path=Pictures/sketch.svg")
	if root := eval[string](p, "document.documentElement.localName + document.documentElement.id"); root != "svg" {
		t.Errorf("the opened picture is %q", root)
	}
}
