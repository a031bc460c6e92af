package agents

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault/extract"
)

func dropOf(pieces ...extract.Piece) inbox.Job {
	job := typed("Sum it up.")
	job.Origin, job.UserWords, job.Untrusted = inbox.OriginDrop, false, true
	job.Path, job.Pieces, job.Attached = "agents/scout/inbox/"+pieces[0].Name, pieces, extract.Join(pieces)
	return job
}

func TestLongDropIsReadWholeAndPaidForOnce(t *testing.T) {
	marks := regexp.MustCompile(`mark\d+\.`)
	near := enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Text: strings.Join(marks.FindAllString(req.Last().Content, -1), " ")}
	})
	l := newLab(t, near, enginetest.New())
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "mark%d. %s\n", i, strings.Repeat("Füllwort ", 100))
	}
	job := dropOf(extract.Piece{Name: "long.txt", Text: text.String()})
	l.team.Gate().Guard(func() error {
		if len(near.Requests()) < 3 {
			return nil
		}
		return &gate.Hold{Until: time.Now().Add(time.Hour), Reason: "the cap is reached"}
	})
	if _, err := l.team.Answer(t.Context(), job); err == nil {
		t.Fatal("the limit did not hold the job")
	}
	l.restart()
	answer := l.answer(job)
	for i := range 200 {
		l.has(answer, fmt.Sprintf("mark%d.", i))
	}
	l.has(answer, "took notes on this text")
	if n := strings.Count(bodies(near), "# Part 2 of"); n != 1 {
		t.Errorf("the second part was read %d times", n)
	}
	for _, req := range near.Requests() {
		if size := engine.Tokens(req.System() + req.Last().Content); size > 8192*3/4 {
			t.Errorf("a request has %d tokens", size)
		}
	}
	l.fails(dropOf(extract.Piece{Name: "huge.txt", Text: strings.Repeat("word ", 800_000)}), "even in parts")
}

func TestDroppedPicturesAndRecordings(t *testing.T) {
	photo, memo := extract.Piece{Name: "a.png", Image: []byte(picture), MIME: "image/png"}, extract.Piece{Name: "memo.m4a", Audio: []byte("SECRET sound")}
	l := newLab(t, enginetest.New(enginetest.Reply{Text: "A boiler."}), enginetest.New(enginetest.Reply{Text: "Buy milk."}))
	l.fails(dropOf(memo), "transcription.model")
	l.has(l.answer(dropOf(photo, memo)), "`memo.m4a`: not read")
	l.has(last(l.near).Last().Content, "near-eyes describes it")

	l.options.Turns.Transcription.Model = "far/whisper"
	l.restart()
	diary := extract.Piece{Name: "diary.md", Text: "---\nsomora: local\n---\nDear diary"}
	if l.has(l.answer(dropOf(memo, diary)), "`memo.m4a`: not read"); len(l.far.Requests()) > 0 {
		t.Fatal("a recording in a private drop was sent to a remote provider")
	}
	job := dropOf(memo)
	job.Session = "other"
	l.has(l.answer(job), "A boiler.", "Buy milk.")
	l.has(last(l.near).Last().Content, "Buy milk.")

	l.settings("model: near-eyes")
	l.answer(dropOf(photo))
	l.has(last(l.near).Body, "data:image/png")
}

func TestPrivateInstructionsStayLocal(t *testing.T) {
	l := newLab(t, enginetest.New(), enginetest.New())
	l.settings("model: far")
	l.write("agents/scout/inbox/README.md", "#health Compare with my results.")
	job := dropOf(extract.Piece{Name: "letter.docx", Text: "Dear customer"})
	job.Sources = []string{"agents/scout/inbox/README.md"}
	if l.has(l.answer(job), "No model was asked", "Dear customer"); len(l.far.Requests()) > 0 {
		t.Error("private instructions reached a remote provider")
	}
}
