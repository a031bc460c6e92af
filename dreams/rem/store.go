package rem

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

// words are what review notes say.
type words struct {
	memoriesOf, learnedFrom, intro string
	said, wrote, replaces, stored  string
	day, perhaps, like             string
}

func wordsIn(language string) *words {
	if language == "de" {
		return &words{
			memoriesOf: "Erinnerungen von %s", learnedFrom: "Gelernt aus %s", day: "2.1.2006",
			intro: "Ein Haken legt den Text im Gedächtnis ab, von wo er ins Wiki wandert.",
			said:  "Du hast am %s gesagt: „%s“", wrote: "In %s steht: „%s“", replaces: "Berichtigt: „%s“", stored: "Gespeichert als %s",
			perhaps: "Vielleicht bekannt: ", like: "Ähnlich: „%s“",
		}
	}
	return &words{
		memoriesOf: "Memories of %s", learnedFrom: "Learned from %s", day: "2 January 2006",
		intro: "A tick stores the text in memory, from where it goes to the wiki.",
		said:  "On %s you said: “%s”", wrote: "%s says: “%s”", replaces: "It corrects: “%s”", stored: "Stored as %s",
		perhaps: "Perhaps known: ", like: "It is close to: “%s”",
	}
}

func (r *REM) proposal(agent string, f *finding) review.Finding {
	p := review.Finding{
		Kind: Kind, Key: vault.Digest(strings.TrimRight(loose(f.fact), "."), 24), Agent: agent,
		Title: dreams.Clip(f.fact, 120), Text: f.fact, Rank: f.importance,
		Body: fmt.Sprintf(r.words.said, f.StatedAt.Format(r.words.day), f.Quote),
	}
	if f.Session == "" {
		p.Body = fmt.Sprintf(r.words.wrote, links.Wikilink(f.Path, ""), f.Quote)
	}
	if f.Replaces != "" {
		p.Body, p.Rank = p.Body+"\n\n"+fmt.Sprintf(r.words.replaces, f.Replaces), p.Rank+2
	}
	if f.perhaps {
		p.Title, p.Rank = r.words.perhaps+p.Title, 0
	}
	if f.like != "" {
		p.Body += "\n\n" + fmt.Sprintf(r.words.like, f.like)
	}
	if file := cmp.Or(f.corrects, f.likeIn); file != "" {
		p.Body += " (" + links.Wikilink(file, "") + ")"
	}
	if f.wished {
		p.Key = ""
	}
	p.Payload, _ = json.Marshal(f) // texts and a time always encode
	return p
}

// store writes a ticked finding as a new note in its agent's memory.
func (r *REM) store(_ context.Context, tick review.Tick) (outcome string, err error) {
	var f finding
	if err := json.Unmarshal(tick.Payload, &f); err != nil {
		return "", err
	}
	agent, ok := persona.Find(r.Vault, tick.Agent)
	if !ok {
		return "", fmt.Errorf("there is no agent %s any more; bring its folder back, or dismiss this", tick.Agent)
	}
	f.Private = f.Private || r.privacy.File(f.Path)
	data, err := f.note(tick.Text)
	if err != nil {
		return "", err
	}
	name, _ := cut(cmp.Or(f.Topic, note.OneLine(tick.Text)), 48)
	base := path.Join(r.Vault.AgentsDir(), agent, "memory", wiki.Slug(name))
	// The finding's id keeps the name apart from the user's notes, whose links it would capture.
	file := base + "-" + tick.ID + ".md"
	if err := r.Vault.Create(tick.Run, file, data); errors.Is(err, fs.ErrExist) {
		if there, _ := r.Vault.Read(file); !bytes.Equal(there, data) {
			return "", fmt.Errorf("%s exists already; rename it, and tick again", file)
		}
	} else if err != nil {
		return "", err
	}
	// No link: the note is gone once it has been filed in the wiki.
	return fmt.Sprintf(r.words.stored, "`"+file+"`"), nil
}

func (f *finding) note(text string) (data []byte, err error) {
	if f.Session == "" {
		f.Note = f.Path
	}
	properties := [][2]string{
		{"stated_at", f.StatedAt.Format(time.RFC3339)},
		{"session", f.Session},
		{"source", f.Note},
		{"quote", note.Inert(f.Quote)},
		{"replaces", note.Inert(f.Replaces)},
	}
	if f.Private {
		properties = append(properties, [2]string{"somora", "local"})
	}
	for _, p := range properties {
		if value := strings.TrimSpace(p[1]); value != "" && err == nil {
			data, err = note.SetProperty(data, p[0], value)
		}
	}
	return append(data, strings.TrimSpace(note.Inert(text))+"\n"...), err
}
