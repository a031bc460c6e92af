package privacy

import (
	"context"
	"hash/maphash"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	// runLetters in a row, about 15 English words, are a copy and no coincidence.
	runLetters = 64
	// A note keeps the run that starts at every stride-th word.
	stride = 3
	// wholeLetters are the fewest of a note that counts when it is sent whole.
	wholeLetters = 16
	// maxSearches for runs that public notes may hold too; any further run is private.
	maxSearches = 40
)

// An Index knows the vault's text. [*recall.Index] is one.
type Index interface {
	PrivatePaths(context.Context) ([]string, error)
	Search(context.Context, recall.Query) ([]recall.Hit, error)
}

// copies holds the fingerprints of the private notes, by path.
type copies struct {
	mu    sync.Mutex
	seed  maphash.Seed
	notes map[string]prints
}

type prints struct {
	stamp  uint64
	hashes []uint64
}

// Repeated returns a private note that a text is, or repeats a passage of, or "".
// It goes by letters and digits alone, so markup, spacing and letter case may
// differ. A passage that a public note holds too, as from a template, is public.
func (j *Judge) Repeated(ctx context.Context, text string) (string, error) {
	if j.Index == nil || len(text) < wholeLetters {
		return "", nil
	}
	notes, err := j.privateNotes(ctx)
	if err != nil || len(notes) == 0 {
		return "", err
	}
	sent := spell(text)
	runs := map[uint64]int{maphash.Bytes(j.copies.seed, sent.letters): 0} // to the word where each starts
	for i := range sent.words {
		if run := sent.run(i); len(run) == runLetters {
			runs[maphash.Bytes(j.copies.seed, run)] = i
		}
	}
	holder := map[int]string{}
	for path, p := range notes {
		for _, hash := range p.hashes {
			if i, ok := runs[hash]; ok && (holder[i] == "" || path < holder[i]) {
				holder[i] = path
			}
		}
	}
	public, searches := "", 0
	for _, i := range slices.Sorted(maps.Keys(holder)) {
		run := string(sent.run(i))
		if strings.Contains(public, run) {
			continue
		}
		found := j.publicNote(ctx, sent.wordsOfRun(i), run)
		if public, searches = public+" "+found, searches+1; found == "" || searches > maxSearches {
			return holder[i], nil
		}
	}
	return "", nil
}

// publicNote returns the letters of a public note that holds a run, or "".
func (j *Judge) publicNote(ctx context.Context, words, run string) string {
	hits, _ := j.Index.Search(ctx, recall.Query{Text: words, Mode: recall.ModeKeywords, Limit: 20, PublicOnly: true, Private: true}) // in doubt, none does
	for _, hit := range hits {
		if !vault.IsMarkdown(hit.Path) {
			continue
		}
		data, _ := j.vault.Read(hit.Path)
		if letters := string(spell(note.WithoutPrivateAnswers(string(data))).letters); strings.Contains(letters, run) && !j.File(hit.Path) {
			return letters
		}
	}
	return ""
}

// privateNotes returns their fingerprints, and reads only those that have changed.
func (j *Judge) privateNotes(ctx context.Context) (map[string]prints, error) {
	indexed, err := j.Index.PrivatePaths(ctx)
	if err != nil {
		return nil, err
	}
	files, err := j.privateFiles()
	if err != nil {
		return nil, err
	}
	stamps := make(map[string]uint64, len(files))
	for _, file := range files {
		stamps[file.Path] = file.Stamp
	}
	for _, path := range indexed {
		if _, listed := stamps[path]; listed || !vault.IsMarkdown(path) {
			continue
		}
		if info, err := os.Stat(j.vault.Abs(path)); err == nil {
			stamps[path] = vault.Describe(path, info).Stamp
		}
	}
	c := &j.copies
	c.mu.Lock()
	defer c.mu.Unlock()
	notes := make(map[string]prints, len(stamps))
	for path, stamp := range stamps {
		if known, ok := c.notes[path]; ok && known.stamp == stamp {
			notes[path] = known
		} else if vault.IsMarkdown(path) {
			if data, err := j.vault.Read(path); err == nil { // or nobody has copied it from here
				notes[path] = prints{stamp, fingerprints(c.seed, string(data))}
			}
		}
	}
	c.notes = notes
	return notes, nil
}

func fingerprints(seed maphash.Seed, text string) (hashes []uint64) {
	s := spell(text)
	for i := 0; i < len(s.words) && len(s.run(i)) == runLetters; i += stride {
		hashes = append(hashes, maphash.Bytes(seed, s.run(i)))
	}
	// A short note may be sent whole, with or without its properties.
	wholes := [][]byte{s.letters}
	if _, body, ok := strings.Cut(text, "\n---"); ok && len(body) < 10*runLetters {
		wholes = append(wholes, spell(body).letters)
	}
	for _, whole := range wholes {
		if len(whole) >= wholeLetters {
			hashes = append(hashes, maphash.Bytes(seed, whole))
		}
	}
	return slices.Clone(hashes) // without the spare room
}
