package agents

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
)

// parrot calls the tool that the request names after "call ", fails if it says
// so, and otherwise repeats any secret that it has seen.
func parrot(local bool) *enginetest.Server {
	return enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		_, order, _ := strings.Cut(req.Last().Content, "# The request\n\ncall ")
		switch name, path, _ := strings.Cut(order, " "); {
		case local && strings.HasSuffix(req.Last().Content, "while down"):
			return enginetest.Reply{Status: 503}
		case name == "analyze_file":
			return enginetest.Call(name, map[string]string{"path": path})
		case name != "":
			return enginetest.Call(name, "{}")
		case holdsSecret(req.Body):
			return say("It says SECRET.")
		}
		return say("Nothing.")
	})
}

func holdsSecret(text string) bool {
	return strings.Contains(text, "SECRET") || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(picture)))
}

// Each path is walked twice. With the note public, its text must reach a remote
// provider, which shows that the path is real; with it private, it must not.
func TestPrivateTextReachesNoRemoteProvider(t *testing.T) {
	type walk struct {
		*lab
		private bool
		folder  string
		hit     recall.Hit
	}
	ask := func(w walk, job inbox.Job) string {
		text, _ := w.team.Answer(w.Context(), job) // refusing is as good as quoting
		return text
	}
	learn := func(w walk) string {
		w.hits = []recall.Hit{w.hit}
		defer func() { w.hits = nil }()
		return w.answer(typed("news?"))
	}
	compact := func(w walk) {
		for range 5 {
			w.answer(typed("chat"))
		}
		_, _, err := w.team.Compact(w.Context(), "scout", "", "")
		w.must(err)
	}
	hideLater := func(w walk, then func()) {
		w.hit.Private, w.hit.Path = false, "Later.md"
		w.write("Later.md", "SECRET")
		learn(w)
		then()
		if w.private {
			w.write("Later.md", "SECRET #health")
		}
		w.settings("model: far")
	}
	const main = "agents/scout/sessions/main.jsonl"
	elsewhere := func(text string) inbox.Job {
		job := typed(text)
		job.Session = "other"
		return job
	}
	for name, path := range map[string]func(walk){
		"recall":                        func(w walk) { w.settings("model: far"); learn(w) },
		"tool":                          func(w walk) { w.settings("model: far"); ask(w, typed("call read")) },
		"tool of a CLI":                 func(w walk) { w.settings("model: cli"); ask(w, typed("call read")) },
		"attached note":                 func(w walk) { w.settings("model: far"); ask(w, inNote(w.hit.Path, "SECRET", "sum up")) },
		"attached file":                 func(w walk) { w.settings("model: far"); ask(w, w.attach(typed("read"), w.hit.Path)) },
		"attached image":                func(w walk) { w.settings("model: far-eyes"); ask(w, w.attach(typed("look"), w.folder+"/a.png")) },
		"fallback":                      func(w walk) { w.settings("fallback: far"); w.hits = []recall.Hit{w.hit}; ask(w, typed("while down")) },
		"fallback's tool":               func(w walk) { w.settings("fallback: far"); ask(w, typed("call read while down")) },
		"CLI fallback tool":             func(w walk) { w.settings("fallback: cli"); ask(w, typed("call read while down")) },
		"history":                       func(w walk) { learn(w); w.settings("model: far"); ask(w, typed("and?")) },
		"history of a tool":             func(w walk) { ask(w, typed("call read")); w.settings("model: far"); ask(w, typed("and?")) },
		"summary":                       func(w walk) { learn(w); compact(w); w.settings("model: far"); ask(w, typed("and?")) },
		"model switch":                  func(w walk) { learn(w); w.must(w.team.SetModel("scout", "", "far")); ask(w, typed("and?")) },
		"made private since":            func(w walk) { hideLater(w, func() {}); ask(w, typed("and?")) },
		"summarised, then made private": func(w walk) { hideLater(w, func() { compact(w) }); ask(w, typed("and?")) },
		"another session's answer": func(w walk) {
			hideLater(w, func() {})
			w.hits = []recall.Hit{{Source: recall.SourceSession, Path: main, Text: "It says SECRET."}}
			ask(w, elsewhere("and?"))
		},
		"another session's answer by a tool": func(w walk) { hideLater(w, func() {}); ask(w, elsewhere("call search")) },
		"model of one turn": func(w walk) {
			learn(w)
			job := typed("and?")
			job.Provider = "far"
			ask(w, job)
		},
		"earlier answer": func(w walk) {
			answer := learn(w)
			w.settings("model: far")
			job := inNote("Open.md", "> [!somora] scout\n> "+strings.ReplaceAll(answer, "\n", "\n> ")+"\n", "sum up")
			job.Session = "note"
			ask(w, job)
		},
		"summariser": func(w walk) {
			w.options.Turns.Compaction.Model = "far"
			w.restart()
			learn(w)
			compact(w)
		},
		"vision for a tool": func(w walk) {
			w.options.Turns.Vision.Model = "far-eyes"
			w.restart()
			ask(w, typed("call analyze_file "+w.folder+"/a.png"))
		},
		"vision for an attachment": func(w walk) {
			w.options.Turns.Vision.Model = "far-eyes"
			w.restart()
			ask(w, w.attach(typed("look"), w.folder+"/a.png"))
		},
		"another turn's message": func(w walk) {
			w.settings("model: far")
			job := typed("SECRET")
			job.Private = w.private
			ask(w, job)
		},
		"steering": func(w walk) {
			w.settings("model: far")
			w.options.Extensions = []Extension{{Step: func(context.Context, *Scene) error {
				w.team.Steer(Steering{Job: inbox.Job{ID: "steer", Agent: "scout", Text: "SECRET", Private: w.private}, From: "writer"})
				return nil
			}}}
			w.restart()
			ask(w, typed("call session_list"))
		},
		"export": func(w walk) {
			learn(w)
			_, s, err := w.team.OpenSession("scout", "")
			w.must(err)
			var text strings.Builder
			w.must(s.Markdown(&text))
			w.write("Export.md", text.String())
			w.settings("model: far")
			ask(w, w.attach(elsewhere("read"), "Export.md"))
		},
	} {
		for folder, private := range map[string]bool{"Private": true, "Open": false} {
			t.Run(name+"/"+folder, func(t *testing.T) {
				t.Parallel()
				hit := recall.Hit{Source: "vault", Ref: "vault/Diary", Path: folder + "/Diary.md", Text: "The SECRET is out.", Private: private}
				l := newLab(t, parrot(true), parrot(false),
					gives("read", tool.Result{Text: hit.Text, Private: private, Sources: []string{hit.Path}}),
					gives("search", tool.Result{Text: "It says SECRET.", Sources: []string{main}}))
				l.addCLI(parrot(false))
				l.hits = nil
				l.write(hit.Path, hit.Text)
				l.write(folder+"/a.png", picture)
				path(walk{l, private, folder, hit})
				if sent := bodies(l.far) + bodies(l.cli); holdsSecret(sent) == private {
					t.Errorf("the remote providers got:\n%s", sent)
				}
			})
		}
	}
}

func TestRecallIsToldWhatItIsAsked(t *testing.T) {
	f := newFixture(t)
	f.model(true)
	f.answer(inbox.Job{Agent: "recall", Text: `"boiler"`})
	f.answer(typed("boiler?"))
	f.answer(inNote("Private/Diary.md", "SECRET", "boiler?"))
	if q := f.queries; !q[0].Search || q[0].Private || q[1].Search || q[1].Private || !q[2].Private {
		t.Errorf("got %+v", q)
	}
}
