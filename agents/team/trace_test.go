package team

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/vault"
)

func TestATraceShowsWhoDidWhat(t *testing.T) {
	f := newFixture(t)
	f.on("start", ask("bo", "outer"), say("Done."))
	f.on("outer", sub("inner"), say("![](https://example.org/a.png)\n```dataviewjs\nx\n```\n@ann do it >>"))
	f.on("inner", costly(100, together(use("look"), use("look"), use("write"))), costly(200, say("x")))
	answer := f.run("start")
	trace, err := f.Trace(f.job("inner").ID)
	f.must(err)
	inner := trace.Root.Children[0].Children[0]
	if trace.Turns != 3 || trace.State != "done" || inner.In != 300 || len(inner.Calls) != 3 || inner.Began < trace.Began || inner.Ended > trace.Ended {
		t.Errorf("traced %+v, with %+v", trace, inner)
	}
	f.has(answer, "[["+strings.TrimSuffix(trace.Note, ".md")+"|trace]]")
	text, err := os.ReadFile(f.vault.Abs(trace.Note))
	f.must(err)
	f.has(string(text), "\t\t- **3. bo** · sub · completed · far/big", "300 tokens in", "Tools: look ×2, write", "Files: plan.md", "done · 3 turns · 5 of 50 steps")
	f.lacks(string(text), "![](https", "```dataviewjs", "somora: local")
	if zone := f.vault.Classify(trace.Note).Zone; zone != vault.Own {
		t.Errorf("a trace is in the zone %s, which is indexed", zone)
	}
}

func TestATurnThatWorksAloneIsTraced(t *testing.T) {
	f := newFixture(t)
	f.on("alone", costly(100, together(use("look"), use("write"))), costly(200, say("Done.")))
	f.lacks(f.run("alone"), "trace")
	f.stop()
	f.start()
	trace, err := f.Trace(f.job("alone").ID)
	f.must(err)
	f.has(trace.Summary(), "1 turn ·", "1 of 50 steps", "300 tokens in")
	if len(trace.Root.Calls) != 2 || trace.Root.Outcome != Completed || trace.Note != "" {
		t.Errorf("traced %+v, with %+v", trace, trace.Root)
	}
}

func TestOldTracesArePruned(t *testing.T) {
	f := newFixture(t)
	name := func(age time.Duration, rest string) string {
		return "agents/_traces/" + time.Now().Add(-age).Format(traceStamp) + rest
	}
	stays := map[string]bool{name(2*traceAge, "abcdef.md"): false, name(2*traceAge, "abcdef, the roof.md"): true, name(time.Hour, "abcdef.md"): true}
	for path := range stays {
		f.write(path, "x")
	}
	f.on("start", sub("job"), say("Done."))
	f.run("start")
	for path, want := range stays {
		if _, err := os.Stat(f.vault.Abs(path)); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheChartInPrompts(t *testing.T) {
	f := newFixture(t)
	f.run("no file")
	f.has(f.heard("no file").System(), "# Team", "- ann (you)", "- bo: The lane of bo", "Do small jobs yourself")

	f.write("agents/cy/AGENTS.md", "---\ndescription: SECRET\nsomora: local\n---\nYou are cy.")
	f.write("agents/team.yaml", "agents:\n  ann: {}\n  bo: {reports_to: ann, involve_for: roofs, active: false}")
	f.on("inactive", ask("bo", "job"), echo)
	f.has(f.run("inactive"), "marks bo as not active")
	f.lacks(f.heard("inactive").System(), "- bo", "SECRET")

	f.write("agents/team.yaml", "agents: {bo: {reports_to: nobody}}")
	f.stop()
	f.start()
	f.has(f.run("inactive"), "marks bo as not active")
	if _, err := f.Chart.Load(); err == nil {
		t.Error("an invalid chart has no problem")
	}
}
