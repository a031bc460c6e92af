package skill

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v2"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

const maxDescription = 1024

// metadata is the property of that name. Other programs keep their own keys in it.
type metadata struct {
	Somora struct {
		WhenToUse string       `yaml:"when_to_use"`
		Requires  requirements `yaml:"requires"`
	} `yaml:"somora"`
}

type requirements struct {
	Bins    []string `yaml:"bins"`
	Config  []string `yaml:"config"`
	EnvVars []string `yaml:"env_vars"`
}

func (l *Library) read(file vault.File) Skill {
	s := Skill{Name: path.Base(path.Dir(file.Path)), Path: file.Path, stamp: file.Stamp}
	if time.Since(file.ModTime) < 2*time.Second {
		s.stamp = 0 // it could change again within one tick of the disk's clock
	}
	if s.Name == "_skills" {
		s.broken = "a skill needs a folder of its own; move it to _skills/NAME/SKILL.md"
		return s
	}
	if limit := l.opts.Config.MaxSkillFileBytes; file.Size > int64(limit) {
		s.broken = fmt.Sprintf("it is larger than %d bytes; move the bulk into files beside it", limit)
		return s
	}
	data, err := l.opts.Vault.Read(file.Path)
	text := ""
	if err == nil {
		text, err = extract.Text(data)
	}
	if err != nil {
		s.broken, s.stamp = err.Error(), 0
		return s
	}
	s, n := parse(s, text)
	s.Private = l.opts.LocalOnly.Covers(file.Path, n)
	return s
}

func parse(s Skill, text string) (Skill, *note.Note) {
	text = strings.TrimLeft(strings.ReplaceAll(text, "\r\n", "\n"), " \t\n")
	n := note.Parse([]byte(text))
	if n.PropsErr != nil {
		text = quoteDescription(text)
		n = note.Parse([]byte(text))
	}
	s.body = strings.TrimSpace(text[n.Frontmatter.End:])
	s.describe(n)
	return s, n
}

// quoteDescription mends the slip that other programs accept in a skill, and
// that the format's guide asks for: "description: Use when: asked".
func quoteDescription(text string) string {
	before, rest, _ := strings.Cut(text, "\ndescription: ")
	value, after, _ := strings.Cut(rest, "\n")
	if !strings.Contains(value, ": ") {
		return text
	}
	return before + "\ndescription: " + strconv.Quote(value) + "\n" + after
}

func (s *Skill) describe(n *note.Note) {
	property := func(key string) string { return note.OneLine(strings.Join(n.Strings(key), ", ")) }
	var meta metadata
	var metaErr error
	for key, value := range n.Props {
		if strings.EqualFold(key, "metadata") {
			data, err := yaml.Marshal(value)
			metaErr = cmp.Or(err, yaml.Unmarshal(data, &meta))
		}
	}
	s.Description, s.requires = property("description"), meta.Somora.Requires
	s.onRequest = strings.EqualFold(property("disable-model-invocation"), "true")
	switch name := property("name"); {
	case n.PropsErr != nil:
		s.broken = n.PropsErr.Error()
	case metaErr != nil:
		s.broken = "metadata.somora must hold when_to_use as text, and requires with the lists bins, config and env_vars"
	case s.Description == "":
		s.broken = "it has no description; add that property, and say in it when to use the skill"
	case s.body == "":
		s.broken = "it has no instructions; write them below the properties"
	case len([]rune(s.Description)) > maxDescription:
		s.Description = note.Shorten(s.Description, maxDescription)
		s.warning = fmt.Sprintf("agents see only the first %d characters of its description; shorten it", maxDescription)
	case name != "" && !strings.EqualFold(name, s.Name):
		s.warning = fmt.Sprintf("its name is %q, but a skill goes by the name of its folder, %q; change one of them", name, s.Name)
	}
	if when := note.OneLine(cmp.Or(meta.Somora.WhenToUse, property("when_to_use"))); when != "" {
		s.Description += " When to use: " + note.Shorten(when, maxDescription)
	}
}

// lacks says which requirement is not met, or returns "". found remembers programs.
func (l *Library) lacks(needs requirements, found map[string]bool) string {
	for _, program := range needs.Bins {
		if !found[program] {
			if _, err := exec.LookPath(program); err != nil {
				return fmt.Sprintf("it needs the program %s; install it where somora's PATH finds it", program)
			}
			found[program] = true
		}
	}
	for _, key := range needs.Config {
		if !l.opts.IsSet(key) {
			return fmt.Sprintf("it needs %s; set that in config.yaml", key)
		}
	}
	for _, name := range needs.EnvVars {
		if os.Getenv(name) == "" {
			return fmt.Sprintf("it needs the variable %s; set it for somora, and list it in shell.env", name)
		}
	}
	return ""
}
