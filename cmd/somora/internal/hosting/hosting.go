// Package hosting decides which of the machines that share a synced vault acts.
//
// Host.md in the agents folder holds a [Claim]. A sync service may delete it,
// bring an old one back or set a conflict copy beside it, so each home also
// remembers the strongest claim that it has seen. Every machine ranks claims the
// same way, and so they agree once the files have met:
//
//   - A later takeover beats an earlier one, and both beat a first start.
//   - Among equals the older claim wins.
//   - Only the host writes Host.md, and only to make it say what is so.
//
// A claim names a vault folder on a machine, not a home. A new home for the same
// folder therefore acts at once, and a lock keeps two from acting together.
//
// A vault that was copied or moved on one machine comes with the claim of its
// former folder. A home that is new to it starts as if it had none. Should the
// two folders be synced after all, they meet as two first starts do.
package hosting

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

// RecordFile is the home's memory of who acts.
const RecordFile = "host.jsonl"

// ErrTwin is the reason why a second home on the host's machine waits.
var ErrTwin = fmt.Errorf("%w: another somora on this machine, with another SOMORA_HOME, serves this vault; this one starts to act when that one stops", vault.ErrReadOnly)

// A record only ever gains fields.
type record struct {
	Home    string `json:"home"`              // tells this home from any other
	Self    string `json:"self,omitempty"`    // the id under which it is known
	Machine string `json:"machine,omitempty"` // on which Self was given
	Folder  string `json:"folder,omitempty"`  // the id of the place where it last acted
	Claim   Claim  `json:"claim,omitzero"`
}

// A Seat is one home's part in the choice. It is safe for concurrent use.
type Seat struct {
	vault   *vault.Vault
	serving bool
	file    string
	place   func() place

	mu          sync.Mutex
	known, kept record
	unlock      func() error
}

// Open reads the home's memory. Only a seat that is serving claims a vault.
func Open(v *vault.Vault, serving bool) *Seat {
	s := &Seat{vault: v, serving: serving, file: path.Join(v.AgentsDir(), "Host.md")}
	s.place = sync.OnceValue(func() place { return here(v.Root()) })
	rows, _ := vault.ReadRows[record](filepath.Join(v.Home(), RecordFile)) // without it, Host.md tells
	for _, row := range rows {
		s.known, s.kept = row, row
	}
	if serving && s.known.Machine != "" && s.place().machine != "" && s.known.Machine != s.place().machine { // the home has been copied here
		s.known = record{Claim: s.known.Claim}
	}
	s.known.Home = cmp.Or(s.known.Home, rand.Text()[:10])
	return s
}

// File returns the vault path of Host.md.
func (s *Seat) File() string { return s.file }

// HomeID tells this home from every other, on any machine.
func (s *Seat) HomeID() string { return s.known.Home }

// Host returns the strongest claim that has been seen, or a zero one.
func (s *Seat) Host() Claim {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known.Claim
}

// Look reads the claims. It returns nil if this home may act, and otherwise the
// reason, which wraps [vault.ErrReadOnly]. It writes nothing to the vault.
func (s *Seat) Look() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	unreadable := s.gather()
	// A home that cannot be written has Host.md alone, and every write reports it.
	defer func() { _ = s.remember() }()
	switch host := s.known.Claim; {
	case host.ID == "" && unreadable != nil:
		return fmt.Errorf("%w: %s does not say which machine acts (%s); to make it this one, run `somora service takeover`", vault.ErrReadOnly, s.file, unreadable.Error())
	case host.ID != "" && !s.mine(host):
		return fmt.Errorf("%w: %s names %s as the machine that acts; to make it this one, run `somora service takeover`", vault.ErrReadOnly, s.file, s.describe(host))
	}
	return s.exclude()
}

func (s *Seat) describe(host Claim) string {
	if host.Name == s.place().name {
		return "another folder on " + host.Name + ", which this one may be synced with,"
	}
	return host.Name
}

// gather takes in Host.md and its copies, and says why the former is no claim.
func (s *Seat) gather() (unreadable error) {
	if s.vault.Check() != nil {
		return nil //nolint:nilerr // the memory stands until the vault is back
	}
	for _, file := range append(s.vault.ConflictCopies(s.file), s.file) {
		claim, err := s.read(file)
		if err == nil && claim.beats(s.known.Claim) && !s.leftOver(claim) {
			s.known.Claim = claim
		}
		if unreadable = err; errors.Is(err, fs.ErrNotExist) {
			unreadable = nil
		}
	}
	return unreadable
}

// leftOver reports whether a claim merely came along with a copy of the vault.
func (s *Seat) leftOver(c Claim) bool {
	return c.ID != s.known.Self && s.known.Folder != s.place().id && s.place().beside(c) && !s.place().mirrored
}

func (s *Seat) read(file string) (Claim, error) {
	src, err := s.vault.Read(file)
	if err != nil {
		return Claim{}, err
	}
	return parse(src)
}

func (s *Seat) mine(c Claim) bool {
	if c.ID != s.known.Self && c.ID == s.place().id {
		s.known.Self, s.known.Machine = c.ID, s.place().machine
	}
	return c.ID == s.known.Self
}

// Lock takes a name on this machine. It is replaced on a fake clock, which stands
// still while anything waits on a socket.
var Lock = lock

// exclude keeps two homes on one machine from serving one folder.
func (s *Seat) exclude() error {
	if !s.serving || s.unlock != nil {
		return nil
	}
	var taken bool
	// A system that allows no lock must not stop the service.
	if s.unlock, taken = Lock("somora-"+s.place().id, s.vault.Root()); taken {
		return ErrTwin
	}
	return nil
}

func (s *Seat) remember() error {
	if s.known == s.kept || s.known.Claim.ID == "" {
		return nil
	}
	if s.known.Machine == "" {
		s.known.Machine = s.place().machine
	}
	err := vault.ReplaceRecord(filepath.Join(s.vault.Home(), RecordFile), []record{s.known})
	if err == nil {
		s.kept = s.known
	}
	return err
}

// Mend is for a serving seat whose [Seat.Look] has returned nil. It claims a
// vault that has no host, and brings Host.md back if it is gone or outdated.
func (s *Seat) Mend() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known.Claim.ID == "" {
		return s.claim(1)
	}
	if err := s.write(s.known.Claim); err != nil {
		return err
	}
	return s.remember()
}

// TakeOver makes this machine the host. The vault must be writable.
func (s *Seat) TakeOver() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.gather() // what cannot be read is replaced
	// Also over a first start whose claim has not arrived yet.
	return s.claim(max(s.known.Claim.Term, 1) + 1)
}

func (s *Seat) claim(term int) error {
	at := s.place()
	c := Claim{Name: at.name, ID: at.id, Term: term, Since: time.Now().UTC().Truncate(time.Millisecond)}
	if err := s.write(c); err != nil {
		return err
	}
	s.known.Claim, s.known.Self, s.known.Machine = c, c.ID, at.machine
	return s.remember()
}

// write makes Host.md hold c, unless a stronger claim has just arrived, and
// removes the conflict copies that hold nothing but a claim.
func (s *Seat) write(c Claim) error {
	src, err := s.vault.Read(s.file)
	var run vault.Run
	if errors.Is(err, fs.ErrNotExist) {
		err = s.vault.Create(run, s.file, c.note())
	} else if err == nil {
		if !untouched(src) {
			run = vault.NewRun("Write Host.md again")
		}
		err = s.vault.Edit(run, s.file, func(src []byte) ([]byte, error) {
			if old, err := parse(src); err == nil && !c.beats(old) && !s.leftOver(old) {
				return src, nil
			}
			return c.note(), nil
		})
	}
	if err != nil {
		return err
	}
	for _, file := range s.vault.ConflictCopies(s.file) {
		src, _ := s.vault.Read(file) // then it is not untouched
		if old, _ := parse(src); untouched(src) && (!old.beats(c) || s.leftOver(old)) {
			err = errors.Join(err, s.vault.Remove(vault.Run{}, file, src))
		}
	}
	s.known.Folder = s.place().id
	return err
}

// Close lets another home on this machine serve the vault.
func (s *Seat) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlock != nil {
		err = s.unlock()
	}
	s.unlock, s.serving = nil, false
	return err
}
