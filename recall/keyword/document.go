package keyword

import (
	"encoding/binary"
	"slices"

	segment "github.com/blugelabs/bluge_segment_api"
)

const (
	keyField    = "_id"
	numberBytes = 4
)

// A Doc is a document ready to be indexed.
type Doc struct {
	fields []field
}

// NewDoc returns a document that Apply removes when given key. Many documents
// may share a key.
func NewDoc(key string) *Doc {
	fields := make([]field, 1, 4)
	fields[0] = field{name: keyField, terms: []term{{[]byte(key), 1}}}
	return &Doc{fields}
}

// Store gives d the number that postings report, which no other document in the
// index may have, and the bytes to keep with it. Every Doc needs both.
func (d *Doc) Store(number int32, stored []byte) {
	value := make([]byte, 0, numberBytes+len(stored))
	d.fields[0].value = append(binary.LittleEndian.AppendUint32(value, uint32(number)), stored...)
}

// Add indexes terms, which it sorts, in the named field.
func (d *Doc) Add(name string, terms []string) {
	if len(terms) == 0 {
		return
	}
	slices.Sort(terms)
	size := 0
	for _, t := range terms {
		size += len(t)
	}
	f := field{name: name, terms: make([]term, 0, len(terms))}
	text := make([]byte, 0, size)
	for i, t := range terms {
		if i == 0 || t != terms[i-1] {
			text = append(text, t...)
			f.terms = append(f.terms, term{text: text[len(text)-len(t):]})
		}
		f.terms[len(f.terms)-1].count++
	}
	d.fields = append(d.fields, f)
}

// The types below present a Doc to bluge.

type document struct{ *Doc }

func (document) Analyze() {}

func (d document) EachField(visit segment.VisitField) {
	for i := range d.fields {
		visit(&d.fields[i])
	}
}

type field struct {
	name  string
	value []byte
	terms []term
}

func (f *field) Name() string         { return f.name }
func (f *field) Length() int          { return len(f.terms) }
func (f *field) Value() []byte        { return f.value }
func (f *field) Index() bool          { return true }
func (f *field) Store() bool          { return f.value != nil }
func (f *field) IndexDocValues() bool { return false }

func (f *field) EachTerm(visit segment.VisitTerm) {
	for i := range f.terms {
		visit(&f.terms[i])
	}
}

type term struct {
	text  []byte
	count int
}

func (t *term) Term() []byte                       { return t.text }
func (t *term) Frequency() int                     { return t.count }
func (t *term) EachLocation(segment.VisitLocation) {}

type keyTerm string

func (keyTerm) Field() string  { return keyField }
func (k keyTerm) Term() []byte { return []byte(k) }
