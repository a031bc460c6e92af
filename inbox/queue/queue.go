// Package queue reads an agent's queue.jsonl.
//
// The file holds two kinds of row. Any local program may append
// {"text":"…"} to ask for a turn. somora appends a [Row] for each job that it
// accepts through any door; for a program's row that is the receipt. A
// program's row is pending until a receipt for it follows, so the file itself
// says what has been taken, even if the home is lost.
//
// A sync service may put an older file back, from which a receipt is missing.
// Each pending row therefore has a key that stays the same in every version of
// the file, and the caller remembers the keys that it has taken.
//
// The format only ever gains fields.
package queue

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/somora/somora/vault"
)

// MaxRow is the length in bytes of the longest row that is read.
const MaxRow = 2 << 20

// A Row is one that somora wrote.
type Row struct {
	// ID is the job's id. It must stay the first field, and Took the second:
	// by them the reader passes over a year of rows without decoding any.
	ID string `json:"somora"`
	// Took makes the row a receipt: it is the [Pending.Sum] of a program's row.
	Took      string `json:"took,omitempty"`
	TS        int64  `json:"ts"`
	Agent     string `json:"agent,omitempty"` // if not the one whose queue this is
	Origin    string `json:"origin,omitempty"`
	Parent    string `json:"parent,omitempty"`
	Session   string `json:"session,omitempty"`
	Path      string `json:"path,omitempty"`
	Untrusted bool   `json:"untrusted,omitempty"`
	Text      string `json:"text,omitempty"`
	Error     string `json:"error,omitempty"` // why the program's row was refused
}

// Pending is a program's row that has no receipt.
type Pending struct {
	Line int
	// Sum is the digest of the row's bytes. Key also covers its place, so that
	// the same row appended again has another.
	Sum, Key string

	Text, Session string
	Untrusted     bool
	// Err says why the row cannot run, and how to mend it.
	Err error
	// Unfinished rows have no line ending yet: their writer may go on.
	Unfinished bool
}

// A Reader follows one queue file. The zero value is ready for use, and as JSON
// it can be kept across a restart.
type Reader struct {
	// All rows up to and including the one at Offset have a receipt or are
	// somora's own. Settled is how that one begins. As it holds a unique id,
	// finding it there again shows that the file is still the one that was read.
	Settled []byte `json:"settled"`
	Offset  int64  `json:"offset"`
	Line    int    `json:"line"` // how many lie before Offset
}

const settledBytes = 256

// Read returns the pending rows of the file, in order. It reads only the new
// ones, unless the file is no longer the one it has seen: then it reads all,
// and reports that the file was replaced.
func (r *Reader) Read(f io.ReaderAt) (pending []Pending, replaced bool, err error) {
	found := make([]byte, len(r.Settled))
	if n, _ := f.ReadAt(found, r.Offset); !bytes.Equal(found[:n], r.Settled) {
		*r, replaced = Reader{}, true
	}
	var (
		s      = scan{open: map[string][]*entry{}, repeats: map[string]int{}}
		in     = bufio.NewReaderSize(io.NewSectionReader(f, r.Offset, math.MaxInt64-r.Offset), 64<<10)
		offset = r.Offset
		line   []byte
	)
	for no := r.Line + 1; ; no++ {
		var size int
		line, size, err = readLine(in, line[:0])
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, replaced, err
		}
		if s.add(no, line) && len(s.open) == 0 && err == nil {
			r.Settled, r.Offset, r.Line = bytes.Clone(line[:min(len(line), settledBytes)]), offset, no-1
			s.entries = s.entries[:0]
		}
		if errors.Is(err, io.EOF) {
			return s.pending(), replaced, nil
		}
		offset += int64(size)
	}
}

// readLine appends the next line to buf, of which it keeps a little over
// MaxRow bytes at most, and returns the line's true size. LF, CRLF or CR ends it.
func readLine(in *bufio.Reader, buf []byte) (line []byte, size int, err error) {
	for {
		if _, err := in.Peek(1); err != nil {
			return buf, size, err
		}
		part, _ := in.Peek(in.Buffered())
		if end := bytes.IndexByte(part, '\n'); end >= 0 {
			part = part[:end+1]
		}
		if end := bytes.IndexByte(part, '\r'); end >= 0 {
			part = part[:end+1]
		}
		if size += len(part); len(buf) <= MaxRow {
			buf = append(buf, part...)
		}
		last := part[len(part)-1]
		_, _ = in.Discard(len(part)) // it is buffered
		if last == '\n' {
			return buf, size, nil
		}
		if last == '\r' {
			if next, _ := in.Peek(1); string(next) != "\n" {
				return buf, size, nil
			}
		}
	}
}

// An entry is a program's row.
type entry struct {
	line   int
	data   []byte // nil once it has its receipt
	ended  bool
	sum    string
	after  string // the id in somora's last row before it
	repeat int    // how many equal rows lie between the two
}

type scan struct {
	entries []*entry
	open    map[string][]*entry // without a receipt, by sum
	after   string
	repeats map[string]int
}

// add takes one line, and reports whether it is a row of somora's.
func (s *scan) add(no int, line []byte) bool {
	ended := len(line) > MaxRow || bytes.HasSuffix(line, []byte("\n")) || bytes.HasSuffix(line, []byte("\r"))
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		return false
	}
	id, took, own := ownRow(line)
	if at := glued(line); own && at > 0 {
		s.add(no, line[:at])
		line, own = line[at:], false
	}
	if !own {
		e := &entry{line: no, data: bytes.Clone(line), ended: ended, sum: vault.Digest(line, 16), after: s.after}
		e.repeat = s.repeats[e.sum]
		s.repeats[e.sum]++
		s.entries = append(s.entries, e)
		s.open[e.sum] = append(s.open[e.sum], e)
		return false
	}
	s.after = id
	if len(s.repeats) > 0 {
		s.repeats = map[string]int{}
	}
	if open := s.open[took]; len(open) > 0 {
		open[0].data = nil
		if s.open[took] = open[1:]; len(open) == 1 {
			delete(s.open, took)
		}
	}
	return true
}

// glued returns where a program's row begins that was appended to a torn one of
// somora's, or -1. Those hold no inner object, and escape each quote in a string.
func glued(line []byte) int {
	for from := 1; ; {
		i := bytes.IndexByte(line[from:], '{')
		if i < 0 {
			return -1
		}
		from += i + 1
		if rest := bytes.TrimLeft(line[from:], " "); len(rest) > 1 && rest[0] == '"' && unicode.IsLetter(rune(rest[1])) {
			return from - 1
		}
	}
}

func ownRow(line []byte) (id, took string, ok bool) {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"somora":"`)); ok {
		id, rest, _ := bytes.Cut(rest, []byte(`"`))
		var took []byte
		if rest, ok := bytes.CutPrefix(rest, []byte(`,"took":"`)); ok {
			took, _, _ = bytes.Cut(rest, []byte(`"`))
		}
		return string(id), string(took), true
	}
	// A tool may have written the file out again in its own way.
	var row Row
	if !bytes.Contains(line, []byte(`"somora"`)) || json.Unmarshal(line, &row) != nil {
		return "", "", false
	}
	return row.ID, row.Took, row.ID != ""
}

func (s *scan) pending() []Pending {
	var pending []Pending
	for _, e := range slices.DeleteFunc(s.entries, func(e *entry) bool { return e.data == nil }) {
		p := decode(e.data)
		p.Line, p.Sum, p.Unfinished = e.line, e.sum, p.Err != nil && !e.ended
		p.Key = vault.Digest(fmt.Sprintf("%s %s %d", e.after, e.sum, e.repeat), 16)
		pending = append(pending, p)
	}
	return pending
}

func decode(data []byte) Pending {
	if len(data) > MaxRow {
		return Pending{Err: fmt.Errorf("the row is longer than %d MiB: drop a long text as a file", MaxRow>>20)}
	}
	if !utf8.Valid(data) {
		return Pending{Err: errors.New("the row is not UTF-8: have the program write it as that")}
	}
	var row struct {
		Text, Session string
		Untrusted     bool
	}
	if err := json.Unmarshal(data, &row); err != nil {
		return Pending{Err: fmt.Errorf(`the row is not one line of UTF-8 JSON like {"text":"…"}: %w`, err)}
	}
	if strings.TrimSpace(row.Text) == "" {
		return Pending{Err: errors.New(`the row has no "text": write it as {"text":"…"}`)}
	}
	return Pending{Text: row.Text, Session: strings.TrimSpace(row.Session), Untrusted: row.Untrusted}
}
