package rem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// ErrRefused marks a folder or an agent that cannot be learned from, or for.
var ErrRefused = errors.New("cannot learn")

const (
	maxNote      = 1 << 20 // bytes; a larger note is a log or an export
	replyTokens  = 250     // a guess at one call's findings and their comparisons
	schemaTokens = 150
)

// A Plan says what learning from a folder would read and cost.
type Plan struct {
	Folder string `json:"folder"`
	Agent  string `json:"agent"` // whose memory takes the findings
	Notes  int    `json:"notes"`
	// The notes that are left out: read before, private, clipped from the web, or over 1 MB.
	Done      int           `json:"done"`
	Private   int           `json:"private"`
	Clippings int           `json:"clippings"`
	Large     int           `json:"large"`
	Estimate  gate.Estimate `json:"estimate"`

	files []vault.File
	read  map[string]bool
	local bool
	room  int
}

// A learned row says that a text has been read, wherever it stands.
type learned struct {
	Hash string `json:"hash"`
}

func (r *REM) learnedPath() string { return filepath.Join(r.Vault.Home(), "learned.jsonl") }

// Plan looks at a folder, and calls no model.
func (r *REM) Plan(ctx context.Context, req dreams.Request) (*Plan, error) {
	p := &Plan{read: map[string]bool{}}
	var err error
	if p.Agent, err = r.learner(req.Agent); err != nil {
		return nil, err
	}
	listing, err := r.list(p, req.Folder)
	if err != nil {
		return nil, err
	}
	s := r.settingsOf(p.Agent)
	call, err := s.Call(r.Dreams.Gate.Config())
	if err = cmp.Or(s.err, err); err != nil {
		return nil, err
	}
	p.local, p.room = call.Model.Local, s.room(call)
	if !req.Force {
		rows, err := vault.ReadRows[learned](r.learnedPath())
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			p.read[row.Hash] = true
		}
	}
	calls, tokens := 0, 0
	for _, f := range listing.Files {
		place := r.Vault.Classify(f.Path)
		if !vault.IsMarkdown(f.Path) || place != (vault.Place{Zone: vault.UserNote, Agent: place.Agent}) {
			continue
		}
		from, todo, err := r.unread(p, f)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		for _, part := range todo {
			system, prompt := question(from, part)
			calls, tokens = calls+1, tokens+engine.Tokens(system+prompt)+schemaTokens
		}
		if len(todo) > 0 {
			p.files = append(p.files, f)
		}
	}
	slices.SortStableFunc(p.files, func(a, b vault.File) int { return a.ModTime.Compare(b.ModTime) })
	p.Notes, p.Estimate = len(p.files), r.Dreams.Gate.Estimate(call, calls, tokens, calls*replyTokens)
	return p, nil
}

func (r *REM) learner(name string) (string, error) {
	agents := r.Vault.Agents()
	if agent, ok := persona.Find(r.Vault, cmp.Or(name, "coordinator")); ok {
		return agent, nil
	} else if name == "" && len(agents) > 0 {
		return agents[0], nil
	}
	return "", fmt.Errorf("%w: there is no agent %q to keep the findings; `somora init` writes the starter team", ErrRefused, cmp.Or(name, "coordinator"))
}

func (r *REM) list(p *Plan, folder string) (*vault.Listing, error) {
	p.Folder = path.Clean(filepath.ToSlash(folder))
	if inside, ok := r.Vault.Rel(filepath.Clean(folder)); ok && filepath.IsAbs(folder) {
		p.Folder = cmp.Or(inside, ".")
	}
	if _, err := os.Stat(r.Vault.Abs(p.Folder)); folder == "" || !fs.ValidPath(p.Folder) || err != nil {
		return nil, fmt.Errorf("%w: the vault has no folder %q; name it as Obsidian shows it, or . for all notes", ErrRefused, folder)
	}
	if p.Folder == "." {
		return r.Vault.Scan()
	}
	if r.Vault.Classify(p.Folder+"/note.md").Zone != vault.UserNote {
		return nil, fmt.Errorf("%w: %s is hidden, or somora's own; name a folder of your notes", ErrRefused, p.Folder)
	}
	return r.Vault.Scan(p.Folder)
}

// unread returns the parts of a note that are still to be read, and counts a
// note that is left out.
func (r *REM) unread(p *Plan, f vault.File) (from source, todo [][]message, err error) {
	if f.Size > maxNote {
		p.Large++
		return from, nil, nil
	}
	src, err := r.Vault.Read(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return from, nil, nil
	} else if err != nil {
		return from, nil, err
	}
	n := note.Parse(src)
	from = source{Path: f.Path, private: r.LocalOnly.Covers(f.Path, n)}
	switch {
	case from.private && !p.local:
		p.Private++
	case inbox.Clipped(f.Path, src):
		p.Clippings++
	default:
		all := parts(prose(n, src, f), p.room)
		if todo = slices.DeleteFunc(slices.Clone(all), func(part []message) bool { return p.read[hashOf(from, part)] }); len(all) > 0 && len(todo) == 0 {
			p.Done++
		}
	}
	return from, todo, nil
}

// hashOf leaves the folder out, so that a note which has moved is not read again.
func hashOf(from source, part []message) string {
	_, prompt := question(from, part)
	return vault.Digest(prompt, 24)
}

// prose returns what the user wrote in a note, line by line: no code, no
// quotation or callout, and no request, which is read in its session.
func prose(n *note.Note, src []byte, f vault.File) []message {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(n.Props)) {
		if values := n.Strings(key); len(values) > 0 && !slices.Contains([]string{"tags", "cssclasses", "somora", "created", "updated", "modified"}, strings.ToLower(key)) {
			fmt.Fprintf(&text, "%s: %s\n", key, dreams.Clip(strings.Join(values, ", "), maxAnswer))
		}
	}
	raw, asked := strings.Split(string(src), "\n"), map[int]bool{}
	for _, req := range n.Requests() {
		for no := req.Line; no <= req.EndLine && (!req.Mark.Empty() || !req.Answer.Empty()); no++ {
			asked[no] = true
		}
	}
	for _, line := range n.Lines {
		if line.Kind != note.Code && !asked[line.No] && (line.No > len(raw) || !quoted(raw[line.No-1])) {
			text.WriteString(line.Text + "\n")
		}
	}
	return []message{{text: strings.TrimSpace(text.String()), user: true, trusted: true, at: f.ModTime}}
}

func (r *REM) learn(ctx context.Context, run *dreams.Run) error {
	p, err := r.Plan(ctx, run.Request)
	if err != nil {
		return err
	}
	rd := r.newReader(run, p.Agent, &tally{})
	if rd.err != nil {
		return rd.err
	}
	defer rd.tally.summarise(run, "note")
	name := path.Base(p.Folder)
	if name == "." {
		name = filepath.Base(r.Vault.Root())
	}
	series := review.Series{Name: fmt.Sprintf(r.words.learnedFrom, name), Intro: r.words.intro}
	for i, f := range p.files {
		run.Step(i, len(p.files), "")
		err := rd.note(ctx, series, p, f)
		if _, ofModel := errors.AsType[modelError](err); ofModel || vault.Halts(err) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		} else if err != nil {
			run.Fail(f.Path, err)
		}
	}
	return nil
}

// note reads a note as it is now, for it may have been made private since the plan.
func (rd *reader) note(ctx context.Context, series review.Series, p *Plan, f vault.File) error {
	from, todo, err := rd.rem.unread(p, f)
	if len(todo) > 0 {
		rd.tally.read++
	}
	for _, part := range todo {
		if err := rd.read(ctx, series, from, part); err != nil {
			return err
		}
		if !rd.run.DryRun {
			if err := vault.AppendRecord(rd.rem.learnedPath(), learned{hashOf(from, part)}); err != nil {
				return err
			}
		}
	}
	return err
}
