package files

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/agents/privacy"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

// judge returns a file's marks, and the bytes of it that the turn may be shown.
func (v *view) judge(p place, data []byte) ([]byte, tool.Result, error) {
	var marks tool.Result
	var err error
	switch p.area {
	case inVault:
		data, marks = v.judgeInVault(v.turn, p.rel, data)
	case inOutput:
		marks.Private, marks.Untrusted = tool.SpillMarks(p.abs)
	case inWorkspace:
		marks.Private, marks.Untrusted, err = v.marks.of(p.abs, data)
		marks.Private = marks.Private || vault.IsMarkdown(p.abs) && bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff\r\n"), []byte("---")) &&
			v.opts.LocalOnly.Covers(".", privacy.Parse(p.abs, data)) // a copy of a private note
	}
	if err == nil && marks.Private && !v.turn.Local {
		err = tool.ErrPrivate
	}
	if err != nil {
		return nil, tool.Result{}, err
	}
	if v.opts.Secrets.In(string(data)) {
		data = []byte(v.opts.Secrets.Hide(string(data)))
	}
	return data, marks, nil
}

// Judge does for a vault file that another tool has found what file_read would
// do: it returns the text that the turn may be shown, with its marks, or
// [tool.ErrPrivate]. The text of a markdown note is read afresh.
func (f *Files) Judge(turn *tool.Turn, file string) (tool.Result, error) {
	var data []byte
	if vault.IsMarkdown(file) {
		var err error
		if data, err = f.opts.Vault.Read(file); err != nil {
			return tool.Result{}, err
		}
	}
	data, result := f.judgeInVault(turn, file, data)
	if result.Private && !turn.Local {
		return tool.Result{}, tool.ErrPrivate
	}
	text, err := extract.Text(data)
	result.Text = f.opts.Secrets.Hide(text)
	return result, err
}

func (f *Files) judgeInVault(turn *tool.Turn, file string, data []byte) ([]byte, tool.Result) {
	n := privacy.Parse(file, data)
	marks := tool.Result{Sources: []string{file}, Private: f.opts.LocalOnly.Covers(file, n), Untrusted: n != nil && inbox.Clipped(file, data)}
	if mark := []byte(note.PrivateMark); bytes.Contains(data, mark) {
		if !turn.Local && vault.IsMarkdown(file) {
			data = []byte(note.WithoutPrivateAnswers(string(data)))
		}
		marks.Private = marks.Private || bytes.Contains(data, mark)
	}
	class := f.opts.Vault.Classify(file)
	top, _, _ := strings.Cut(strings.TrimPrefix(file, path.Join(f.opts.Vault.AgentsDir(), class.Agent)+"/"), "/")
	switch top = strings.ToLower(top); {
	case class.Zone == vault.UserNote:
		if n != nil {
			marks.Addresses = tool.Addresses(string(data))
		}
	case class.Zone == vault.Wiki || class.Zone == vault.Memory:
	case class.Zone == vault.Session:
		f.judgeSession(data, &marks)
	case top == "inbox" || top == "outbox":
		marks.Untrusted = true
	case isPersona(top) || slices.Contains([]string{settingsFile, "team.yaml", "start here.md", "routines", "_skills"}, top):
	default: // queues, summaries and reports quote any turn
		marks.Private = marks.Private || f.opts.HasPrivate()
		marks.Untrusted = marks.Untrusted || top != "status.md"
	}
	return data, marks
}

// judgeSession looks at the rows, and at whether their sources have become private since.
func (f *Files) judgeSession(data []byte, marks *tool.Result) {
	var sources []string
	for _, row := range vault.Rows[vault.SessionRow](bytes.NewReader(data)) {
		marks.Private, marks.Untrusted = marks.Private || row.Private, marks.Untrusted || row.Untrusted
		if sources = append(sources, row.Sources...); row.Origin != nil && row.Origin.Path != "" {
			sources = append(sources, row.Origin.Path)
		}
	}
	slices.Sort(sources)
	sources = slices.Compact(sources)
	marks.Sources = append(marks.Sources, sources...)
	marks.Private = marks.Private || f.privacy.Any(sources)
}
