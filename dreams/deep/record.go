package deep

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

// secondLooks is how many of an agent's skipped notes one run asks about again.
const secondLooks = 10

// A memo is what Deep remembers of the note at one path.
type memo struct {
	Filings []*filing        `json:"filings,omitempty"`
	Skips   map[string]*skip `json:"skips,omitempty"` // by the key of a piece
}

// A filing is a piece of a note that has gone to a page. It is recorded before
// the page is written.
type filing struct {
	Units    []string  `json:"units"`
	Page     string    `json:"page"`
	Run      string    `json:"run"`
	At       time.Time `json:"at"`
	Said     time.Time `json:"said"`
	Promoted bool      `json:"promoted,omitempty"`
	Summary  string    `json:"summary,omitempty"` // until it is logged
	Logged   bool      `json:"logged,omitempty"`
	// Proof holds digests of lines that the write adds, until it is known to be made.
	Proof []string `json:"proof,omitempty"`
	// DrainedBy is the run that removed the note.
	DrainedBy string `json:"drainedBy,omitempty"`
}

type skip struct {
	Until    time.Time `json:"until,omitzero"` // zero after a first refusal
	Refusals int       `json:"refusals,omitempty"`
	Model    string    `json:"model,omitempty"`   // whose answers were refused
	Garbled  bool      `json:"garbled,omitempty"` // no check refused the last attempt: the JSON or the page was unusable
}

func (r *run) memo(path string) *memo {
	if r.record.Records[path] == nil {
		r.record.Records[path] = &memo{}
	}
	m := r.record.Records[path]
	if m.Skips == nil {
		m.Skips = map[string]*skip{}
	}
	return m
}

func (r *run) save(paths ...string) error {
	if err := r.record.Save(paths...); err != nil {
		return fatal{err}
	}
	return nil
}

// filed returns the units of the note at path that are on a page.
func (r *run) filed(path string) map[string]bool {
	filed := map[string]bool{}
	for _, f := range r.memo(path).Filings {
		if (f.DrainedBy == "" || r.Vault.Undone(f.DrainedBy)) && !r.Vault.Undone(f.Run) {
			for _, digest := range f.Units {
				filed[digest] = true
			}
		}
	}
	return filed
}

// resting reports whether a piece was skipped, or filed by a run that the user took back.
func (r *run) resting(p piece) bool {
	s := r.memo(p.path).Skips[p.key()]
	// A model's failure is no verdict on the note: another model, or the user, may try again.
	retry := s != nil && s.Refusals > 0 && (s.Model != r.worker.Name() || s.Garbled && !r.Scheduled)
	return s != nil && !s.Until.IsZero() && !retry || r.takenBack(p)
}

func (r *run) takenBack(p piece) bool {
	return slices.ContainsFunc(r.memo(p.path).Filings, func(f *filing) bool { return slices.Equal(f.Units, p.digests) && r.Vault.Undone(f.Run) })
}

// due returns the notes that need work. Skips that have expired are asked about
// again only beside new notes, so that a quiet vault costs nothing.
func (r *run) due(notes []*memory) (due []*memory) {
	looks, fresh := map[string]int{}, false
	for _, n := range notes {
		pieces := r.pieces(n)
		expired := func(p piece) bool {
			s := r.memo(n.path).Skips[p.key()]
			return s != nil && (s.Until.Before(r.Now()) || s.Until.After(r.Now().AddDate(0, 0, 2*r.Config.SkipCacheDays+1))) // or the clock was ahead
		}
		switch {
		case r.Force || len(pieces) == 0 || slices.ContainsFunc(pieces, func(p piece) bool { return !r.resting(p) }):
			n.again, fresh = r.Force, true
			due = append(due, n)
		case slices.ContainsFunc(pieces, r.takenBack):
			r.Say("%s: you took its filing back; change the note, or use --force", n.id)
		case looks[n.origin.Agent] < secondLooks && slices.ContainsFunc(pieces, expired):
			looks[n.origin.Agent]++
			n.again, due = true, append(due, n)
		case slices.ContainsFunc(pieces, r.refusedBefore):
			r.Say("%s: was refused twice; reword the note, or use --force", n.id)
		}
	}
	if !fresh {
		return nil
	}
	return due
}

// rest remembers a skip, for up to a quarter longer than the setting so that
// notes which came together do not come back together.
func (r *run) rest(p piece, s skip) error {
	days := float64(r.Config.SkipCacheDays) * (1 + float64(crc32.ChecksumIEEE([]byte(p.key()))%26)/100)
	s.Until = r.Now().Add(dreams.Interval(days, 24*time.Hour))
	return r.remember(p, &s)
}

func (r *run) remember(p piece, s *skip) error {
	m, pieces := r.memo(p.path), r.pieces(p.memory)
	m.Skips[p.key()] = s
	maps.DeleteFunc(m.Skips, func(key string, _ *skip) bool {
		return !slices.ContainsFunc(pieces, func(p piece) bool { return p.key() == key })
	})
	return r.save(p.path)
}

func (r *run) refusedBefore(p piece) bool {
	s := r.memo(p.path).Skips[p.key()]
	return s != nil && s.Refusals > 0
}

// refuse leaves a piece for the next run, or after a second time for a month.
// The error is for the status, so the model's reasons, which quote, go elsewhere.
func (r *run) refuse(p piece, cause error) error {
	_, checked := errors.AsType[*wiki.Refusal](cause)
	if checked {
		r.Say("%s: refused: %s", p.id, strings.ReplaceAll(cause.Error(), "\n", " "))
		cause = errors.New("the model's answers did not pass the checks")
	}
	if r.refusedBefore(p) {
		s, remedy := skip{Refusals: 2, Model: r.worker.Name()}, "reword the note, or run `somora dream deep --force`"
		if s.Garbled = !checked; errors.Is(cause, gate.ErrUndecided) {
			remedy = "choose another wiki.deep.model, or run `somora dream deep` to try again"
		} else if !checked {
			remedy = "run `somora dream deep` to try again"
		}
		return errors.Join(fmt.Errorf("%w; %s", cause, remedy), r.rest(p, s))
	}
	return errors.Join(fmt.Errorf("%w; the note waits for the next run", cause), r.remember(p, &skip{Refusals: 1}))
}

// proofOf returns digests of the lines that a write adds: those with a source
// mark if there are any, because nobody else writes such lines.
func proofOf(result wiki.Result) []string {
	had := linesOf(result.Before)
	var marked, plain []string
	for line := range bytes.Lines(result.After) {
		switch digest := dreams.Digest(string(line)); {
		case had[digest]:
		case bytes.Index(line, []byte("[^src-")) > 0:
			marked = append(marked, digest)
		case !bytes.HasPrefix(line, []byte("updated:")):
			plain = append(plain, digest)
		}
	}
	if marked != nil {
		return marked
	}
	return plain[max(0, len(plain)-1):]
}

func linesOf(src []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range bytes.Lines(src) {
		lines[dreams.Digest(string(line))] = true
	}
	return lines
}

// recover settles the filings that a crash left in doubt, by looking at their pages.
func (r *run) recover() error {
	s, err := r.Wiki.Snapshot()
	if err != nil {
		return err
	}
	for path, m := range r.record.Records {
		i := slices.IndexFunc(m.Filings, func(f *filing) bool { return f.Proof != nil })
		if i < 0 {
			continue
		}
		if len(s.Unreadable) > 0 {
			return fmt.Errorf("%s cannot be read, so it is not known what the last run has filed", s.Unreadable[0])
		}
		f, pages := m.Filings[i], s.Pages // the page may have been renamed since
		if p, err := s.Page(f.Page); err == nil {
			pages = []*wiki.Page{p}
		}
		made := slices.ContainsFunc(pages, func(p *wiki.Page) bool {
			lines := linesOf(p.Source)
			return slices.ContainsFunc(f.Proof, func(digest string) bool { return lines[digest] })
		})
		if f.Proof = nil; !made {
			m.Filings = slices.Delete(m.Filings, i, i+1)
		}
		if err := r.save(path); err != nil {
			return err
		}
	}
	return nil
}

// forget drops what is on record of notes that are gone, once no undo can bring them back.
func (r *run) forget(listing *vault.Listing) error {
	var changed []string
	expired := vault.Expired(r.Vault.Home(), r.Now(), vault.HistoryAge)
	for path, m := range r.record.Records {
		count, gone, touched := len(m.Filings), listing.Gone(path), false
		for _, f := range m.Filings {
			if gone && f.DrainedBy == "" { // a later note of that name is another note
				f.DrainedBy, touched = f.Run, true
			}
		}
		m.Filings = slices.DeleteFunc(m.Filings, func(f *filing) bool { return gone && expired(f.At) })
		if gone && len(m.Filings) == 0 {
			delete(r.record.Records, path)
			touched = true
		}
		if touched || len(m.Filings) < count {
			changed = append(changed, path)
		}
	}
	return r.save(changed...)
}
