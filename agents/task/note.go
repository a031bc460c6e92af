package task

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// The values of a task's status.
const (
	Todo      = "todo"
	Draft     = "draft" // it does not start
	Doing     = "doing"
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// The properties of a task. The last two are somora's.
const (
	propOwner    = "owner"
	propStatus   = "status"
	propDepends  = "depends_on"
	propID       = "task_id"
	propAttempts = "attempts" // that have ended and are shown in the note
)

const maxNoteBytes = 1 << 20

// A Task is a note in the tasks folder.
type Task struct {
	Name      string   `json:"name"`
	Path      string   `json:"path"`
	Owner     string   `json:"owner,omitempty"`
	Status    string   `json:"status"`
	DependsOn []string `json:"dependsOn,omitempty"`
	Text      string   `json:"text,omitempty"` // with its results
	// Waits says why a task that is to do has not started. Problem says what the user must correct.
	Waits   string `json:"waits,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Job is that of its latest attempt, for `somora trace`.
	Job       string `json:"job,omitempty"`
	Private   bool   `json:"private,omitempty"`
	Untrusted bool   `json:"untrusted,omitempty"`
}

// A page is a task as its note has it.
type page struct {
	Task
	key      string // its name, folded
	id       string
	attempts int
	sent     bool   // it ends in the send mark
	digest   string // of what it asks for
	hash     string // of the file
	stamp    uint64
	changed  time.Time
	unread   *vault.File // if the rest is only what its record says
}

// fold makes the spellings of one name equal.
func fold(name string) string {
	return strings.ToLower(norm.NFC.String(note.OneLine(name)))
}

// bare makes the spellings of a key or a status equal.
func bare(word string) string {
	return strings.Join(strings.FieldsFunc(fold(word), func(r rune) bool { return r == ' ' || r == '-' || r == '_' }), "")
}

// statusOf reads a status as people spell it. It returns "" for any other word.
func statusOf(word string) string {
	switch bare(word) {
	case "", Todo, "open", "pending", "offen":
		return Todo
	case Draft, "backlog", "onhold", "entwurf":
		return Draft
	case Doing, "inprogress", "inarbeit":
		return Doing
	case Done, "completed", "complete", "erledigt":
		return Done
	case Failed:
		return Failed
	case Cancelled, "canceled", "abgebrochen":
		return Cancelled
	}
	return ""
}

// values flattens a property. An unquoted [[link]] is a list in a list to YAML.
func values(value any) (all []string) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			all = append(all, values(item)...)
		}
	} else if text := strings.TrimSpace(fmt.Sprint(value)); value != nil && text != "" {
		all = []string{text}
	}
	return all
}

// targets returns the names in a value: those that it links to, or else itself.
func targets(value string) (names []string) {
	for _, link := range note.Parse([]byte(value)).Links {
		names = append(names, link.Target)
	}
	if names == nil {
		names = []string{value}
	}
	for i, name := range names {
		if names[i] = strings.TrimSpace(name); vault.IsMarkdown(name) {
			names[i] = strings.TrimSuffix(name, path.Ext(name))
		}
	}
	return names
}

func parse(dir, file string, data []byte) *page {
	p := &page{hash: vault.Hash(data)}
	p.Path, p.Name = file, strings.TrimSuffix(strings.TrimPrefix(file, dir+"/"), path.Ext(file))
	if p.key = fold(p.Name); !utf8.Valid(data) || slices.Contains(data, 0) {
		p.Problem = "it is not UTF-8 text; save it as that"
		return p
	}
	n := note.Parse(data)
	props := map[string][]string{}
	for key, value := range n.Props {
		key = bare(key)
		props[key] = append(props[key], values(value)...)
	}
	for _, value := range slices.Concat(props["dependson"], props["blockedby"], props["dependencies"]) {
		p.DependsOn = append(p.DependsOn, targets(value)...)
	}
	var owners []string
	for _, value := range props[propOwner] {
		owners = append(owners, targets(value)...)
	}
	// A link to an agent leads to a file in its folder.
	owner := path.Base(strings.TrimSuffix(strings.TrimSuffix("/"+strings.Join(owners, ", "), "/AGENTS"), "/SOUL"))
	p.Owner, p.id = strings.TrimLeft(owner, "/@"), strings.Join(props["taskid"], "")
	p.attempts, _ = strconv.Atoi(strings.Join(props[propAttempts], "")) // anything else is none
	p.Text = n.Body()
	for _, mark := range []string{">>", "»"} {
		if text, ok := strings.CutSuffix(p.Text, mark); ok {
			p.Text, p.sent = strings.TrimSpace(text), true
		}
	}
	status := strings.Join(props[propStatus], ", ")
	p.Status, p.digest = statusOf(status), vault.Hash([]byte(cmp.Or(p.Text, fold(p.Name))))
	switch {
	case n.PropsErr != nil:
		p.Problem, _, _ = strings.Cut(n.PropsErr.Error(), "\n")
	case p.Status == "":
		p.Problem = fmt.Sprintf("the status %.40q is unknown; write todo, draft, doing, done, failed or cancelled", status)
	case len(owners) > 1:
		p.Problem = "it has several owners; keep one"
	}
	return p
}

// set changes properties, given as keys and values in turn.
func set(src []byte, pairs ...any) (_ []byte, err error) {
	for i := 0; i < len(pairs) && err == nil; i += 2 {
		src, err = note.SetProperty(src, fmt.Sprint(pairs[i]), pairs[i+1])
	}
	return src, err
}

// withResult adds a callout to the end of a note, unless it is there.
func withResult(src []byte, title, result string) []byte {
	lines := []string{"> [!somora] " + title}
	for _, line := range note.SplitLines(result) {
		lines = append(lines, strings.TrimRight("> "+line, " \r\n"))
	}
	ending := note.LineEnding(src)
	callout := strings.Join(lines, ending) + ending
	if strings.Contains(string(src), callout) {
		return src
	}
	gap := ending
	if !strings.HasSuffix(string(src), ending) {
		gap += ending
	}
	return slices.Concat(src, []byte(gap+callout))
}
