package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v2"

	"github.com/somora/somora/agents/privacy"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	settingsFile = "agent.yaml"
	maxAgentFile = 1 << 20
)

type kind int

const (
	other kind = iota
	persona
	settings
	memory
)

var errNotWritable = errors.New("in the vault, tools write only an existing agent's AGENTS.md, SOUL.md, USER.md, agent.yaml and memory/*.md; " +
	"for one of the user's notes use note_propose, or else put the text in your answer or in the workspace")

func isPersona(name string) bool {
	return slices.Contains([]string{"agents.md", "soul.md", "user.md"}, strings.ToLower(name))
}

// kindOf says which of an agent's files a vault path is.
func (f *Files) kindOf(file string) (_ kind, agent string) {
	store := f.opts.Vault
	class := store.Classify(file)
	name := strings.TrimPrefix(file, store.AgentsDir()+"/"+class.Agent+"/")
	// A second spelling of a file would hide the first.
	spelled := slices.Contains([]string{"AGENTS.md", "SOUL.md", "USER.md", settingsFile}, name) || store.Exists(file)
	switch {
	case class.Agent == "" || class.Conflict || path.Clean(file) != file:
	case class.Zone == vault.Memory && vault.IsMarkdown(file):
		return memory, class.Agent
	case isPersona(name) && spelled:
		return persona, class.Agent
	case strings.EqualFold(name, settingsFile) && spelled:
		return settings, class.Agent
	}
	return other, ""
}

// needsTick says why a change waits for the user, or returns "".
func (v *view) needsTick(p place, k kind, agent string) string {
	switch {
	case v.turn.Untrusted():
		return "the conversation holds text from outside"
	case k == persona && v.turn.Private() && !v.isPrivate(p):
		return "the conversation holds private notes, so the change would keep " + agent + " to local models"
	case agent != v.turn.Agent && v.opts.Config.Shell.Allows(agent):
		return agent + " has a shell"
	}
	return ""
}

func (v *view) isPrivate(p place) bool {
	data, _ := p.bytes()
	return v.opts.LocalOnly.Covers(p.rel, privacy.Parse(p.rel, data))
}

func (v *view) changeInVault(p place, edit Edit) (result tool.Result, err error) {
	k, agent := v.kindOf(p.rel)
	if k == other {
		return result, errNotWritable
	}
	if k == settings && v.turn.Private() && !v.isPrivate(p) {
		return result, errors.New("settings cannot be marked private, as this conversation is; tell the user what to change")
	}
	change := func(old []byte, exists bool) ([]byte, error) {
		text, marks, err := v.apply(p, old, exists, edit)
		if result = marks; err != nil {
			return nil, err
		}
		return v.finish(k, string(old), text, marks.Private || v.turn.Private())
	}
	store, run := v.opts.Vault, v.turn.Run
	old, err := p.bytes()
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	data, err := change(old, exists)
	if err != nil {
		return result, err
	}
	if why := v.needsTick(p, k, agent); why != "" {
		return v.propose(proposal{Path: p.rel, Before: string(old), After: string(data), Create: !exists}, why, result)
	}
	if exists {
		err = store.Edit(run, p.rel, func(old []byte) ([]byte, error) { return change(old, true) })
	} else {
		err = store.Create(run, p.rel, data)
	}
	if err != nil {
		return result, err
	}
	result.Text, result.Files = "Saved "+p.rel+".", []string{p.rel}
	return result, nil
}

// finish makes a model's version of an agent's file fit for the vault.
func (v *view) finish(k kind, old, text string, private bool) (data []byte, err error) {
	if len(text) > maxAgentFile {
		return nil, errors.New("it would be larger than 1 MB; write long texts in the workspace")
	}
	if k == settings {
		return []byte(text), checkSettings(old, text)
	}
	data = []byte(inert(old, text))
	if err := note.Parse(data).PropsErr; err != nil {
		return nil, fmt.Errorf("its properties would be broken: %w", err)
	}
	var properties [][2]string
	if k == memory {
		properties = [][2]string{{"stated_at", time.Now().Format(time.RFC3339)}, {"session", v.turn.Agent + "/" + v.turn.Session}, {"turn", v.turn.Job}}
	}
	if private {
		properties = append(properties, [2]string{"somora", "local"})
	}
	for _, property := range properties {
		if data, err = note.SetProperty(data, property[0], property[1]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// inert makes a changed note inert. In one that the user has put active things
// in, it touches only the lines that differ.
func inert(old, text string) string {
	if plain := strings.ReplaceAll(old, "\r\n", "\n"); note.Inert(plain) == plain {
		return withLineEnds(note.Inert(text), old)
	}
	head, tail := common(old, text)
	return text[:head] + withLineEnds(note.Inert(text[head:len(text)-tail]), old) + text[len(text)-tail:]
}

// common returns how many bytes of whole lines two texts share at each end.
func common(a, b string) (head, tail int) {
	x, y := slices.Collect(strings.Lines(a)), slices.Collect(strings.Lines(b))
	for ; len(x) > 0 && len(y) > 0 && x[0] == y[0]; x, y = x[1:], y[1:] {
		head += len(x[0])
	}
	for ; len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1]; x, y = x[:len(x)-1], y[:len(y)-1] {
		tail += len(x[len(x)-1])
	}
	return head, tail
}

func checkSettings(old, text string) error {
	type fixed struct {
		Kind string `yaml:"kind"`
	}
	var before, after fixed
	// Decoding all of it finds nesting and aliases that would exhaust a reader.
	if err := cmp.Or(yaml.Unmarshal([]byte(text), new(any)), yaml.Unmarshal([]byte(text), &after)); err != nil {
		return fmt.Errorf("it would not be valid YAML: %w", err)
	}
	known := yaml.Unmarshal([]byte(old), &before) == nil
	if known && strings.EqualFold(before.Kind, "builder") != strings.EqualFold(after.Kind, "builder") {
		return errors.New("an agent's kind never changes")
	}
	return nil
}

// Forget deletes a memory note, if the turn may.
func (f *Files) Forget(turn *tool.Turn, name string) (tool.Result, error) {
	v := f.view(turn)
	p, err := v.locate(name)
	k, agent := f.kindOf(p.rel)
	if err != nil || k != memory || turn.Project != "" {
		return tool.Result{}, errors.Join(err, errNotWritable)
	}
	old, err := p.bytes()
	if err != nil {
		return tool.Result{}, err
	}
	_, result, err := v.apply(p, old, true, func(string, bool) (string, error) { return "", nil })
	if err != nil {
		return result, err
	}
	if why := v.needsTick(p, k, agent); why != "" {
		return v.propose(proposal{Path: p.rel, Before: string(old), Delete: true}, why, result)
	}
	if err := f.opts.Vault.Remove(turn.Run, p.rel, old); err != nil {
		return result, err
	}
	result.Text, result.Files = "Deleted "+p.rel+".", []string{p.rel}
	return result, nil
}
