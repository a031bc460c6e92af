package agents

import (
	"os"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
)

func TestOnlyOldAttachmentsOfNoSessionArePruned(t *testing.T) {
	f := newFixture(t)
	store, hashes := f.team.Attachments, map[string]string{}
	put := func(text string) {
		file, err := store.Put(text, []byte(text))
		f.must(err)
		hashes[text] = file.Hash
	}
	for _, text := range []string{"held", "trashed", "sent again", "unused"} {
		put(text)
		f.must(os.Chtimes(store.Path(hashes[text]), time.Time{}, time.Now().AddDate(-1, 0, 0)))
	}
	put("sent again")
	put("new")
	f.write("agents/scout/sessions/main.jsonl", `{"kind":"user_message","attachments":[{"hash":"`+hashes["held"]+`"}]}`)
	f.write("agents/.trash/old/sessions/main.jsonl", `{"kind":"user_message","attachments":[{"hash":"`+hashes["trashed"]+`"}]}`)
	f.must(store.Prune(f.vault))
	for text, hash := range hashes {
		if _, err := os.Stat(store.Path(hash)); (err != nil) != (text == "unused") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnUploadOfAFileInAPrivateFolderStaysLocal(t *testing.T) {
	f := newFixture(t)
	f.model(false, say("OK"))
	f.write("Private/Letter.txt", "The SECRET")
	f.write("Public.txt", "The PUBLIC")
	for _, text := range []string{"The PUBLIC", "The SECRET"} {
		file, err := f.team.Attachments.Put("upload", []byte(text))
		f.must(err)
		job := typed("What is this?")
		job.Attachments = []inbox.Attachment{{Name: file.Name, Path: f.team.Attachments.Path(file.Hash)}}
		f.answer(job)
	}
	f.has(f.sent(), "PUBLIC")
	f.lacks(f.sent(), "SECRET")
}
