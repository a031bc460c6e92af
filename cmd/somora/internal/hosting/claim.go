package hosting

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/denisbrodbeck/machineid"

	"github.com/somora/somora/vault/note"
)

// A Claim says which machine acts.
type Claim struct {
	Name  string    `json:"name"` // for people
	ID    string    `json:"id"`
	Term  int       `json:"term"` // 1 for a first start; each takeover counts on
	Since time.Time `json:"since"`
}

func (c Claim) beats(other Claim) bool {
	return cmp.Or(cmp.Compare(c.Term, other.Term), other.Since.Compare(c.Since), strings.Compare(other.ID, c.ID)) > 0
}

// note returns Host.md. The claim is one word, so that neither a merge nor a
// property editor can make a new one out of two.
func (c Claim) note() []byte {
	return fmt.Appendf(nil, `---
host: %q
claim: %s/%d/%d
---
# Host

somora acts on this vault from **%s**. On any other machine it only searches.

To move the work, run `+"`somora service takeover`"+` on the new machine. Editing or deleting this note changes nothing.
`, c.Name, c.ID, c.Term, c.Since.UnixMilli(), c.Name)
}

func parse(src []byte) (c Claim, err error) {
	n := note.Parse(src)
	for _, text := range n.Strings("claim") {
		if words := strings.Split(strings.TrimSpace(text), "/"); len(words) == 3 && words[0] != "" {
			term, badTerm := strconv.ParseUint(words[1], 10, 30)
			since, badTime := strconv.ParseUint(words[2], 10, 46)
			if badTerm == nil && badTime == nil && term > 0 {
				return Claim{tidy(strings.Join(n.Strings("host"), " ")), words[0], int(term), time.UnixMilli(int64(since)).UTC()}, nil
			}
		}
	}
	return c, errors.New("it has no claim property as somora writes it")
}

// untouched reports whether src holds nothing of the user's.
func untouched(src []byte) bool {
	c, err := parse(src)
	return err == nil && bytes.Equal(src, c.note())
}

// tidy makes a machine's name fit for a note and a message.
func tidy(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-. ", r) {
			return r
		}
		return '-'
	}, name)
	return cmp.Or(fmt.Sprintf("%.64s", name), "an unnamed machine")
}

// A place is a vault folder on a machine. machine is empty if it is not known.
// The first half of id is the same for all folders on the machine.
type place struct {
	name, machine, id string
	mirrored          bool // Syncthing may keep it in step with another folder here
}

// beside reports whether a claim is that of another folder on this machine.
func (p place) beside(c Claim) bool {
	return c.ID != p.id && strings.HasPrefix(c.ID, p.id[:len(p.id)/2])
}

func mirrored(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".stfolder"))
	return err == nil || filepath.Dir(dir) != dir && mirrored(filepath.Dir(dir))
}

func here(root string) place {
	name, _ := os.Hostname()     // either is enough,
	machine, _ := machineid.ID() // and containers often have none
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	sum := func(words ...string) string {
		return fmt.Sprintf("%.8x", sha256.Sum256([]byte("somora\n"+strings.Join(words, "\n"))))
	}
	at := place{name: tidy(name), id: sum(machine, name, "") + sum(machine, name, root), mirrored: mirrored(root)}
	if machine != "" {
		at.machine = sum(machine)
	}
	return at
}
