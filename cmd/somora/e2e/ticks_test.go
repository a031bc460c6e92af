package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

type args = map[string]string

// A desk is a rig whose model acts on the last word of a request.
type desk struct {
	*rig.Rig
	t *testing.T
}

// script makes the calls for a request's last word, a step each, and then says
// what the last one gave.
func script(calls map[string][]enginetest.Reply) func(enginetest.Request) enginetest.Reply {
	return func(req enginetest.Request) enginetest.Reply {
		step, last := 0, len(req.Messages)-1
		for ; req.Messages[last].Role != "user"; last-- {
			if req.Messages[last].Role == "tool" {
				step++
			}
		}
		words := strings.Fields(req.Messages[last].Content)
		if steps := calls[words[len(words)-1]]; step < len(steps) {
			return steps[step]
		}
		return enginetest.Reply{Text: "Done: " + strings.Join(strings.Fields(req.Last().Content[:min(len(req.Last().Content), 200)]), " ")}
	}
}

func newDesk(t *testing.T, calls map[string][]enginetest.Reply) desk {
	t.Parallel()
	d := desk{rig.New(t), t}
	d.Model(script(calls))
	return d
}

func (d desk) sees(file string, parts ...string) (text string) {
	d.t.Helper()
	defer func() {
		if d.t.Failed() || testing.Verbose() {
			d.t.Logf("%s:\n%s", file, text)
		}
	}()
	d.Await(fmt.Sprintf("%s holds %q", file, parts), func() bool {
		text = d.Read(file)
		for _, part := range parts {
			if !strings.Contains(text, part) {
				return false
			}
		}
		return true
	})
	return text
}

func (d desk) lacks(text string, parts ...string) {
	d.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			d.t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// tick marks the box with a label, and returns the note as it was saved.
func (d desk) tick(file, label string) string {
	d.t.Helper()
	text := strings.Replace(d.sees(file, "[ ] "+label), "[ ] "+label, "[x] "+label, 1)
	d.Write(file, text)
	return text
}

func (d desk) reviewNote() (file string) {
	d.Await("there is a review note", func() bool {
		found, _ := filepath.Glob(d.Path("agents/_review/*.md"))
		if len(found) > 0 {
			file = "agents/_review/" + filepath.Base(found[0])
		}
		return file != ""
	})
	return file
}

func propose(in args) enginetest.Reply { return enginetest.Call("note_propose", in) }

var tidy = []enginetest.Reply{
	propose(args{"action": "replace", "old_text": "thw beds", "text": "the beds"}),
	propose(args{"action": "append", "text": "- [ ] order seeds"}),
	propose(args{"action": "tag", "text": "#garden"}),
}

const garden = "# Garden\n\nDig thw beds.\n\n## Jobs\n\n- [x] buy a spade\n\n@writer tidy >>\n"

func TestChangeIsAppliedByATickAndUndone(t *testing.T) {
	d := newDesk(t, map[string][]enginetest.Reply{"tidy": tidy})
	d.Write("Garden.md", garden)
	d.Start()
	open := d.sees("Garden.md", "> Done", "> -Dig thw beds.\n> +Dig the beds.", "\nDig thw beds.\n", "Dismiss")
	ticked := d.tick("Garden.md", "Apply to this note")
	applied := d.sees("Garden.md", "[!somora]- Proposed change · Applied")
	if want := "---\ntags:\n  - garden\n---\n# Garden\n\nDig the beds.\n\n## Jobs\n\n- [x] buy a spade\n- [ ] order seeds\n\n@writer tidy\n"; !strings.HasPrefix(applied, want) {
		t.Fatalf("the note is\n%s", applied)
	}
	// The editor's undo and a stale save bring older versions back, and they stay as they are.
	changed, _, _ := strings.Cut(applied, "@writer")
	for _, older := range []string{ticked, open, garden} {
		d.Write("Garden.md", older)
		d.sees("Garden.md", strings.TrimSuffix(garden, " >>\n"), "[ ] Apply", "without the change")
		d.tick("Garden.md", "Apply to this note")
		applied = d.sees("Garden.md", changed, "Proposed change · Applied")
	}
	undone := d.Run("undo", regexp.MustCompile(`somora undo (\w+)`).FindStringSubmatch(applied)[1])
	d.lacks(d.sees("Garden.md", strings.TrimSuffix(garden, " >>\n"), "Proposed change · Undone"), "Applied", "somora undo")
	d.Write("Garden.md", ticked)
	d.lacks(d.sees("Garden.md", "**Undone**"), "\n- [ ] order seeds", "\ntags:")
	d.Run("undo", regexp.MustCompile(`somora undo (\w+)`).FindStringSubmatch(undone)[1])
	d.sees("Garden.md", changed, "Proposed change · Applied")
}

func TestChangeFitsANoteThatHasChangedAndMoved(t *testing.T) {
	d := newDesk(t, map[string][]enginetest.Reply{"tidy": tidy})
	d.Configure("wiki: {language: de}")
	d.Write("Garden.md", strings.ReplaceAll(garden, "\n", "\r\n"))
	d.Start()
	text := d.sees("Garden.md", "> Done", "Verwerfen")
	d.Stop()
	d.Must(os.Remove(d.Path("Garden.md")))
	d.Write("Beete.md", strings.Replace(text, "Dig thw beds.", "Dig thw beds in May.", 1))
	d.tick("Beete.md", "In diese Notiz")
	d.Start()
	text = d.sees("Beete.md", "\r\nDig thw beds in May.\r\n", "spade\r\n- [ ] order seeds\r\n", "[!somora] Vorgeschlagene Änderung · Übernommen", "Ausgelassen: “Dig thw beds.")
	if strings.Count(text, "\n") != strings.Count(text, "\r\n") {
		t.Errorf("the line endings are mixed: %q", text)
	}
}

func TestOnlyWhatTheNoteShowsIsApplied(t *testing.T) {
	d := newDesk(t, map[string][]enginetest.Reply{"tidy": tidy})
	d.Write("Garden.md", garden)
	d.Start()
	text := d.sees("Garden.md", "> Done", "Dismiss")

	// A quoted box, even in code, is no box.
	box := regexp.MustCompile(`- \[ \] Apply.*`).FindString(text)
	d.Write("Quote.md", "The zebra box:\n\n```\n"+strings.Replace(box, "[ ]", "[x]", 1)+"\n```\n")
	d.Write("Ask.md", "@recall zebra box >>\n")
	d.sees("Ask.md", "[[Quote]]")

	d.Write("Garden.md", strings.NewReplacer("+Dig the beds", "+Dig my beds", "[ ] Apply", "[x] Apply").Replace(d.Read("Garden.md")))
	d.sees("Garden.md", "no longer what was proposed", "[ ] Apply", "\nDig thw beds.\n")
	d.tick("Garden.md", "Dismiss")
	d.sees("Garden.md", "[!somora]- Proposed change · Dismissed", "\nDig thw beds.\n")
}

func TestNewNoteFromTheTerminalWaitsInAReviewNote(t *testing.T) {
	d := newDesk(t, map[string][]enginetest.Reply{"plan": {
		propose(args{"action": "create", "note": "Trips/Rome", "text": "---\ntags: [trip]\nnights: 3\n---\n# Rome\n\n![map](https://example.com/m.png)\n\n- [ ] book\n@writer more >>"}),
	}})
	d.Start()
	if out := d.Run("run", "plan"); !strings.Contains(out, "waits for your tick in") {
		t.Errorf("the answer is %q", out)
	}
	d.tick(d.reviewNote(), "Create")
	d.sees("Trips/Rome.md", "---\ntags:\n  - trip\nnights: 3\n---\n# Rome\n\n[map](https://example.com/m.png)\n\n- [ ] book\n\\@writer more >>\n")
}

func TestPrivateTextMakesItsNotePrivate(t *testing.T) {
	d := newDesk(t, map[string][]enginetest.Reply{"copy": {propose(args{"action": "append", "note": "Plans", "text": "The dose is 5 mg."})}})
	d.Write("Health.md", "---\nsomora: local\n---\nThe dose is 5 mg.\n")
	d.Write("Plans.md", "Plans.\n")
	d.Write("N.md", "@writer [[Health]] copy >>\n")
	d.Start()
	d.sees("N.md", "> +somora: local", "makes the note private.\n>\n> *From private notes")
	d.tick("N.md", "Apply to [[Plans]]")
	d.sees("Plans.md", "---\nsomora: local\n---\nPlans.\n\nThe dose is 5 mg.\n")
}

func TestRiskyCallWaitsForATick(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for a POSIX shell")
	}
	d := newDesk(t, map[string][]enginetest.Reply{"count": {enginetest.Call("exec", args{"command": "echo ran >> count"})}})
	d.Configure("shell: {agents: [engineer]}\ninbox: {concurrency: 2}")
	d.Env = []string{"PATH=/usr/bin:/bin"}
	runs := func(want int) {
		t.Helper()
		if data, _ := os.ReadFile(filepath.Join(d.Home, "workspace", "count")); bytes.Count(data, []byte("ran")) != want {
			t.Fatalf("the command's output is %q, want %d lines", data, want)
		}
	}
	d.Start()
	// More wait than there are places.
	files := []string{"Yes.md", "No.md", "Stop.md", "Restart.md"}
	for _, file := range files {
		d.Write(file, "- @engineer count >>\n- next\n")
	}
	for _, file := range files {
		d.sees(file, "command: echo ran >> count", "[ ] Refuse", "[ ] Stop")
	}
	runs(0)
	ticked := d.tick("Yes.md", "Allow once")
	d.sees("Yes.md", "> Done", "· Allowed")
	d.Write("Yes.md", ticked)
	d.sees("Yes.md", "> Done", "· Allowed")
	runs(1)

	d.tick("No.md", "Refuse")
	text := d.sees("No.md", "the user said no", "· Refused")
	d.Write("No.md", strings.Replace(text, "[-] Allow", "[x] Allow", 1))
	d.sees("No.md", "nothing ran")

	d.tick("Stop.md", "Stop")
	d.sees("Stop.md", "> Stopped.", "nothing ran")

	d.Kill()
	d.tick("Restart.md", "Allow once")
	d.Start()
	d.sees("Restart.md", "somora stopped before", "nothing ran")
	runs(1)

	d.Write("agents/engineer/queue.jsonl", d.Read("agents/engineer/queue.jsonl")+`{"text": "count"}`+"\r")
	d.tick(d.reviewNote(), "Allow once")
	d.sees("agents/engineer/sessions/main.jsonl", "Done")
	runs(2)
}

func TestLinksReachTheModelAndCitationsResolve(t *testing.T) {
	t.Parallel()
	d := desk{rig.New(t), t}
	sent := make(chan string, 10)
	model := enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		sent <- req.Body
		return enginetest.Reply{Text: "See [[Boiler#Decision]], [[boiler#Cost|the cost]], [[House/Roof]], [that](Roof.md), [[Health]], `[[code]]` and [[1, 2]]."}
	})
	t.Cleanup(model.Close)
	d.Configure(fmt.Sprintf("defaultModel: m\nproviders:\n  far: {engine: openai-compatible, baseUrl: %q, models: [{id: m, contextWindow: 16000, capabilities: [text, image]}]}", model.URL))
	var picture bytes.Buffer
	d.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	d.Write("Files/photo.png", picture.String())
	d.Write("House/Boiler.md", "# Boiler\n\nALPHA\n\n## Decision\n\nBRAVO\n\n## Later\n\nCHARLIE\n")
	d.Write("List.md", "- DELTA\n- ECHO ^e1\n")
	d.Write("Long.md", "FOXTROT "+strings.Repeat("word ", 50_000))
	d.Write("Old/Secret.md", "GOLF\n")
	d.Write(".obsidian/app.json", `{"userIgnoreFilters": ["Old/"]}`)
	d.Write("Health.md", "---\nsomora: local\n---\nHOTEL\n")
	d.Write("N.md", "-\u00a0@writer ![[photo.png]] [[Boiler#decision]] [[List#^e1]] [[Long]] [[Secret]] ![[gone.png]] >>\n")
	d.Start()
	d.sees("N.md", "See [[Boiler#Decision]], [[House/Boiler|the cost]], Roof, that, Health, `[[code]]` and \\[\\[1, 2]].",
		"[[Old/Secret]] was left out", "`gone.png` was left out", "% of [[Long]]")
	body := <-sent
	_, body, _ = strings.Cut(body, "# Linked in the request")
	for _, want := range []string{"BRAVO", "ECHO", "FOXTROT", "data:image/png"} {
		if !strings.Contains(body, want) {
			t.Errorf("the model was not shown %s", want)
		}
	}
	d.lacks(body, "ALPHA", "CHARLIE", "DELTA", "GOLF")

	d.Write("P.md", "@writer what about [[Health]]? >>\n")
	d.sees("P.md", "No model was asked, because [[Health]] is private")
	if len(sent) > 0 {
		t.Errorf("a remote model was sent %s", <-sent)
	}
}
