// Package skill offers agents the instructions in _skills/**/SKILL.md.
//
// A prompt lists each skill's name and description; the tool loads the rest. The
// folder is listed for every turn, and only a file that has changed is read
// again. A private skill is listed only in a turn that is private already, and
// only a local model can load it.
package skill

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

//go:embed skill.md
var description string

const (
	defaultMaxSkills = 150
	defaultMaxChars  = 18_000
	defaultMaxBytes  = 256_000
	maxFilesShown    = 30
)

// A Skill is one SKILL.md.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
	Private     bool   `json:"private,omitempty"`
	Unavailable string `json:"unavailable,omitempty"` // why it cannot be used, and the remedy

	onRequest bool // it is not listed, and so loaded only if the user names it
	stamp     uint64
	body      string
	warning   string
	broken    string
	requires  requirements
	files     []string // beside it
}

// Options are what a Library needs.
type Options struct {
	Vault     *vault.Vault
	Config    tool.Skills
	LocalOnly recall.LocalOnly
	// IsSet reports whether config.yaml has a key, such as "web.search.provider".
	IsSet func(key string) bool
}

// A Library is a [tool.Source]. It is safe for concurrent use.
type Library struct {
	opts Options

	mu     sync.Mutex
	known  map[string]Skill // by path
	latest atomic.Pointer[turnSkills]
}

// New returns a library that has read nothing yet.
func New(opts Options) *Library {
	c := &opts.Config
	c.MaxSkillsInPrompt, c.MaxPromptChars = cmp.Or(c.MaxSkillsInPrompt, defaultMaxSkills), cmp.Or(c.MaxPromptChars, defaultMaxChars)
	c.MaxSkillFileBytes = cmp.Or(c.MaxSkillFileBytes, defaultMaxBytes)
	return &Library{opts: opts}
}

// List returns all skills by name, those that cannot be used included.
func (l *Library) List() (skills []Skill) {
	listing, err := l.opts.Vault.Scan(l.opts.Vault.AgentsDir() + "/_skills")
	if err != nil {
		return nil // the vault is away, which status says
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	known, first, found := map[string]Skill{}, map[string]string{}, map[string]bool{}
	for _, file := range listing.Files {
		if !strings.EqualFold(path.Base(file.Path), "SKILL.md") || vendored(file.Path) || l.opts.Vault.Classify(file.Path).Conflict {
			continue
		}
		s, ok := l.known[file.Path]
		if !ok || s.stamp != file.Stamp {
			s = l.read(file)
		}
		known[file.Path] = s
		s.Unavailable, s.files = cmp.Or(s.broken, l.lacks(s.requires, found)), beside(listing.Files, file.Path)
		if other, taken := first[strings.ToLower(s.Name)]; taken {
			s.Unavailable = fmt.Sprintf("%s has the same name; rename one of the folders", other)
		} else if s.Unavailable == "" {
			first[strings.ToLower(s.Name)] = s.Path
		}
		skills = append(skills, s)
	}
	l.known = known
	slices.SortStableFunc(skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return skills
}

func vendored(file string) bool { return strings.Contains(file, "/node_modules/") }

// beside returns the first of the other files in a skill's folder.
func beside(all []vault.File, skill string) (paths []string) {
	dir := path.Dir(skill) + "/"
	at, _ := slices.BinarySearchFunc(all, dir, func(f vault.File, dir string) int { return strings.Compare(f.Path, dir) })
	for ; at < len(all) && strings.HasPrefix(all[at].Path, dir) && len(paths) < maxFilesShown; at++ {
		if all[at].Path != skill && !vendored(all[at].Path) {
			paths = append(paths, all[at].Path)
		}
	}
	return paths
}

// Problems returns what is wrong with any skill, each with its file and remedy.
func (l *Library) Problems() (problems []string) {
	skills := l.List()
	for _, s := range skills {
		if problem := cmp.Or(s.Unavailable, s.warning); problem != "" {
			problems = append(problems, s.Path+": "+problem)
		}
	}
	if _, left := l.lines(slices.DeleteFunc(skills, func(s Skill) bool { return s.Unavailable != "" })); left > 0 {
		problems = append(problems, fmt.Sprintf("%d skills do not fit in the prompt; shorten descriptions, filter skills in agent.yaml, "+
			"or raise skills.maxSkillsInPrompt and skills.maxPromptChars", left))
	}
	return problems
}

// turnSkills spares a turn a second listing for its prompt.
type turnSkills struct {
	turn   *tool.Turn
	skills []Skill
}

func (l *Library) usable(turn *tool.Turn) []Skill {
	listed := l.latest.Load()
	if listed == nil || listed.turn != turn {
		listed = &turnSkills{turn, l.List()}
		l.latest.Store(listed)
	}
	return slices.DeleteFunc(slices.Clone(listed.skills), func(s Skill) bool {
		return s.Unavailable != "" || s.Private && !turn.Local || !turn.Skills.Allows(s.Name, "")
	})
}

// Prompt returns the block of the system prompt that lists the turn's skills, or "".
func (l *Library) Prompt(turn *tool.Turn) string {
	if !turn.Tools.Allows("skill", "skill") {
		return ""
	}
	lines, left := l.lines(slices.DeleteFunc(l.usable(turn), func(s Skill) bool { return s.onRequest || s.Private && !turn.Private() }))
	if left > 0 {
		lines += fmt.Sprintf("\n(%d more can be loaded if the user names them.)", left)
	}
	if lines == "" {
		return ""
	}
	return "# Skills\n\nWhen one fits the task, first load it with the skill tool.\n" + lines
}

// lines lists as many skills as the limits allow, and counts the rest.
func (l *Library) lines(skills []Skill) (text string, left int) {
	var out strings.Builder
	for i, s := range skills {
		line := "\n- " + s.Name + ": " + s.Description
		if i == l.opts.Config.MaxSkillsInPrompt || out.Len()+len(line) > l.opts.Config.MaxPromptChars {
			return out.String(), len(skills) - i
		}
		out.WriteString(line)
	}
	return out.String(), 0
}

type input struct {
	Name string `json:"name"`
}

// Tools returns the skill tool, if the turn has a skill to load.
func (l *Library) Tools(_ context.Context, turn *tool.Turn) []tool.Tool {
	if len(l.usable(turn)) == 0 {
		return nil
	}
	return []tool.Tool{tool.New("skill", "skill", description, l.load).Reading()}
}

func (l *Library) load(_ context.Context, turn *tool.Turn, in input) (tool.Result, error) {
	l.latest.Store(nil) // it may have changed, or become private, during the turn
	skills := l.usable(turn)
	at := slices.IndexFunc(skills, func(s Skill) bool { return strings.EqualFold(s.Name, strings.TrimSpace(in.Name)) })
	if at < 0 {
		return tool.Result{}, fmt.Errorf("you have no skill %q; those that you have are listed in your prompt", in.Name)
	}
	s := skills[at]
	result := tool.Result{Text: s.body, Private: s.Private, Sources: []string{s.Path}, Addresses: tool.Addresses(s.body)}
	if len(s.files) > 0 {
		dir := path.Dir(s.Path)
		result.Text += "\n\nIts files, in " + l.opts.Vault.Abs(dir) + ":"
		for _, file := range s.files {
			if s.Private || !l.opts.LocalOnly.Covers(file, nil) {
				result.Text += "\n- " + strings.TrimPrefix(file, dir+"/")
			}
		}
	}
	return result, nil
}
