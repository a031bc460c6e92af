package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// markup would leave an element of the class "ran" if it were ever taken for HTML.
const markup = `"><img class=ran src=x onerror=reportFault(1)>`

// TestChat has a service of its own, because it changes the config and kills the process.
func TestChat(t *testing.T) {
	s := startSite(t, func(r *rig.Rig) {
		r.Write("House/Boiler.md", "# Boiler\n\n## Decision\n\nReplace the boiler before winter. The quote was 4,200 €.\n")
		r.Write("agents/keeper/AGENTS.md", "---\ndescription: Looks after the house\nicon: 🏡\ncolor: \"#2f9c8f\"\nrole: Housekeeper\n---\n\nKeep the house in order.\n")
		r.Write("agents/keeper/agent.yaml", "model: down\nfallback: [small]\n")
		r.Write("agents/mason/AGENTS.md", "---\nrole: Builder\nkind: builder\n---\nBuild.\n")
		r.Write("agents/_skills/minutes/SKILL.md", "---\nname: minutes\ndescription: Writes up a meeting\n---\nBe brief.\n")
		down := enginetest.Func(func(enginetest.Request) enginetest.Reply {
			return enginetest.Reply{Status: http.StatusUnauthorized, Body: `{"error": {"message": "no such key"}}`}
		})
		t.Cleanup(down.Close)
		r.Configure(fmt.Sprintf("  far: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: down, contextWindow: 200000}]}", down.URL))
		r.Configure("shell: {agents: [engineer]}")
		r.Env = []string{"PATH=/usr/bin:/bin"} // for its shell
	})
	for _, part := range []struct {
		name string
		test func(*testing.T, *site)
	}{
		{"turn", testTurn},
		{"text", testChatTextStaysText},
		{"queue", testQueue},
		{"permission", testPermission},
		{"sent", testSentIsNoDraft},
		{"heard", testHeardLive},
		{"long", testLongSession},
		{"builder", testBuilder},
		{"editors", testEditors},
		{"switches", testSwitches},
		{"restart", testRestart},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, s) })
	}
}

// replies has the model give these in order, and the last one from then on.
func (s *site) replies(all ...enginetest.Reply) {
	var n atomic.Int32
	s.script(func(enginetest.Request) enginetest.Reply { return all[min(int(n.Add(1)), len(all))-1] })
}

func (p *tab) say(text string) {
	p.tb.Helper()
	p.gone("#loading")
	p.await(`document.querySelector("#message").value === ""`)
	p.click("#message")
	eval[bool](p, fmt.Sprintf(`document.execCommand("insertText", false, %q)`, text))
	p.await(`!document.querySelector("#send").disabled`)
	p.press(kb.Enter)
}

func (p *tab) reload() {
	p.tb.Helper()
	p.do(chromedp.Reload())
	p.gone("#loading")
}

func (p *tab) count(selector string, n int) {
	p.tb.Helper()
	p.await(fmt.Sprintf(`document.querySelectorAll(%q).length === %d`, selector, n))
}

func (p *tab) attach(name, text string) {
	p.tb.Helper()
	p.gone("#loading")
	eval[bool](p, fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%q], %q));
		document.querySelector("#message").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true})) }`, text, name))
	p.see("#attached button", name)
}

// fetched returns what a link leads to.
func (p *tab) fetched(selector string) string {
	return eval[string](p, fmt.Sprintf(`fetch(document.querySelector(%q).href).then(reply => reply.text())`, selector))
}

func (s *site) workspace(name string) string {
	return filepath.ToSlash(filepath.Join(s.Home, "workspace", name))
}

func testTurn(t *testing.T, s *site) {
	write := enginetest.Call("file_write", map[string]string{"path": "boiler.md", "content": "# Before winter\n\n- Call the plumber\n"})
	write.Reasoning = "The note has the decision."
	s.replies(write, enginetest.Reply{
		Text:  fmt.Sprintf("You decided to **replace it before winter**, for 4,200 €. [[House/Boiler#Decision]]\n\nI put the next steps in [a checklist](%s).", s.workspace("boiler.md")),
		Usage: engine.Usage{In: 1840, Out: 62},
	})
	p := s.open(t, "chat?agent=keeper")
	p.see("#roster .current", "Housekeeper")
	p.see(`#blank .avatar:has([fill="#2f9c8f"])`, "🏡")
	p.look("chat-empty")
	p.click("#new")
	p.fill("#slug", "the boiler"+kb.Enter)
	p.see("h1", "the-boiler")
	p.say("What did we decide about the boiler?")
	for range 2 { // as it happens, and as it was recorded
		p.see(".trace", "Trace")
		p.see(".said strong", "replace it before winter")
		p.see(".fallback", "⇄ near/small")
		p.click(".thinking summary")
		p.see(".thinking .folded", "The note has the decision.")
		p.click(".recalled summary")
		p.see(".recalled .passage", "The quote was 4,200")
		p.see(".recalled a", "Boiler")
		p.click(".call summary")
		p.see(".call pre", "boiler.md")
		p.count(".said", 1)
		p.reload()
	}
	p.see(".said", "checklist")
	p.click(".recalled summary")
	p.look("chat")
	p.click(`.said a[href^="api/"]`)
	p.see("#viewer li", "Call the plumber")
	p.look("chat-file")
	if exported := p.fetched("#export-markdown"); !strings.Contains(exported, "What did we decide") {
		t.Errorf("the export is %q", exported)
	}
	p.press(kb.Escape)
	p.click(".trace")
	p.await(`location.pathname.endsWith("/traces")`)
	p.see("main h1", "What did we decide")
	p.see(".span:has(.call)", "file_write")
	if printed := s.Run("trace", eval[string](p, `new URLSearchParams(location.search).get("id")`)); !strings.Contains(printed, "file_write") || strings.Contains(printed, " 0 tokens") {
		t.Errorf("the command's trace is %q", printed)
	}
}

func testChatTextStaysText(t *testing.T, s *site) {
	var loads atomic.Int32
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loads.Add(1) }))
	defer remote.Close()
	key, err := os.ReadFile(filepath.Join(s.Home, "server.key"))
	s.Must(err)
	secret, file := strings.TrimSpace(string(key)), "<img class=ran src=x>.html"
	s.Must(os.MkdirAll(s.workspace(""), 0o750))
	s.Must(os.WriteFile(s.workspace(file), []byte(markup+secret), 0o600))
	s.Must(os.WriteFile(s.workspace(".env"), []byte("WORD=hidden"), 0o600))
	s.Must(os.Symlink(filepath.Join(s.Home, "config.yaml"), s.workspace("link.txt")))
	agent := "<i class=ran>"
	s.Write("agents/"+agent+"/AGENTS.md", fmt.Sprintf("---\nicon: %[1]q\ncolor: %[1]q\nrole: %[1]q\ndescription: %[1]q\n---\n</textarea></pre>%[1]s", markup))
	s.Run("index")
	s.replies(enginetest.Call("file_read", map[string]string{"path": file}), enginetest.Reply{Text: fmt.Sprintf(
		"%s ![far](%s/a.png) <img src=%[2]q> [run](javascript:reportFault(2))\n\n- [file](%s)\n- [key](%s)\n- [env](%s)\n- [link](%s)", markup, remote.URL,
		(&url.URL{Path: s.workspace(file)}).EscapedPath(), filepath.Join(s.Home, "server.key"), s.workspace(".env"), s.workspace("link.txt"))})

	p := s.open(t, "chat?agent="+url.QueryEscape(agent))
	p.see("h1", agent)
	p.attach(file+".txt", "Words.")
	p.say(markup)
	for range 2 {
		p.see(".said", markup)
		p.see(".said .unloaded", "far")
		p.see(".asked", file)
		p.click(".call summary")
		p.see(".call pre", markup)
		p.count(`.ran, .said img, a[href^="javascript"]`, 0)
		p.see(".trace", "")
		p.reload()
	}
	p.click(".said li a")
	p.see("#viewer pre", markup)
	p.see("#viewer h2", file)
	p.count(".ran", 0)
	if shown := eval[string](p, "document.body.textContent") + p.fetched("#viewer-save"); strings.Contains(shown, secret) {
		t.Error("the viewer gives a key away")
	}
	for n := 2; n <= 4; n++ {
		p.press(kb.Escape)
		p.click(fmt.Sprintf(".said li:nth-child(%d) a", n))
		p.see("#viewer .bad", "may read is shown")
		if raw := p.fetched("#viewer-save"); !strings.HasPrefix(raw, `{"error"`) {
			t.Errorf("link %d serves %q", n, raw)
		}
	}
	for _, address := range []string{"agents", "agents?agent=" + url.QueryEscape(agent)} {
		p.visit(address)
		p.see("main", markup)
		p.count(".ran", 0)
	}
	if loads.Load() > 0 {
		t.Error("a remote image was loaded")
	}
	s.Must(os.RemoveAll(s.Path("agents/" + agent)))
	s.Run("index")
}

func testQueue(t *testing.T, s *site) {
	s.replies(enginetest.Reply{Text: "Once upon a time", Stall: true}, enginetest.Reply{Text: "The end."})
	p := s.open(t, "chat?agent=writer")
	p.say("Tell a story")
	p.see(".said", "Once upon a time")
	p.say("Never mind this")
	p.say("Then end it")
	p.count("#queue li", 2)
	p.look("chat-queue")
	p.await(`document.querySelector("#message").value === ""`)
	p.fill("#message", "half")
	p.reload()
	p.see(".said", "Once upon a time")
	p.await(`document.querySelector("#message").value === "half"`)
	p.click("#queue button")
	p.count("#queue li", 1)
	p.click("#stop")
	p.see(".turn:first-child", "stopped")
	p.see(".turn:last-child", "The end.")
	p.count(".asked", 2)
	p.gone("#stop, #queue li")
}

func testPermission(t *testing.T, s *site) {
	write := func(file string) enginetest.Reply {
		return enginetest.Call("exec", map[string]string{"command": "echo done > " + file})
	}
	s.replies(write("denied.txt"), write("allowed.txt"), enginetest.Reply{Text: "It is written."})
	p := s.open(t, "chat?agent=engineer")
	p.say("Leave a mark")
	p.see(".question", "denied.txt")
	p.reload()
	p.see(".question", "denied.txt")
	p.click("#steer")
	p.say("Take another name")
	p.see("#queue", "steering")
	p.look("chat-permission")
	p.click(".deny")
	p.see(".question", "allowed.txt")
	p.see(".asked", "Steered")
	p.click(".allow")
	p.see(".said", "It is written.")
	p.count(".turn", 1)
	p.count(".call", 2)
	p.gone(".question, #queue li")
	for file, want := range map[string]bool{"denied.txt": false, "allowed.txt": true} {
		if _, err := os.Stat(s.workspace(file)); (err == nil) != want {
			t.Errorf("%s: %v", file, err)
		}
	}

	s.replies(enginetest.Call("spawn_subagent", map[string]any{"task": "Count the files", "wait": true}), enginetest.Reply{Text: "Counting", Stall: true}, enginetest.Reply{Text: "Given up."})
	p.say("Get help")
	p.see("#roster .chip", "sub-agent")
	p.see("#queue a", "Count the files")
	p.click("#queue button")
	p.see(".said", "Given up.")
}

func testLongSession(t *testing.T, s *site) {
	var rows strings.Builder
	for i := 1; i <= 5000; i++ {
		fmt.Fprintf(&rows, `{"kind":"user_message","ts":%d,"text":"Question %d"}`+"\n"+`{"kind":"assistant_message","ts":%d,"text":"Answer %[2]d"}`+"\n", 2*i, i, 2*i+1)
	}
	s.Write("agents/operator/sessions/main.jsonl", rows.String())
	p := s.open(t, "chat?agent=operator")
	p.see(".turn:last-child", "Answer 5000")
	p.count(".turn", 60)
	p.await(`document.querySelector(".turn:last-child").getBoundingClientRect().bottom < innerHeight`)
	p.click("#earlier")
	p.count(".turn", 120)
	p.see(".turn:first-child", "Answer 4881")
	p.await(`Math.abs(document.querySelector(".turn:nth-child(61)").getBoundingClientRect().top - 200) < 200`) // the reader keeps their place
}

func testBuilder(t *testing.T, s *site) {
	s.Must(os.MkdirAll(s.workspace("shop"), 0o750))
	s.replies(
		enginetest.Call("ask_user", map[string]any{"question": "Where should prices be rounded?", "options": []string{"Per line", "On the total"}}),
		enginetest.Call("plan_write", map[string]string{"content": "# Plan\n\n1. Round the total once.\n"}),
		enginetest.Reply{Text: "The plan is ready."},
		enginetest.Call("todo_write", `{"todos": [{"content": "Reproduce the fault", "status": "completed"},
			{"content": "Round the total once", "status": "in_progress"}, {"content": "Run the tests", "status": "pending"}]}`),
		enginetest.Reply{Text: "Changing the total now.", Stall: true})
	p := s.open(t, "chat?agent=mason")
	p.see("#phase", "Planning")
	p.click("#project")
	eval[bool](p, fmt.Sprintf(`document.activeElement.select(), document.execCommand("insertText", false, %q)`, s.workspace("shop")))
	p.press(kb.Enter)
	p.await(`document.querySelector("#project").title.endsWith("shop")`)
	p.say("The checkout is a cent off.")
	p.see("#choice", "Where should prices be rounded?")
	p.look("chat-choice")
	p.click("#choice button:last-child")
	p.see(".said", "The plan is ready.")
	p.click("#plan")
	p.see("#viewer li", "Round the total once.")
	p.press(kb.Escape)
	p.click(`[value="unattended"]`)
	p.await(`!document.querySelector("#go").disabled`)
	p.click("#go")
	for range 2 {
		p.see("#phase", "Building")
		p.see("#progress", "1 of 3")
		p.see("#elapsed", " s")
		p.see(".said", "Changing the total now.")
		p.count(`[value="unattended"]:checked`, 1)
		p.reload()
	}
	p.see("#progress", "1 of 3")
	p.look("chat-builder")
	p.click("#stop")
	p.gone("#clock")
}

func testRestart(t *testing.T, s *site) {
	s.replies(enginetest.Reply{Text: "Half an answer", Stall: true}, enginetest.Reply{Text: "Back again."})
	p := s.open(t, "chat?agent=researcher")
	p.say("First")
	p.see(".said", "Half an answer")
	p.say("Second")
	p.count("#queue li", 1)
	s.Kill()
	p.say("Third")
	p.see(".toast", "does not answer")

	// The service comes back on the port that it had, as it does with a usual config.
	address, err := url.Parse(s.base)
	s.Must(err)
	path := filepath.Join(s.Home, "config.yaml")
	config, err := os.ReadFile(path)
	s.Must(err)
	s.Must(os.WriteFile(path, []byte(strings.Replace(string(config), "port: 0", "port: "+address.Port(), 1)), 0o600))
	s.Start()
	p.see(".turn:first-child .bad", "")
	p.see(".turn:nth-child(2)", "Back again.")
	p.click("#send")
	p.see(".turn:nth-child(3) .asked", "Third")
	p.see(".turn:nth-child(3) .trace", "")
	p.count(".turn", 3)
	p.gone("#stop, #queue li")

	// A turn that was cut off is shown as that, also before anything has closed it.
	s.Write("agents/explorer/sessions/main.jsonl", `{"kind":"user_message","ts":1,"text":"Where?"}`+"\n"+`{"kind":"turn_start","ts":2,"turnId":"cut"}`+"\n")
	p.visit("chat?agent=explorer")
	p.see(".turn .bad", "stopped before this turn was finished")
	p.gone("#stop")
}
