package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

const statusNote = "agents/Status.md"

// A pair is two machines with one synced vault. Each job holds a word such as
// ASK-one, which the models count.
type pair struct {
	t         *testing.T
	near, far *rig.Rig
	runs      rig.Tally // by word, and by machine and word
}

func newPair(t *testing.T) *pair {
	p := &pair{t: t, near: rig.New(t), far: rig.New(t)}
	word := regexp.MustCompile(`ASK-\w+`)
	for name, r := range map[string]*rig.Rig{"near": p.near, "far": p.far} {
		r.Model(func(req enginetest.Request) enginetest.Reply {
			if req.Last().Role == "tool" {
				return enginetest.Reply{Text: "Proposed."}
			}
			all := word.FindAllString(req.Last().Content, -1) // recalled text comes first
			asked := all[len(all)-1]
			p.runs.Add(asked)
			p.runs.Add(name + " " + asked)
			if asked == "ASK-remember" { // what a dropped file asks to remember waits for a tick
				return enginetest.Call("memory_write", map[string]string{"slug": "boiler", "content": "The boiler is from 2009."})
			}
			return enginetest.Reply{Text: "Answered on " + name + "."}
		})
	}
	return p
}

// versions returns all that the files of a glob hold.
func versions(r *rig.Rig, glob string) (text string) {
	files, _ := filepath.Glob(r.Path(glob))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		text += string(data)
	}
	return text
}

func awaitText(r *rig.Rig, glob, text string) {
	r.Await(glob+" holds "+text, func() bool { return strings.Contains(versions(r, glob), text) })
}

func (p *pair) ranOnce(machine string, words ...string) {
	p.t.Helper()
	for _, word := range words {
		if p.runs.Of(word) != 1 || p.runs.Of(machine+" "+word) != 1 {
			p.t.Errorf("%s ran %d times, %d of them on %s; want once, there", word, p.runs.Of(word), p.runs.Of(machine+" "+word), machine)
		}
	}
}

func onePagePDF(text string) string {
	content := "BT /F1 12 Tf 72 700 Td (" + text + ") Tj ET"
	file, table := "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
	for i, object := range []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	} {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", file, table, len(file))
}

func idle(r *rig.Rig) bool { return strings.Contains(r.Run("status", "--json"), `"idle"`) }

func TestWorkFromTheFarSideRunsOnce(t *testing.T) {
	t.Parallel()
	for name, ignore := range map[string]string{"all files": "", "notes only": notesOnly} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t)
			near, far := p.near, p.far
			link := newLink(t, near, far, ignore)
			near.Start()
			awaitText(near, statusNote, "paused: false")
			link.start()
			awaitText(far, "agents/Host.md", "claim:")

			// With somora on one side.
			far.Write("One.md", "Mine, before.\n\n@writer ASK-one >>\n\nMine, after.\n")
			far.Write("Undo.md", "@writer ASK-undo >>\n")
			far.Write("agents/writer/inbox/drop.md", "ASK-drop\n")
			far.Write("agents/writer/inbox/quote.pdf", onePagePDF("ASK-pdf"))
			far.Write("agents/researcher/inbox/fact.md", "ASK-remember\n")
			awaitText(far, "One.md", "Mine, before.\n\n@writer ASK-one\n> [!somora] writer\n> Answered on near.\n\nMine, after.\n")
			awaitText(far, "agents/writer/outbox/*.md", "Answered on near.")
			awaitText(far, "agents/writer/inbox/done/drop.md", "ASK-drop")
			awaitText(far, "agents/writer/outbox/quote*.md", "Answered on near.")
			awaitText(far, "agents/writer/inbox/done/quote.pdf", "ASK-pdf")
			awaitText(far, "agents/writer/sessions/*.md", "Answered on near.")
			awaitText(far, "agents/_review/*.md", "- [ ] ")
			awaitText(far, statusNote, "[[Undo]] %%run")

			// With somora on both. The tick in Status.md may well meet a rewrite.
			far.Start()
			if !idle(far) || idle(near) {
				t.Fatal("the second machine acts, or the first does not")
			}
			reviews, _ := filepath.Glob(far.Path("agents/_review/*.md"))
			review := "agents/_review/" + filepath.Base(reviews[0])
			far.Write(review, strings.Replace(far.Read(review), "- [ ] ", "- [x] ", 1))
			far.Write(statusNote, regexp.MustCompile(`- \[ \]( .*\[\[Undo\]\] %%run)`).ReplaceAllString(far.Read(statusNote), "- [x]$1"))
			far.Write("Two.md", "@writer ASK-two >>\n")
			awaitText(far, "agents/researcher/memory/boiler.md", "from 2009")
			awaitText(far, "Undo.md", "ASK-undo >>")
			awaitText(far, "Two.md", "Answered on near.")

			// A device that was behind brings the request back, with more text.
			far.Write("Two.md", "@writer ASK-two >>\n\nTyped meanwhile.\n")
			awaitText(far, "Two.md", "Answered on near.\n\nTyped meanwhile.\n")
			awaitText(far, statusNote, "(undone)")

			// The user types on while the answer is on its way, which is a conflict.
			far.Write("Both.md", "@writer ASK-both >>\n")
			awaitText(near, "Both.md", "Answered on near.")
			far.Write("Both.md", far.Read("Both.md")+"\nTyped at the same time.\n")
			for _, r := range []*rig.Rig{near, far} {
				awaitText(r, "Both*.md", "Typed at the same time.")
				awaitText(r, "Both.md", "Answered on near.")
			}
			if !strings.Contains(far.Run("search", "meanwhile"), "Two") {
				t.Error("the second machine does not search")
			}
			if history := far.Run("history"); history != "" {
				t.Errorf("the second machine wrote:\n%s", history)
			}

			// The far side takes over.
			if said, err := far.Command("service", "takeover").CombinedOutput(); ignore != "" && (err == nil || !strings.Contains(string(said), "have not synced")) {
				t.Errorf("takeover without the records gave %v and said:\n%s", err, said)
			}
			far.Run("service", "takeover", "--yes")
			near.Await("the former host stops", func() bool { return idle(near) })
			near.Write("Three.md", "@writer ASK-three >>\n")
			near.Write("agents/writer/inbox/later.md", "ASK-later\n")
			awaitText(near, "Three.md", "Answered on far.")
			awaitText(near, "agents/writer/outbox/later*.md", "Answered on far.")
			awaitText(near, "Undo.md", "has already begun this")

			p.ranOnce("near", "ASK-one", "ASK-undo", "ASK-drop", "ASK-pdf", "ASK-remember", "ASK-two", "ASK-both")
			p.ranOnce("far", "ASK-three", "ASK-later")
			if history := near.Run("history"); strings.Count(history, "Review:") != 1 || strings.Count(history, "Undo: @") != 1 {
				t.Errorf("each tick should be one run:\n%s", history)
			}
		})
	}
}

func TestTwoFirstStartsAgreeOnceTheyMeet(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	link := newLink(t, p.near, p.far, "")
	for _, r := range []*rig.Rig{p.near, p.far} {
		r.Start()
		awaitText(r, statusNote, "paused: false")
	}
	first := p.near.Read("agents/Host.md")
	link.start()
	p.far.Await("the later machine stops", func() bool { return idle(p.far) })
	p.far.Write("One.md", "@writer ASK-one >>\n")
	awaitText(p.far, "One.md", "Answered on near.")
	for _, r := range []*rig.Rig{p.near, p.far} {
		r.Await("only the first claim is left", func() bool { return versions(r, "agents/Host*") == first })
	}
	p.ranOnce("near", "ASK-one")
}
