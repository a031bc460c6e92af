package recall

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/recall/vector"
)

// P is being tuned.
var P = struct{ Char, Pair, Relative, Part, Props, Heading, Name, Folder, K1, B, NK1, NB float32 }{0.5, 0.5, 0.4, 0.4, 0.5, 1, 3, 1, 1.2, 0.6, 1.5, 0.75}

// Dump is for tuning.
var Dump func(path []string, line []int32, f [][]float32, q []float32)

const (
	compoundSignal = "compounds"
	titleSignal    = "title"
)

// SignalNames lists the signals.
func SignalNames() []string { return []string{compoundSignal, titleSignal} }

// Signal is one reason for a hit's rank.
type Signal struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Detail string  `json:"detail,omitempty"`
}

func (s *search) uses(name string) bool { return !slices.Contains(s.Without, name) }

func (s *search) explain(*candidate) []Signal { return nil }

type candidate struct {
	*passage
	number  int32
	score   float64
	content *content
	matches []match
}

func (s *search) candidate(number int32) *candidate {
	return &candidate{passage: &s.passages.items[number], number: number}
}

func (s *search) read(c *candidate) error {
	if c.content != nil {
		return nil
	}
	text, err := s.content(c.number)
	c.content, c.matches = &text, s.matches(text.text, c.lang)
	return err
}

func (s *search) like(number int32) float32 {
	if s.vector == nil || s.rowsOf[number] == vector.None {
		return 0
	}
	if s.cosines[number] == 0 {
		s.cosines[number] = s.model.likeness(s.probe.Dot(s.rowsOf[number]))
	}
	return s.cosines[number]
}

func (s *search) rank() ([]*candidate, error) {
	if s.Mode != ModeVectors {
		if err := s.scoreWords(); err != nil {
			return nil, err
		}
	}
	var cs []*candidate
	add := func(n int32) {
		if s.admitted[n] && !s.chosen[n] {
			s.chosen[n] = true
			cs = append(cs, s.candidate(n))
		}
	}
	kw := slices.Clone(s.words.scored)
	slices.SortFunc(kw, func(a, b int32) int { return cmp.Compare(s.words.score[b], s.words.score[a]) })
	for _, n := range kw[:min(len(kw), 80)] {
		add(n)
	}
	if s.vector != nil {
		s.probe = s.model.store.Probe(s.vector)
		var vs []int32
		s.probe.Shortlist(s.rowsOf, s.distances, 1500, func(i int) { vs = append(vs, int32(i)) })
		slices.SortFunc(vs, func(a, b int32) int { return cmp.Compare(s.like(b), s.like(a)) })
		for _, n := range vs[:min(len(vs), 80)] {
			add(n)
		}
	}
	near := func(c *candidate, d int) int32 {
		f := s.files.items[c.file]
		if i := int(c.place) + d; i >= 0 && i < len(f.passages) {
			return f.passages[i]
		}
		return -1
	}
	for _, c := range cs {
		for _, d := range []int{-1, 1} {
			if n := near(c, d); n >= 0 && c.flags&isMessage != 0 {
				add(n)
			}
		}
	}
	var maxKw, maxNote float32 = 1e-6, 1e-6
	for _, c := range cs {
		maxKw, maxNote = max(maxKw, s.words.score[c.number]), max(maxNote, s.notes.score[c.file])
	}
	for _, c := range cs {
		c.score = float64(0.2*s.words.score[c.number]/maxKw + 0.2*s.notes.score[c.file]/maxNote + 0.6*s.like(c.number))
	}
	slices.SortFunc(cs, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	if Dump == nil {
		return cs, nil
	}
	var fb [2]vector.Probe
	for k, top := range []int{3, 8} {
		if s.vector == nil {
			break
		}
		sum := make([]float32, len(s.vector))
		for _, c := range cs[:min(len(cs), top)] {
			if s.rows[c.number] != vector.None {
				s.model.store.AddTo(sum, s.rows[c.number], 1)
			}
		}
		fb[k] = s.model.store.Probe(vector.Normalize(sum))
	}
	period, dated := query.Mentioned(s.parsed.Text, s.now)
	var paths []string
	var lines []int32
	var feats [][]float32
	for _, c := range cs {
		f := s.files.items[c.file]
		if err := s.read(c); err != nil {
			return nil, err
		}
		v := []float32{s.words.score[c.number], s.notes.score[c.file], s.titles[c.file], s.like(c.number)}
		for _, d := range []int{-1, 1, -2, 2} {
			if n := near(c, d); n >= 0 {
				v = append(v, s.words.score[n], s.like(n))
			} else {
				v = append(v, 0, -9)
			}
		}
		var mean, top, cnt, topKw float32
		var centroid float32
		var sum []float32
		if s.vector != nil {
			sum = make([]float32, len(s.vector))
		}
		for _, n := range f.passages {
			if s.vector != nil && s.rows[n] != vector.None {
				mean, top, cnt = mean+s.like(n), max(top, s.like(n)), cnt+1
				s.model.store.AddTo(sum, s.rows[n], 1)
			}
			topKw = max(topKw, s.words.score[n])
		}
		if cnt > 0 {
			centroid = s.model.likeness(vector.Dot(vector.Normalize(sum), s.vector))
		}
		v = append(v, mean/max(cnt, 1), top, centroid, s.like(f.passages[0]), s.words.score[f.passages[0]], topKw)
		var prox, opening float32
		acc := map[[2]int]float32{}
		for i, m := range c.matches {
			if m.at == 1 {
				opening = 1
			}
			if i > 0 && c.matches[i-1].term != m.term {
				d := float32(max(1, m.at-c.matches[i-1].at))
				k := [2]int{min(m.term, c.matches[i-1].term), max(m.term, c.matches[i-1].term)}
				acc[k] = max(acc[k], 1/d)
			}
		}
		for k, a := range acc {
			prox += a * min(s.terms[k[0]].idf*s.terms[k[0]].weight, s.terms[k[1]].idf*s.terms[k[1]].weight)
		}
		var anchor float32
		for _, t := range s.terms {
			if n := Anchors[f.Path][f.Lang.Stem(t.word)]; n > 0 {
				anchor += t.idf * t.weight * saturate(n, 1, 1, 0) / 2
			}
		}
		var in, after float32
		if t := time.Unix(cmp.Or(c.time, f.Date), 0); dated {
			p := period.Around(t)
			if !t.Before(p.From) && t.Before(p.To) {
				in = 1
			} else if !t.Before(p.To) {
				after = float32(math.Exp(-t.Sub(p.To).Hours() / 24 / 7))
			}
		}
		var fbs [2]float32
		for k := range fb {
			if s.vector != nil && s.rows[c.number] != vector.None {
				fbs[k] = s.model.likeness(fb[k].Dot(s.rows[c.number]))
			}
		}
		b := func(x bool) float32 {
			if x {
				return 1
			}
			return 0
		}
		asks := func(n int32) float32 {
			if n < 0 {
				return 0
			}
			t, _ := s.content(n)
			return b(slices.Contains([]byte(t.text[max(0, len(t.text)-3):]), '?'))
		}
		v = append(v, prox, opening, in, after, fbs[0], fbs[1], b(c.flags&tellsTime != 0), float32(c.length), float32(c.place), float32(len(f.passages)),
			float32(len(s.links().inbound[f])), b(c.flags&isMessage != 0), asks(c.number), asks(near(c, -1)), b(c.flags&isProperties != 0), anchor)
		paths, lines, feats = append(paths, f.Path), append(lines, c.line), append(feats, v)
	}
	var known, filler float32
	for _, t := range s.terms {
		if isFiller(t.word) || lang.StopIn(t.word.Text).Has(lang.English) {
			filler += 1 / float32(len(s.terms))
		}
		if t.idf < idf(0, s.stats.passages) {
			known += t.weight * t.idf
		}
	}
	Dump(paths, lines, feats, []float32{s.ideal, float32(len(s.terms)), float32(s.stats.passages), known, s.model.chattiness(s.vector), filler})
	return cs, nil
}

// Anchors is for tuning.
var Anchors map[string]map[string]float32
