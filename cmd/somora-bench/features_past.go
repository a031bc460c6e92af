package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

const (
	// runsInEpisode are seven requests in one note, a drop, a task and a finding that is applied.
	runsInEpisode = 10
	pastSpan      = 364 * 24 * time.Hour
	// undoSpan is short of the age at which runs are pruned: older episodes leave none for undo.
	undoSpan = vault.HistoryAge - 5*24*time.Hour
)

// An episode is what the binary wrote while it did a little of everything. A
// site's past is that many times over, so its records are in the true formats.
type episode struct {
	files   map[string]string // by their path in the site's folder
	records map[string]string // the rows that were added to files which all episodes share
	varying *regexp.Regexp    // names, ids and times
	ended   time.Time
}

func (s *survey) record(ctx context.Context) (*episode, error) {
	e := &episode{files: map[string]string{}, records: map[string]string{}}
	quick := *s
	quick.model = nil
	return e, inTemp(func(dir string) error {
		at, err := quick.open(ctx, dir)
		if err != nil {
			return err
		}
		defer at.stop()
		at.vars["id"] = "specimen"
		if err := errors.Join(os.Mkdir(at.product.vault, 0o700), at.play(startUp, read("agents/Status.md").until("Dreams"), shutDown)); err != nil {
			return err
		}
		before, err := snapshot(dir)
		if err != nil {
			return err
		}
		steps := []step{startUp, dropFile, dropDone, taskNote, taskDone}
		for n := range runsInEpisode - 3 {
			steps = append(steps, add("note", "Past/$id.md", fmt.Sprintf("\n@writer %s; for part %d say $id >>", fact, n)),
				read("Past/$id.md").until(fmt.Sprintf("part %d say $id\n[^@]*Said", n)))
		}
		// Deep takes the memory note away, and its page is left out of the episode.
		steps = append(steps, dreamREM, finding, applyIt, get("/reviews/$finding").until("_review/done"), cli("dream deep"), shutDown)
		if err := at.play(steps...); err != nil {
			return err
		}
		after, err := snapshot(dir)
		e.keep(before, after)
		return err
	})
}

// keep sorts out what changed.
func (e *episode) keep(before, after map[string]string) {
	shared := []string{"work.jsonl", "spend.jsonl", "reviews.jsonl", "queue.jsonl", "tasks.jsonl"}
	own := regexp.MustCompile(`^home/history/|^vault/(Past|agents)/.*specimen|/sessions/\d|/_review/`)
	ids := regexp.MustCompile(`"(?:id|ID|somora)":"(\w{5,})"|"session":"[\w-]*-(\w{12})"`)
	varying := map[string]bool{}
	for name, text := range after {
		switch _, old := before[name]; {
		case slices.Contains(shared, path.Base(name)):
			e.records[name] = strings.TrimPrefix(text, before[name])
			for _, match := range ids.FindAllStringSubmatch(text, -1) {
				varying[match[1]+match[2]] = true
			}
		case !old && own.MatchString(name):
			e.files[name] = text
			if run, ok := strings.CutPrefix(path.Dir(name), "home/history/"); ok {
				varying[run] = true
			}
		}
	}
	e.ended = time.Now()
	e.varying = regexp.MustCompile(`specimen|_review/(?:done/)?|\b\d{13}(?:\d{3})?\b|\b\d{4}-\d\d-\d\d|\b\d{8}-\d{6}|` +
		strings.Join(slices.Sorted(maps.Keys(varying)), "|"))
}

// vary gives a text as the n-th episode wrote it, that long ago.
func (e *episode) vary(text string, spans [][]int, n int, ago time.Duration) string {
	var b strings.Builder
	end := 0
	for _, span := range spans {
		b.WriteString(text[end:span[0]])
		end = span[1]
		word := text[span[0]:end]
		stamp, notNumber := strconv.ParseInt(word, 10, 64)
		switch {
		case word == "specimen" || strings.HasPrefix(word, "_review/"):
			b.WriteString(word + strconv.Itoa(n))
		case notNumber == nil && len(word) == 13:
			b.WriteString(strconv.FormatInt(stamp-ago.Milliseconds(), 10))
		case notNumber == nil && len(word) == 16:
			b.WriteString(strconv.FormatInt(stamp-ago.Microseconds(), 10))
		case len(word) == len(time.DateOnly) && word[4] == '-':
			b.WriteString(e.ended.Add(-ago).Format(time.DateOnly))
		case len(word) == 15 && word[8] == '-':
			b.WriteString(e.ended.Add(-ago).UTC().Format("20060102-150405"))
		default:
			fmt.Fprintf(&b, "%s%04x", word[:len(word)-4], n)
		}
	}
	return b.String() + text[end:]
}

// repeat writes the episode that many times into a site's folder, the oldest first.
func (e *episode) repeat(dir string, times int) error {
	spans := map[string][][]int{}
	vary := func(text string, n int) (string, time.Time) {
		if _, known := spans[text]; !known {
			spans[text] = e.varying.FindAllStringIndex(text, -1)
		}
		ago := (24*time.Hour + pastSpan/time.Duration(times)*time.Duration(times-1-n)).Truncate(time.Second)
		return e.vary(text, spans[text], n, ago), e.ended.Add(-ago)
	}
	for name, text := range e.files {
		for n := range times {
			file, then := vary(name, n)
			content, undo := text, strings.HasPrefix(name, "home/history/")
			if undo && e.ended.Sub(then) > undoSpan {
				continue
			}
			if !undo || path.Ext(name) == ".jsonl" { // a kept version is named by its content
				content, _ = vary(text, n)
			}
			file = filepath.Join(dir, file)
			if err := errors.Join(writeFile(file, []byte(content)), os.Chtimes(file, then, then)); err != nil {
				return err
			}
		}
	}
	for name, text := range e.records {
		var rows []byte
		for n := range times {
			added, _ := vary(text, n)
			rows = append(rows, added...)
		}
		if err := writeFile(filepath.Join(dir, name), rows); err != nil {
			return err
		}
	}
	return nil
}
