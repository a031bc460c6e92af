package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

// build fills a site. All but the sample gets synthetic vectors, so that the
// cases can search the sample by meaning.
func (s *site) build(z size, past *episode) error {
	log.Printf("writing the %s vault", z.name)
	if err := os.MkdirAll(s.product.vault, 0o700); err != nil {
		return err
	}
	err := errors.Join(
		s.play(cli("init --vault $vault --yes")),
		s.copyNotes(z.copies),
		past.repeat(filepath.Dir(s.product.home), z.runs/runsInEpisode),
		s.writeWiki(z.runs/4+15),
		s.writeSession(z.runs*5),
	)
	for i := range 100 {
		err = errors.Join(err, writeFile(s.abs(fmt.Sprintf("Shelf/Book %d.md", i)), fmt.Appendf(nil, "Book %d stands on the shelf.\n", i)))
	}
	if err == nil && s.model != nil {
		begun := time.Now()
		err = s.seedVectors()
		log.Printf("indexed it in %s", formatTime(time.Since(begun)))
	}
	if err != nil {
		return err
	}
	_, err = copyVault(s.sample, s.product.vault, 0)
	return err
}

func (s *site) seedVectors() error {
	words, err := vocabulary(s.model.Info().TokenizerFile)
	if err != nil {
		return err
	}
	vectors, err := newSyntheticVectors(s.ctx, s.model, newAuthor(words))
	if err != nil {
		return err
	}
	defer debug.FreeOSMemory() // now, rather than beside the cases
	return (&seeder{Embedder: s.model, vectors: vectors}).seed(s.ctx, s.product)
}

// copyNotes puts the given vault's notes in that many folders. In all but the
// first, each long line gains one of 50,000 words, so that passages differ.
func (s *site) copyNotes(copies int) error {
	if copies == 0 {
		return nil
	}
	first, err := copyVault(s.vault, s.abs("Copy 0"), 0)
	if err != nil {
		return err
	}
	r := rand.New(rand.NewPCG(5, 5))
	words := make([]string, 50_000)
	for i := range words {
		words[i] = newWord(r)
	}
	for _, path := range first.notes {
		data, err := os.ReadFile(first.abs(path))
		if err != nil {
			return err
		}
		lines, properties := strings.Split(string(data), "\n"), 0
		if before, _, ok := bytes.Cut(data, []byte("\n---")); ok && bytes.HasPrefix(data, []byte("---")) {
			properties = bytes.Count(before, []byte("\n"))
		}
		for n := 1; n < copies; n++ {
			var text []byte
			for i, line := range lines {
				if len(line) >= 40 && i > properties {
					line = strings.TrimSuffix(line, "\r") + " " + words[r.IntN(len(words))]
				}
				text = append(append(text, line...), '\n')
			}
			if err := writeFile(s.abs(fmt.Sprintf("Copy %d/%s", n, path)), text); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeWiki writes pages that link to three others. A tenth lie in a folder that a migration moves.
func (s *site) writeWiki(pages int) error {
	slug := func(n int) string {
		if n %= pages; n%10 == 0 {
			return fmt.Sprint("contacts/person-", n)
		}
		return fmt.Sprint("people/person-", n%pages)
	}
	r := rand.New(rand.NewPCG(6, 6))
	for n := range pages {
		text := fmt.Appendf(nil, "---\nslug: %s\ntype: person\ncreated: 2020-05-08\nupdated: 2020-05-09\n---\n\n# Person %d\n\n## Current state\n\n"+
			"A neighbour of [[%s]], who works with [[%s]] and sings with [[%s]].\n\n## Properties\n\n", slug(n), n, slug(n+1), slug(n+7), slug(n+11))
		for range 12 {
			text = fmt.Appendf(text, "- %s: %s %s %d\n", capitalise(newWord(r)), newWord(r), newWord(r), r.IntN(10_000))
		}
		if err := writeFile(s.abs("somora/"+slug(n)+".md"), text); err != nil {
			return err
		}
	}
	return nil
}

// writeSession writes the long session, which REM has read.
func (s *site) writeSession(rows int) error {
	var data bytes.Buffer
	end := time.Now().Add(-24 * time.Hour).UnixMilli()
	for n := range rows {
		row := vault.SessionRow{Kind: vault.RowUser, TS: end - int64(rows-n)*60_000, Text: fmt.Sprintf("Where is parcel %d?", n)}
		if n%2 == 1 {
			row.Kind, row.Text = vault.RowAssistant, fmt.Sprintf("It left the depot in van %d, and should arrive on day %d.", n, n%365)
		}
		if err := json.NewEncoder(&data).Encode(row); err != nil {
			return err
		}
	}
	const name = "agents/operator/sessions/main"
	return errors.Join(writeFile(s.abs(name+".jsonl"), data.Bytes()),
		writeFile(s.abs(name+".meta.jsonl"), fmt.Appendf(nil, "{\"dreamReadThroughTs\":%d}\n", end)))
}

// snapshot reads every file below a folder, by its relative path.
func snapshot(dir string) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	})
}
