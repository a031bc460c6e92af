package recall

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/somora/somora/recall/chunk"
	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

const (
	maxNoteBytes = 16 << 20
	maxPDFBytes  = 128 << 20
	// maxValueBytes is how much of a property's value filters see.
	maxValueBytes = 200
)

// A job is a file to read, with what the index holds of it.
type job struct {
	vault.File
	known *record
}

func (x *Index) job(f vault.File) job {
	if known := x.byPath[f.Path]; known != nil {
		return job{f, new(known.record)}
	}
	return job{File: f}
}

// A draft is a file that has been read and is ready to be committed.
type draft struct {
	record
	doc      *keyword.Doc
	number   int32
	passages []draftPassage
	appends  bool     // the file's earlier passages stay
	names    []string // its aliases
}

type draftPassage struct {
	passage
	content
	doc    *keyword.Doc
	number int32
	opens  bool // its heading counts as part of its text
}

func (d *draft) add(c chunk.Chunk, p passage, page int) {
	p.line, p.flags = int32(c.Line), p.flags|inUse
	d.passages = append(d.passages, draftPassage{
		passage: p, opens: c.Opens,
		content: content{endLine: c.EndLine, page: page, headings: strings.Join(c.Headings, "\n"), text: c.Text},
	})
}

// read turns a file into a draft. A file that cannot be read keeps what the
// index holds of it; one that cannot be understood is found by its name.
func (r *reader) read(ctx context.Context, j job) *draft {
	d := &draft{record: record{Path: j.Path, Stamp: j.Stamp, Modified: j.ModTime.Unix(), Lang: r.fallback}}
	source, place := r.sourceOf(j.Path)
	d.Source, d.Agent, d.Template = source, place.Agent, place.Template
	if !utf8.ValidString(j.Path) {
		d.RawPath = []byte(j.Path)
	}
	if mayChangeUnseen(j.ModTime) {
		d.Stamp = 0
	}
	var err error
	if d.Source == SourceSession {
		err = r.readSession(d, j.known)
	} else {
		err = r.readDocument(ctx, d, j.Size)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		if d.passages, d.appends = nil, true; j.known != nil {
			d.record = *j.known
		}
		d.Stamp, d.Skipped = 0, fmt.Sprintf("cannot be read (%v); somora will try again", pathErr.Err)
	} else if err != nil {
		d.Skipped = err.Error()
	}
	if len(d.passages) == 0 && !d.appends && d.Source != SourceSession {
		d.add(chunk.Chunk{Line: 1, EndLine: 1}, passage{}, 0)
	}
	r.analyse(d)
	return d
}

// mayChangeUnseen reports whether a file could be written again without its time
// changing, because the file system's clock has not ticked since.
func mayChangeUnseen(modified time.Time) bool {
	tick := 20 * time.Millisecond
	if modified.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(modified).Abs() < tick
}

func (r *reader) readDocument(ctx context.Context, d *draft, size int64) error {
	ext, limit := extension(d.Path), int64(maxNoteBytes)
	if ext == ".pdf" {
		limit = maxPDFBytes
	}
	var data []byte
	if size <= limit {
		var err error
		if data, err = r.Vault.Read(d.Path); err != nil {
			return err
		}
	}
	if max(size, int64(len(data))) > limit { // it may have grown since it was listed
		return fmt.Errorf("larger than %d MB, so only its name is searched; split it to search its text", limit>>20)
	}
	if day, ok := query.Numeric(d.name(), time.Now()); ok {
		d.Date = day.From.Unix()
	}
	switch ext {
	case ".pdf":
		pages, err := extract.PDF(ctx, data)
		for i, page := range pages {
			for _, c := range chunk.Text(page, 1) {
				d.add(c, passage{}, i+1)
			}
		}
		return err
	case ".canvas":
		n, err := extract.Canvas(data)
		if err == nil {
			d.addNote(n, nil)
		}
		return err
	}
	n := note.Parse(data)
	if d.Source == SourceWiki {
		dropProvenance(n, data)
	}
	d.addNote(n, r.exchanges(n))
	return nil
}

// dropProvenance takes out the footnotes that say where a page's lines came from.
// As text they would read as part of its last section.
func dropProvenance(n *note.Note, src []byte) {
	footnotes, offset := map[int]bool{}, 0
	for line := range bytes.Lines(src) {
		if bytes.HasPrefix(line, []byte("[^src-")) {
			footnotes[n.LineAt(offset)] = true
		}
		offset += len(line)
	}
	n.Lines = slices.DeleteFunc(n.Lines, func(line note.Line) bool { return footnotes[line.No] })
}

// exchanges returns the lines of n that hold requests and their answers.
func (r *reader) exchanges(n *note.Note) map[int]bool {
	omit := map[int]bool{}
	for _, req := range n.Requests(r.SendMarks...) {
		sent := !req.Mark.Empty() || !req.Answer.Empty()
		if req.Ignored == "" && (sent || r.isAgent(req.Agent)) {
			for line := req.Line; line <= req.EndLine; line++ {
				omit[line] = true
			}
		}
	}
	for _, callout := range n.Callouts {
		for line := callout.Line; callout.Type == "somora" && line <= callout.EndLine; line++ {
			omit[line] = true
		}
	}
	return omit
}

func (r *reader) isAgent(name string) bool {
	is := func(agent string) bool { return strings.EqualFold(agent, name) }
	return is("somora") || is("recall") || slices.ContainsFunc(r.Vault.Agents(), is)
}

func (d *draft) addNote(n *note.Note, omit map[int]bool) {
	d.Tags, d.names, d.Local = n.Tags, n.Aliases, markedLocal(n)
	lines := slices.DeleteFunc(n.Lines, func(line note.Line) bool { return omit[line.No] })
	for _, link := range n.Links {
		if link.Target != "" && !omit[link.Line] {
			d.Links = append(d.Links, link.Target)
		}
	}
	slices.Sort(d.Links)
	d.Links = slices.Compact(d.Links)
	for _, c := range chunk.Lines(lines) {
		d.add(c, passage{}, 0)
	}
	d.addProperties(n)
}

// addProperties records the properties for filters and adds them as passages,
// after those of the text.
func (d *draft) addProperties(n *note.Note) {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(n.Props)) {
		values := n.Strings(key)
		if len(values) == 0 {
			d.Props = append(d.Props, [2]string{note.Fold(key)})
		}
		for _, value := range values {
			d.Props = append(d.Props, [2]string{note.Fold(key), note.Fold(note.Prefix(value, maxValueBytes))})
		}
		if plain := plainText(strings.Join(values, ", ")); plain != "" && !isBookkeeping(d.Source, key) {
			fmt.Fprintf(&text, "%s: %s\n", key, plain)
		}
	}
	first := func(keys ...string) string {
		for _, key := range keys {
			if values := n.Strings(key); len(values) > 0 {
				return values[0]
			}
		}
		return ""
	}
	d.Title = note.Prefix(plainText(first("title")), maxValueBytes)
	// The date in a daily note's name outranks the day on which it was created.
	if day, ok := query.Date(first("date", "datum"), time.Now()); ok {
		d.Date = day.From.Unix()
	} else if day, ok := query.Date(first("created", "erstellt"), time.Now()); ok && d.Date == 0 {
		d.Date = day.From.Unix()
	}
	body := len(d.passages)
	for _, c := range chunk.Text(text.String(), 1) {
		c.EndLine = n.LineAt(max(0, n.Frontmatter.End-1))
		d.add(c, passage{flags: isProperties}, 0)
	}
	if len(d.passages) > body {
		d.passages[body].summary = note.Prefix(plainText(first("description", "summary")), chunk.MaxBytes)
	}
}

// isBookkeeping reports whether somora gives a property to every file of a source.
// As text, an agent's name in it would match them all.
func isBookkeeping(source, key string) bool {
	switch key {
	case "slug", "sources", "created", "updated":
		return source == SourceWiki
	case "session", "turn", "stated_at":
		return source == SourceMemory
	}
	return false
}

// plainText drops the markup, addresses and blobs of a property's value.
func plainText(value string) string {
	if len(value) < maxValueBytes && !strings.ContainsAny(value, "[<:*\n") {
		return value
	}
	var parts []string
	for _, line := range note.Parse([]byte(value)).Lines {
		parts = append(parts, line.Text)
	}
	return strings.Join(parts, " ")
}
