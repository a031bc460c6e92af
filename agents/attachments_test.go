package agents

import (
	"os"
	"testing"
	"time"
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
