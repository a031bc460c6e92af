package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// patience is how long a page may take on a loaded machine.
const patience = time.Minute

// A site is one service, to which Chromium has signed in.
type site struct {
	*rig.Rig
	base    string // the address of the pages, with a slash at its end
	browser context.Context
	answer  atomic.Pointer[func(enginetest.Request) enginetest.Reply]
}

// closeChromium ends the browser, if a test has started it.
var closeChromium = func() {}

// chromium starts the browser that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	// Each window would start renderers for parts of the browser that nobody sees.
	options = append(options, chromedp.Flag("disable-features",
		"site-per-process,Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,RenderDocument,SpareRendererForSitePerProcess"))
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	if program, err := exec.LookPath("chromium"); err == nil {
		options = append(options, chromedp.ExecPath(program))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser, leave := chromedp.NewContext(allocator)
	closeChromium = func() { leave(); stop() }
	return browser, chromedp.Do(browser)
})

// startSite calls prepare before the service starts.
func startSite(tb testing.TB, prepare func(*rig.Rig)) *site {
	if os.Getenv("SOMORA_TEST_REAL") != "1" {
		tb.Skip("needs Chromium; set SOMORA_TEST_REAL=1")
	}
	s := &site{Rig: rig.New(tb)}
	s.script(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "Noted."} })
	s.Model(func(r enginetest.Request) enginetest.Reply { return (*s.answer.Load())(r) })
	prepare(s.Rig)
	s.Start()

	var err error
	s.browser, err = chromium()
	s.Must(err)
	s.Run("index")
	link := s.link()
	s.base, _, _ = strings.Cut(link, "signin?")
	s.Must(chromedp.Do(s.browser, chromedp.Navigate(link), chromedp.Navigate("about:blank")))
	return s
}

// link returns a fresh link that signs in.
func (s *site) link() string { return strings.TrimSpace(s.Run("web", "--no-open")) }

// script says how the model answers from now on.
func (s *site) script(answer func(enginetest.Request) enginetest.Reply) { s.answer.Store(&answer) }

// A tab belongs to one test, which fails if a script throws or the page breaks
// its Content-Security-Policy.
type tab struct {
	*site
	tb  testing.TB
	ctx context.Context
}

const reportFaults = `
addEventListener("error", e => reportFault("uncaught: " + e.message));
addEventListener("unhandledrejection", e => reportFault("rejected: " + (e.reason?.stack ?? e.reason)));
addEventListener("securitypolicyviolation", e => reportFault("blocked: " + e.violatedDirective + " " + e.blockedURI));`

// open shows a page, such as "wiki?slug=a", in a new tab.
func (s *site) open(tb testing.TB, address string) *tab {
	tb.Helper()
	var mu sync.Mutex
	var faults []string
	ctx, closeTab := chromedp.NewContext(s.browser, chromedp.WithListener(func(event any) {
		if called, ok := event.(*runtime.EventBindingCalled); ok {
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, called.Payload)
		}
	}))
	tb.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			tb.Error(fault)
		}
	})
	p := &tab{s, tb, ctx}
	p.must(chromedp.Do(ctx))
	call(p, runtime.AddBinding, runtime.AddBindingParams{Name: "reportFault"})
	call(p, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: reportFaults})
	p.visit(address)
	return p
}

func call[P, R any](p *tab, command cdp.Command[P, R], params P) R {
	p.tb.Helper()
	result, err := chromedp.Call(p.ctx, command, params)
	p.must(err)
	return result
}

func (p *tab) must(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	p.must(chromedp.Do(ctx, steps...))
}

func (p *tab) visit(address string) {
	p.tb.Helper()
	if !strings.HasPrefix(address, "http://") {
		address = p.base + address
	}
	p.do(chromedp.Navigate(address))
}

// eval returns the value of an expression, which may be a promise.
func eval[T any](p *tab, expression string) T {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}

// await returns once an expression is true, also if pages are loaded meanwhile.
func (p *tab) await(expression string) {
	p.tb.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			p.tb.Fatalf("waited in vain for %s (%v); the page says:\n%s", expression, err, eval[string](p, "document.body.innerText"))
		}
	}
}

// see waits until a visible element matches the selector and holds the text.
func (p *tab) see(selector, text string) {
	p.tb.Helper()
	p.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text))
}

// gone waits until no visible element matches the selector.
func (p *tab) gone(selector string) {
	p.tb.Helper()
	p.await(fmt.Sprintf(`![...document.querySelectorAll(%q)].some(e => e.checkVisibility())`, selector))
}

// click clicks the first visible match with the mouse. If the page moves between
// the aim and the click, that click is swallowed and another is made.
func (p *tab) click(selector string) {
	p.tb.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		p.see(selector, "")
		at := eval[[]float64](p, fmt.Sprintf(`(selector => {
			const target = [...document.querySelectorAll(selector)].find(e => e.checkVisibility());
			if (!target) return [];
			window.missed = true;
			removeEventListener("click", window.judge, true);
			addEventListener("click", window.judge = e => {
				missed = !e.target.closest(selector) && !e.target.closest("label")?.control?.matches(selector);
				if (missed) e.preventDefault(), e.stopImmediatePropagation();
			}, {capture: true, once: true});
			target.scrollIntoView({block: "nearest"});
			const box = target.getClientRects()[0];
			return [box.x + box.width / 2, box.y + box.height / 2] })(%q)`, selector))
		if len(at) == 0 {
			continue
		}
		p.do(chromedp.MouseClickXY(at[0], at[1]))
		// An error means that the click has led to another page.
		if missed, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("window.missed === true")); !missed {
			return
		}
	}
	p.tb.Fatalf("every click missed %s", selector)
}

// press types into whatever has the focus; package kb names the special keys.
func (p *tab) press(keys string) {
	p.tb.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// fill replaces the text of a field by typing.
func (p *tab) fill(selector, text string) {
	p.tb.Helper()
	p.click(selector)
	eval[bool](p, "document.activeElement.select(), true")
	p.press(text)
}

// look checks that the page fits a phone. If SOMORA_TEST_SHOTS names a folder,
// it saves pictures there: light, dark, and on the phone.
func (p *tab) look(name string) {
	p.tb.Helper()
	shoot := func(ending, scheme string) {
		if dir := os.Getenv("SOMORA_TEST_SHOTS"); dir != "" {
			call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			eval[bool](p, "new Promise(done => setTimeout(done, 200, true))") // for a canvas to be drawn again
			picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
			p.must(err)
			p.must(os.WriteFile(filepath.Join(dir, name+ending+".png"), picture, 0o600))
		}
	}
	p.do(chromedp.EmulateViewport(390, 800))
	if eval[bool](p, `[document.documentElement, document.querySelector("main")].some(e => e.scrollWidth > e.clientWidth)`) {
		p.tb.Errorf("%s is wider than a phone", name)
	}
	shoot("-phone", "light")
	p.do(chromedp.EmulateViewport(1280, 800))
	shoot("-dark", "dark")
	shoot("", "light")
}
