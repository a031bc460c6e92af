package recall

import (
	"encoding/binary"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
	"github.com/somora/somora/vault"
)

// The sources.
const (
	SourceWiki    = "wiki"
	SourceVault   = "vault"
	SourceMemory  = "memory"
	SourceSession = "session"
)

// A record is what the index stores about a file.
type record struct {
	Path     string      `json:"path"`
	RawPath  []byte      `json:"rawPath,omitempty"` // a path that is not UTF-8, which JSON would alter
	Stamp    uint64      `json:"stamp"`             // 0: read it again when it is next listed
	Source   string      `json:"source"`
	Agent    string      `json:"agent,omitempty"` // who alone may find it
	Lang     lang.Lang   `json:"lang,omitempty"`
	Title    string      `json:"title,omitempty"` // where it is not the file's name
	Tags     []string    `json:"tags,omitempty"`
	Props    [][2]string `json:"props,omitempty"` // keys and values, in lower case
	Links    []string    `json:"links,omitempty"`
	Local    bool        `json:"local,omitempty"` // has the property `somora: local`
	Template bool        `json:"template,omitempty"`
	Date     int64       `json:"date,omitempty"` // its own, in epoch seconds
	Modified int64       `json:"modified"`
	Skipped  string      `json:"skipped,omitempty"`
	Tail     *tail       `json:"tail,omitempty"`
}

func (r *record) restorePath() {
	if r.RawPath != nil {
		r.Path = string(r.RawPath)
	}
}

// name is the file's name without its extension.
func (r *record) name() string { return norm.NFC.String(vault.BareName(r.Path)) }

func (r *record) title() string {
	if r.Title != "" {
		return r.Title
	}
	return r.name()
}

// A passage is a chunk of a file, less its text.
type passage struct {
	file   int32
	length int32 // in terms
	lang   lang.Lang
	flags  flags
	place  int32 // among its file's passages
	line   int32
	asked  uint32     // of a message: the hash of the user's message that it is or answers
	time   int64      // of a message, in epoch seconds
	key    vector.Key // zero: it gets no vector
}

type flags uint8

const (
	inUse flags = 1 << iota
	isMessage
	isPrivate
	isProperties
	isQuestion // a message that ends by asking
)

// A content is the part of a passage that is read from disk when needed.
type content struct {
	endLine, page int
	headings      string // one a line, outermost first
	summary       string // of properties: what stands for them in the vector
	text          string
}

func (c content) heading() string { return c.headings[strings.LastIndexByte(c.headings, '\n')+1:] }

// meaning returns the text that the passage's vector is made from.
func meaning(r *record, p *passage, c content) string {
	if p.flags&isMessage != 0 {
		return c.text
	}
	if p.flags&isProperties != 0 {
		c.text = c.summary
	}
	title := r.title()
	first, rest, _ := strings.Cut(c.headings, "\n")
	if strings.EqualFold(first, title) {
		c.headings = rest
	}
	if c.headings != "" {
		title += ": " + strings.ReplaceAll(c.headings, "\n", ", ")
	}
	return strings.TrimSpace(title + "\n" + c.text)
}

// A stored passage is its fixed fields, and then its content.
const passageBytes = 4 + 4 + 1 + 1 + 4 + 4 + 4 + 8 + len(vector.Key{})

var order = binary.LittleEndian

func encodePassage(p *passage, c content) []byte {
	b := make([]byte, 0, passageBytes+16+len(c.headings)+len(c.summary)+len(c.text))
	b = order.AppendUint32(order.AppendUint32(b, uint32(p.file)), uint32(p.length))
	b = append(b, byte(p.lang), byte(p.flags))
	b = order.AppendUint32(order.AppendUint32(b, uint32(p.place)), uint32(p.line))
	b = order.AppendUint64(order.AppendUint32(b, p.asked), uint64(p.time))
	b = append(b, p.key[:]...)
	for _, n := range []int{c.endLine, c.page, len(c.headings), len(c.summary)} {
		b = order.AppendUint32(b, uint32(n))
	}
	return append(append(append(b, c.headings...), c.summary...), c.text...)
}

func decodePassage(b []byte) passage {
	return passage{
		file: int32(order.Uint32(b)), length: int32(order.Uint32(b[4:])), lang: lang.Lang(b[8]), flags: flags(b[9]),
		place: int32(order.Uint32(b[10:])), line: int32(order.Uint32(b[14:])),
		asked: order.Uint32(b[18:]), time: int64(order.Uint64(b[22:])), key: vector.Key(b[30:]),
	}
}

func decodeContent(b []byte) content {
	b = b[passageBytes:]
	headings, summary, all := order.Uint32(b[8:]), order.Uint32(b[12:]), string(b[16:])
	return content{
		endLine: int(order.Uint32(b)), page: int(order.Uint32(b[4:])),
		headings: all[:headings], summary: all[headings:][:summary], text: all[headings+summary:],
	}
}

// content reads a passage's text. The caller holds the lock.
func (x *Index) content(number int32) (c content, err error) {
	err = x.view.Stored(number, func(stored []byte) { c = decodeContent(stored) })
	return c, err
}
