package rem

import (
	"errors"
	"os"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
)

func (f *fixture) learn(folder string) error {
	_, err := f.Dreams.Run(f.Context(), LearnPhase, dreams.Request{Folder: folder})
	return err
}

func TestLearningReadsOnlyTheUsersOwnShareableWords(t *testing.T) {
	f := setup(t)
	f.write("Notes/Dog.md", "\ufeff---\r\nborn: 2019\r\n---\r\nMy dog is **Rex**.\r\n\r\n> QUOTED\r\n\r\n@scout ASKED\r\n> [!somora] scout\r\n> ANSWERED\r\n\r\n```\r\nCODE\r\n```\r\n")
	f.write("Notes/Clip.md", "---\nsource: https://example.com/blog\ntags: [clippings]\n---\nI live in Lisbon")
	f.write("Notes/Health.md", "---\nsomora: local\n---\nSECRET")
	f.write("Private/Diary.md", "SECRET")
	f.write("somora/page.md", "WIKI")
	f.claim("I live in Lisbon", lisbon, "My dog is Rex", "The user's dog is Rex.")
	plan, err := f.Plan(t.Context(), dreams.Request{Folder: "."})
	if f.wantCalls(0); err != nil || plan.Notes != 1 || plan.Private != 2 || plan.Clippings != 1 || plan.Estimate.Calls != 1 {
		t.Fatalf("%+v, %v", plan, err)
	}
	f.must(f.learn("."))
	f.wantOpen("The user's dog is Rex.")
	f.has(f.sent(), "born: 2019", "NOT SECRET", "NOT Lisbon", "NOT QUOTED", "NOT ASKED", "NOT ANSWERED", "NOT CODE", "NOT WIKI")
	f.tick(review.Choice{})
	f.has(f.memory(), "source: Notes/Dog.md")
}

func TestLearningResumesAndRepeatsNothing(t *testing.T) {
	f := setup(t)
	f.write("Notes/A.md", "I live in Lisbon")
	f.claim("I live in Lisbon", lisbon)
	f.must(f.learn("Notes/"))
	f.write("Notes/B.md", "Here too: I live in Lisbon")
	f.set(func() { f.fault = &enginetest.Reply{Status: 401} })
	if f.learn("Notes") == nil {
		t.Fatal("no error")
	}
	f.set(func() { f.fault = nil })
	f.must(os.Rename(f.Vault.Abs("Notes"), f.Vault.Abs("Moved")))
	f.restart()
	f.must(f.learn("Moved"))
	f.must(f.learn(f.Vault.Abs("Moved")))
	f.wantCalls(3)
	f.wantOpen(lisbon)
}

func TestWhatALocalModelLearnsFromAPrivateNoteStaysPrivate(t *testing.T) {
	f := setup(t, local)
	f.write("Private/Me.md", "I live in Lisbon")
	f.claim("I live in Lisbon", lisbon)
	f.must(f.learn("Private"))
	if !f.Review.List(false)[0].Series.Private {
		t.Error("the review note is not private")
	}
	f.tick(review.Choice{})
	f.has(f.memory(), "somora: local")
}

func TestLearningRefusesOtherFolders(t *testing.T) {
	f := setup(t)
	f.write("somora/page.md", "A page.")
	for _, folder := range []string{"", "Missing", "..", "somora", f.Vault.Home()} {
		if _, err := f.Plan(t.Context(), dreams.Request{Folder: folder}); !errors.Is(err, ErrRefused) {
			t.Errorf("%q: %v", folder, err)
		}
	}
}
