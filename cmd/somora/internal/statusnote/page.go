package statusnote

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// somora's part of the note lies between two comments. The first says what the
// property was and what the text summed to when it was written, which is how a
// change by the user is known. The second holds the [Ledger].
const (
	opening = "%% somora writes from here "
	closing = "%% somora writes to here "
)

var patterns = sync.OnceValue(func() (p struct{ tick, mutable *regexp.Regexp }) {
	p.tick = regexp.MustCompile(`(?m)^\s*[-*+] \[[xX]\] .*%%run:([\w-]+):(\d+)%%`)
	// What a tick, a plugin's date after it, or a renamed note changes.
	p.mutable = regexp.MustCompile(`(?m)^- \[.\]|(?:%%run:.*)$|\[\[.*?\]\]|\s`)
	return p
})

// A Ledger is what the host leaves in the note for a machine that takes over.
// It travels as markdown, which every sync service carries.
type Ledger struct {
	Home    string   // that wrote it
	Records int      // how many .jsonl and .yaml files the agents folder has there
	Open    int      // how many jobs run or wait
	Traces  []string // see [inbox.Inbox.Traces]
}

// A tick asks to undo a run, for the nth time.
type tick struct {
	run string
	n   int
}

// A page is one version of the note.
type page struct {
	before, after []byte // the properties, and the user's own text
	edited        bool   // the user has written in somora's part
	ticks         []tick
	ledger        Ledger

	paused, stated bool // stated is false if the properties cannot be read
	toggled        bool // the property is not what it was when somora wrote
}

func parse(src []byte) page {
	n := note.Parse(src)
	p := page{before: src}
	values := n.Strings("paused")
	p.stated = len(values) > 0 || n.PropsErr == nil && !n.Frontmatter.Empty()
	// Whatever is not a clear no is taken for a wish to stop.
	p.paused = slices.ContainsFunc(values, func(value string) bool {
		return !slices.Contains([]string{"false", "no", "n", "off", "0", "nein", "aus", "falsch"}, strings.ToLower(strings.TrimSpace(value)))
	})
	for _, m := range patterns().tick.FindAllSubmatch(src, -1) {
		count, _ := strconv.Atoi(string(m[2])) // digits
		p.ticks = append(p.ticks, tick{string(m[1]), count})
	}

	start, end := bytes.Index(src, []byte(opening)), bytes.LastIndex(src, []byte(closing))
	if start < 0 && end < 0 {
		p.edited = len(bytes.TrimSpace(src[n.Frontmatter.End:])) > 0 // a note of the user's with this name
		return p
	}
	var head, foot map[string]string
	var body, rest []byte
	if start >= 0 {
		p.before = src[:start]
		head, body = fields(src[start:])
	} else {
		start = min(n.Frontmatter.End, end)
		p.before, body = src[:start], src[start:]
	}
	if from := len(src) - len(body); end >= from {
		foot, rest = fields(src[end:])
		body, p.after = src[from:end], rest
	}
	p.edited = head["sum"] != sum(body)
	p.toggled = p.stated && head["paused"] != strconv.FormatBool(p.paused)
	p.ledger.Home, p.ledger.Traces = foot["home"], strings.FieldsFunc(foot["ran"], func(r rune) bool { return r == ',' })
	p.ledger.Records, _ = strconv.Atoi(foot["records"]) // 0 warns of nothing
	p.ledger.Open, _ = strconv.Atoi(foot["open"])
	return p
}

// fields reads the name=value words of a comment, and returns what follows it.
func fields(src []byte) (map[string]string, []byte) {
	line, rest, _ := bytes.Cut(src, []byte("\n"))
	if end := bytes.Index(line[2:], []byte("%%")) + 4; end >= 4 && len(bytes.TrimSpace(line[end:])) > 0 {
		line, rest = line[:end], src[end:] // the user has typed on after it
	}
	found := map[string]string{}
	for word := range strings.FieldsSeq(string(line)) {
		if name, value, ok := strings.Cut(word, "="); ok {
			found[name] = value
		}
	}
	return found, rest
}

func sum(body []byte) string {
	return vault.Digest(patterns().mutable.ReplaceAll(body, nil), 8)
}

// ownText returns what the user has written outside somora's part, but for the pause.
func (p page) ownText() string {
	before, err := note.RemoveProperty(p.before, "paused")
	if err != nil {
		before = p.before
	}
	return note.OneLine(string(before) + string(p.after))
}

// with returns the page with a new part of somora's.
func (p page) with(paused bool, body string, l Ledger) []byte {
	before := p.before
	set := func(key string, value any) {
		if next, err := note.SetProperty(before, key, value); err == nil { // broken properties are the user's to mend
			before = next
		}
	}
	n := note.Parse(before)
	if p.paused != paused || len(n.Strings("paused")) == 0 {
		set("paused", paused)
	}
	if len(n.Strings("somora")) == 0 {
		set("somora", "local")
	}
	if len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		before = append(slices.Clip(before), '\n')
	}
	return fmt.Appendf(nil, "%s%spaused=%t sum=%s %%%%\n%s%shome=%s records=%d open=%d ran=%s %%%%\n%s",
		before, opening, paused, sum([]byte(body)), body, closing, l.Home, l.Records, l.Open, strings.Join(l.Traces, ","), p.after)
}
