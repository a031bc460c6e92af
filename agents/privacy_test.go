package agents

import (
	"testing"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault/note"
)

func TestPrivateRequestStaysLocal(t *testing.T) {
	for name, job := range map[string]inbox.Job{
		"folder":        inNote("private/Diary.md", "SECRET", "boiler?"),
		"tag":           inNote("Log.md", "SECRET #health/back", "boiler?"),
		"property":      inNote("Log.md", "\ufeff---\r\nSomora: Local\r\n---\r\nSECRET", "boiler?"),
		"marked since":  inNote("Marked.md", "SECRET", "boiler?"),
		"drop":          {Agent: "scout", Origin: inbox.OriginDrop, Path: "agents/scout/inbox/a.txt", Attached: "SECRET #health"},
		"answer copied": inNote("Log.md", "SECRET\n\n*"+note.PrivateMark+"*", "boiler?"),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("Marked.md", "---\nsomora: local\n---\nSECRET")
			f.model(false)
			f.has(f.answer(job), boiler.Text, "this note is private and the provider `lab` is not local")
			f.has(f.answer(typed("and then?")), "this conversation has seen private notes")
			if f.sent() != "" {
				t.Fatalf("sent %s", f.sent())
			}
			f.model(true)
			f.answer(job)
			f.has(f.sent(), "SECRET")
			for _, row := range f.lastTurn(answered) {
				if !row.Private {
					t.Errorf("%s is not marked private", row.Kind)
				}
			}
		})
	}
}

func TestPrivateHitReachesOnlyALocalModel(t *testing.T) {
	f := newFixture(t)
	f.hits = append(f.hits, diary)
	f.model(false)
	f.lacks(f.answer(typed("news?")), note.PrivateMark)
	f.has(f.sent(), boiler.Text)
	f.lacks(f.sent(), "SECRET")

	f.model(true)
	f.has(f.answer(typed("more news?")), note.PrivateMark)
	f.has(f.sent(), "SECRET")

	// The mark outlives the turn that earned it.
	f.hits = nil
	for range 12 {
		f.answer(typed("chat"))
	}
	f.model(false)
	f.answer(typed("chat"))
	if f.sent() != "" {
		t.Errorf("sent %s", f.sent())
	}
	job := typed("chat")
	job.Session = "fresh"
	if got := f.answer(job); got != "OK" {
		t.Errorf("another session got %q", got)
	}
}

func TestNoteMadePrivateLaterIsNotReplayed(t *testing.T) {
	f := newFixture(t)
	f.model(true)
	f.answer(typed("boiler?"))
	f.write(boiler.Path, "#health")
	f.model(false)
	f.answer(typed("and then?"))
	f.lacks(f.sent(), boiler.Text)
}

func TestPrivatePersona(t *testing.T) {
	f := newFixture(t)
	f.write("agents/scout/USER.md", "---\nsomora: local\n---\nSECRET")
	f.model(false)
	f.has(f.answer(typed("boiler?")), "`agents/scout/USER.md` is private")
	f.lacks(f.sent(), "SECRET")
}

func TestPrivateAnswerDoesNotTravelWithAPublicNote(t *testing.T) {
	f := newFixture(t)
	f.model(false)
	f.hits = append(f.hits, diary)
	text := []byte("Public.\n\n- @recall news? >>\n")
	quoted := f.answer(inbox.Job{Agent: "recall", Text: "news?"})
	text = note.Answer(text, note.Parse(text).Requests()[0], "recall", note.Inert(quoted))
	f.has(string(text), "SECRET")

	f.answer(inNote("Open.md", string(text)+"\n> [!somora] writer\n> A public draft.\n", "sum up"))
	f.has(f.sent(), "Public.", "A public draft.", "left out")
	f.lacks(f.sent(), "SECRET")
}
