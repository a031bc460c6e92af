package tool

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/somora/somora/vault"
)

// A Turn is what a tool may know of the turn that calls it. Its fields change
// only between calls; its methods are safe for concurrent use.
type Turn struct {
	Job     string // its id
	Agent   string
	Session string    // as a job must spell it to reach this conversation
	Words   string    // what the user typed into this turn; "" if no user did
	Run     vault.Run // groups its writes for undo
	Mode    Mode      // the zero value asks

	Local  bool // its model may see private text
	Vision bool // its model takes images
	Room   int  // how many bytes of one result its model can take; 0 for [MaxResult]

	// Workspace is the folder that the agent's settings ask for, or "". Project is
	// a builder's pinned folder, and then the only one that it writes. Tools hold
	// both against the config; see [Config.Folder].
	Workspace, Project string

	Tools  Filter
	Skills Filter

	private, untrusted atomic.Bool

	mu        sync.Mutex
	addresses map[string]bool // true if the turn was given it, false if its model made it up
}

// Mark notes that the turn has seen private or untrusted text. No mark comes off.
func (t *Turn) Mark(private, untrusted bool) {
	t.private.CompareAndSwap(false, private)
	t.untrusted.CompareAndSwap(false, untrusted)
}

// Private reports whether the turn holds text that only local models may see.
func (t *Turn) Private() bool { return t.private.Load() }

// Untrusted reports whether the turn holds fetched, clipped or dropped text.
func (t *Turn) Untrusted() bool { return t.untrusted.Load() }

// Keep takes all tools away from the turn but those that a pattern covers.
func (t *Turn) Keep(patterns ...string) { t.Tools = t.Tools.And(Filter{Only: [][]string{patterns}}) }

// Hide takes tools away from the turn.
func (t *Turn) Hide(patterns ...string) { t.Tools = t.Tools.And(Filter{Deny: patterns}) }

// See notes the web addresses in a text that the turn was given. No model may
// have written that text.
func (t *Turn) See(text string) { t.Give(Addresses(text)...) }

// Give notes web addresses that the turn was given.
func (t *Turn) Give(addresses ...string) { t.given(addresses, false) }

// Saw reports whether the turn was given a web address.
func (t *Turn) Saw(address string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.addresses[addressKey(address)]
}

// given records addresses. Those in a tool's result may be an echo of the call.
func (t *Turn) given(addresses []string, mayEcho bool) {
	for _, address := range addresses {
		t.record(address, true, !mayEcho)
	}
}

// wrote records the addresses in a call, so that none comes back as given.
func (t *Turn) wrote(input json.RawMessage) {
	for tokens := json.NewDecoder(bytes.NewReader(input)); ; {
		token, err := tokens.Token()
		if err != nil {
			return // bad arguments are the tool's to report
		}
		text, _ := token.(string)
		for _, address := range Addresses(text) {
			t.record(address, false, false)
		}
	}
}

func (t *Turn) record(address string, given, replace bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.addresses == nil {
		t.addresses = map[string]bool{}
	}
	if _, known := t.addresses[addressKey(address)]; replace || !known {
		t.addresses[addressKey(address)] = given
	}
}

// addressKey drops what never reaches a server.
func addressKey(address string) string {
	address, _, _ = strings.Cut(address, "#")
	return strings.TrimSuffix(address, "/")
}

var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)https?://(?:[^\\s<>\"`()\\[\\]|，。]|\\([^\\s<>\"()]*\\))+")
})

// Addresses returns the web addresses in a text, without the punctuation after them.
func Addresses(text string) []string {
	if !strings.Contains(text, "://") {
		return nil
	}
	found := addressPattern().FindAllString(text, -1)
	for i := range found {
		found[i] = strings.TrimRight(found[i], ".,;:!?*'")
	}
	return found
}
