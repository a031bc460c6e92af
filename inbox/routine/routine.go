// Package routine asks the requests that are kept as notes in the agents'
// routines/ folders: on a schedule, or when a note that matches a filter has
// settled.
//
// The note says what and when. What has run is in the home's routines.jsonl,
// out of reach of sync services. The package promises:
//
//   - A firing is on record before it is submitted, and runs at most once.
//   - A routine starts from the moment at which this home first sees it switched
//     on: it makes up for no earlier time, and fires for no earlier note.
//   - A note that cannot be understood does not run, and [Runner.List] says why.
//   - One timer is set, for the next thing that is due, and none if nothing is.
package routine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/somora/somora/recall/query"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

// The limits of routines.
const (
	maxNote     = 256 << 10
	maxPerAgent = 50
	maxPerDay   = 500 // firings of all routines together
	maxFailures = 3   // in a row
	maxChain    = 5   // firings that have each set off the next
	maxMadeUp   = 24  // missed runs
	maxSettle   = 24 * time.Hour

	watchPerDay = 20
	settle      = 2 * time.Minute
)

// A Routine is what a note asks for.
type Routine struct {
	Request string
	Off     bool
	// Trigger is the property that says when, as it was understood.
	Trigger string

	schedule schedule // nil for a watch
	missed   string   // "skip", "once", "all", or empty for a run that is a few hours late
	zone     *time.Location

	filter string
	repeat bool
	settle time.Duration

	cooldown time.Duration
	perDay   int
	model    string
	changed  time.Duration // how far back changed notes are shown
	tasks    bool
}

// Triggers lists the properties that say when a routine runs.
func Triggers() []string { return []string{"every", "daily", "weekly", "at", "cron", "when"} }

// Parse reads a routine's note. Times are in zone unless the note names another.
// The error says what to correct.
func Parse(data []byte, zone *time.Location) (*Routine, error) {
	if len(data) > maxNote {
		return nil, fmt.Errorf("it is larger than %d KiB: move the long text to another note", maxNote>>10)
	}
	text, err := extract.Text(data)
	if err != nil {
		return nil, err
	}
	n := note.Parse([]byte(text))
	if n.PropsErr != nil {
		return nil, fmt.Errorf(`its properties cannot be read (%w): put quotes around a value that starts with * or holds ": "`, n.PropsErr)
	}
	p := properties{values: map[string][]string{}}
	for _, key := range slices.Sorted(maps.Keys(n.Props)) {
		p.add(key, n.Strings(key))
	}
	r := &Routine{Request: n.Body(), zone: zone, model: p.text("model")}
	if values, set := p.values["enabled"]; set { // Obsidian leaves a new checkbox empty
		if r.Off = len(values) == 0 || !p.flag("enabled"); r.Off && p.err == nil {
			return r, nil
		}
	}
	if name := p.text("timezone"); name != "" {
		if r.zone, err = time.LoadLocation(name); err != nil {
			p.fail("timezone", "write a name such as Europe/Berlin")
		}
	}
	r.cooldown, r.changed, r.settle = p.duration("cooldown"), p.duration("changed"), cmp.Or(p.duration("settle"), settle)
	r.repeat, r.tasks, r.perDay = p.flag("repeat"), p.flag("tasks"), p.number("maxperday")
	if r.missed = strings.TrimPrefix(strings.ToLower(p.text("missed")), "catchup"); !slices.Contains([]string{"", "skip", "once", "all"}, r.missed) {
		p.fail("missed", "write skip, once or all")
	}
	if r.settle > maxSettle {
		p.fail("settle", "write at most 1d")
	}
	if p.err == nil {
		p.err = r.readTrigger(p)
	}
	if p.err == nil && r.Request == "" {
		p.err = errors.New("it asks for nothing: write the request below the properties")
	}
	return r, p.err
}

func (r *Routine) readTrigger(p properties) (err error) {
	set := slices.DeleteFunc(Triggers(), func(key string) bool { return len(p.values[key]) == 0 })
	_, emptyWatch := p.values["when"]
	switch {
	case len(set) == 0 && emptyWatch:
		return errors.New("when is empty: write a filter such as tag:meeting; a # starts a comment there")
	case len(set) == 0:
		return errors.New("it does not say when to run: begin the note with one of the properties " + strings.Join(Triggers(), ", "))
	case len(set) > 1:
		return fmt.Errorf("it has both %s and %s: keep one, or make two routines", set[0], set[1])
	}
	key, values := set[0], p.values[set[0]]
	r.Trigger = key + ": " + strings.Join(values, ", ")
	if key == "when" {
		r.perDay = cmp.Or(r.perDay, watchPerDay)
		r.filter, err = readFilter(strings.Join(values, " "))
	} else {
		r.schedule, err = readSchedule(key, values, r.zone)
	}
	if err != nil {
		return fmt.Errorf("%.200s: %w", r.Trigger, err)
	}
	return nil
}

// readFilter refuses plain words, which only rank and so would match every note.
func readFilter(text string) (string, error) {
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.HasPrefix(word, "#") && !strings.Contains(text, `"`) {
			words[i] = "tag:" + word[1:]
		}
	}
	text = strings.Join(words, " ")
	q, err := query.Parse(text, time.Now())
	if err != nil {
		return "", err
	}
	loose := len(strings.Fields(q.Text))
	for _, f := range q.Filters {
		if f.Kind == query.Phrase && !f.Not {
			loose -= len(strings.Fields(f.Value))
		}
	}
	if loose > 0 || len(q.Filters) == 0 {
		return "", errors.New(`write only filters, such as tag:meeting or path:Clippings; a property needs quotes, as in "[status:done]"`)
	}
	return text, nil
}

// properties reads values by type, and keeps the first mistake.
type properties struct {
	values map[string][]string
	err    error
}

// add takes a property in any case, and with or without dashes. Plugins add
// properties of their own, so only those that look meant for us are mistakes.
func (p *properties) add(key string, values []string) {
	name := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(strings.TrimSpace(key)))
	if _, twice := p.values[name]; twice {
		p.err = cmp.Or(p.err, fmt.Errorf("it has the property %.50q twice: keep one", key))
	}
	for _, value := range values {
		if value = note.OneLine(value); value != "" {
			p.values[name] = append(p.values[name], value)
		}
	}
	p.values[name] = slices.Clip(p.values[name])
	meant := map[string]string{
		"disabled": "enabled", "active": "enabled", "paused": "enabled", "tz": "timezone", "limit": "maxPerDay",
		"cooldownms": "cooldown", "maxfiresperday": "maxPerDay", "monthly": "cron", "hourly": "every", "schedule": "every, daily, weekly or cron",
	}[name]
	for _, known := range []string{"enabled", "timezone", "cooldown", "maxPerDay", "missed", "repeat", "settle"} {
		if slip(name, strings.ToLower(known)) {
			meant = known
		}
	}
	if meant != "" {
		p.err = cmp.Or(p.err, fmt.Errorf("the property %.50q does nothing: use %s", key, meant))
	}
}

// slip reports whether a differs from b, but only in two letters side by side.
func slip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a != b && len(a) <= 2 && len(b) <= 2
}

func (p *properties) text(key string) string { return strings.Join(p.values[key], " ") }

func (p *properties) fail(key, remedy string) {
	p.err = cmp.Or(p.err, fmt.Errorf("%s: %.100s: %s", key, p.text(key), remedy))
}

func (p *properties) flag(key string) bool {
	switch strings.ToLower(p.text(key)) {
	case "true", "yes", "on", "ja", "1":
		return true
	case "false", "no", "off", "nein", "0", "":
	default:
		p.fail(key, "write true or false")
	}
	return false
}

func (p *properties) number(key string) int {
	n, err := strconv.Atoi(p.text(key))
	if p.text(key) != "" && (err != nil || n < 1 || n > maxPerDay) {
		p.fail(key, fmt.Sprintf("write a number from 1 to %d", maxPerDay))
	}
	return n
}

func (p *properties) duration(key string) time.Duration {
	d, err := readDuration(p.text(key))
	if p.text(key) != "" && err != nil {
		p.fail(key, err.Error())
	}
	return d
}

func digest(text string) string { return vault.Digest(text, 16) }
