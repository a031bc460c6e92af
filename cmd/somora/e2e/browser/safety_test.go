package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// elsewhere starts another origin, which counts its visits and the cookies that it is sent.
func elsewhere(t *testing.T) (address string, visits, cookies *atomic.Int32) {
	visits, cookies = new(atomic.Int32), new(atomic.Int32)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		cookies.Add(int32(len(r.Cookies())))
		fmt.Fprint(w, "<!doctype html><body>elsewhere")
	}))
	t.Cleanup(other.Close)
	return other.URL, visits, cookies
}

func testNotesStayText(t *testing.T, s *site) {
	other, visits, _ := elsewhere(t)
	const name = "x' onclick='alert(1)' &lt;b&gt;"
	const attack = `<img src=x onerror=alert(1)><script>alert(1)</script>`
	text := fmt.Sprintf("---\ntitle: %q\n---\nquagga `%[1]s`\n\n%[1]s\n\n[a](javascript:alert(1)) ![far](%s/a.png) [[%[1]s]]\n", attack, other)
	s.Write("somora/"+name+".md", text)
	s.Write(name+"2.md", text)
	s.Run("index")

	p := s.open(t, "search?q=quagga")
	check := func() {
		t.Helper()
		p.see("main", "<script>alert(1)</script>")
		if eval[bool](p, `!!document.querySelector('main :is(script, img, b, [onclick], [onerror], [href^="javascript"])')`) {
			t.Errorf("text became markup:\n%s", eval[string](p, `document.querySelector("main").innerHTML`))
		}
	}
	check()
	for _, kind := range []string{"wiki", "note"} {
		p.visit("search?q=quagga")
		p.click(`.hit[href^="` + kind + `"]`)
		p.see(".unloaded", "far")
		check()
	}
	if visits.Load() != 0 {
		t.Error("the remote picture was loaded")
	}
}

func testOtherOrigin(t *testing.T, s *site) {
	other, _, cookies := elsewhere(t)
	p := s.open(t, other)
	// Even a page that knows the secret path gets nothing.
	read := eval[string](p, fmt.Sprintf(`(async base => {
		await fetch(base + "api/agents", {method: "POST", mode: "no-cors", credentials: "include", body: '{"name": "intruder", "prompt": "x"}'}).catch(() => {});
		return fetch(base + "api/health", {credentials: "include"}).then(reply => reply.text(), () => "refused");
	})(%q)`, s.base))
	if read != "refused" || s.Read("agents/intruder/AGENTS.md") != "" || cookies.Load() != 0 {
		t.Errorf("another origin read %q, got %d cookies, and the agents are %s", read, cookies.Load(), s.Run("agent", "list"))
	}
	eval[bool](p, fmt.Sprintf("location.href = %q, true", s.base+"wiki"))
	p.see(".empty", "only its own pages")

	p.visit("status")
	if cookie := eval[string](p, "document.cookie"); cookie != "" {
		t.Errorf("a script can read the cookie %s", cookie)
	}
	origin, _, _ := strings.Cut(s.base, "/web/")
	p.visit(origin)
	p.see(".empty", "somora web")
}
