package vault

import (
	"io/fs"
	"testing"
)

func listed(t testing.TB, v *Vault, scopes ...string) []string {
	l, err := v.Scan(scopes...)
	must(t, err)
	var paths []string
	for _, f := range l.Files {
		paths = append(paths, f.Path)
	}
	return paths
}

func TestScanLeavesOutHiddenAndTemporaryFiles(t *testing.T) {
	v := newVault(t, tree{
		"a.MD": "", "d/b.md": "", "d/e/c.png": "", "dd/f.md": "",
		".obsidian/app.json": "", "d/.b.md.swp": "", "d/b.md~": "", "~syncthing~a.md.tmp": "", "a.md.crswap": "",
	})
	equal(t, listed(t, v), []string{"a.MD", "d/b.md", "d/e/c.png", "dd/f.md"})
	equal(t, listed(t, v, "d", "absent/x.md"), []string{"d/b.md", "d/e/c.png"})
	equal(t, listed(t, v, "d/b.md", ".obsidian"), []string{"d/b.md"})
	l, err := v.Scan("d")
	must(t, err)
	equal(t, []bool{l.Gone("d/x.md"), l.Gone("d/b.md"), l.Gone("dd/x.md")}, []bool{true, false, false})
}

func TestCloudPlaceholderIsNeitherGoneNorOverwritten(t *testing.T) {
	files := tree{".Note.md.icloud": "", "b.md": "b", "agents/ada/.SOUL.md.icloud": ""}
	v := newVault(t, files)
	for _, scope := range []string{"", "Note.md"} {
		l, err := v.Scan(scope)
		must(t, err)
		equal(t, l.Gone("Note.md"), false)
	}
	equal(t, v.Agents(), []string{"ada"})
	for _, err := range []error{
		v.Create(Run{}, "Note.md", nil), v.Move(Run{}, "b.md", "Note.md"), v.Append("Note.md", 1),
		v.Edit(Run{}, "Note.md", replace("", "x")),
	} {
		fails(t, err, fs.ErrExist)
	}
	// Callers create what they cannot find, so this must not pass for a missing file.
	_, err := v.Read("Note.md")
	equal(t, missing(err), false)
	equal(t, onDisk(t, v.root), files)
}

func TestClassify(t *testing.T) {
	v := newVault(t, tree{
		"agents/ada/SOUL.md": "", "agents/ideas/x.md": "",
		".config/app.json":                               "\ufeff" + `{"userIgnoreFilters": ["Café/", "/\\.draft\\.md$/", "/(/", "/^Work\\/(?!Open)/"]}`,
		".obsidian/daily-notes.json":                     `{"folder": "Days", "template": "Daily template"}`,
		".obsidian/templates.json":                       `{"folder": "/Meta/Forms/"}`,
		".obsidian/plugins/templater-obsidian/data.json": `{"templates_folder": "T", "folder_templates": [{"folder": "Days", "template": "x/Call.md"}]}`,
	})
	for path, want := range map[string]Place{
		"a.md":                             {},
		"somora/People/A.md":               {Zone: Wiki},
		"somora notes/a.md":                {},
		"agents/Status.md":                 {Zone: Own},
		"agents/_review/a.md":              {Zone: Own},
		"agents/ideas/x.md":                {},
		"agents/ada/memory/a.md":           {Zone: Memory, Agent: "ada"},
		"agents/ada/sessions/s.jsonl":      {Zone: Session, Agent: "ada"},
		"agents/ada/sessions/s.meta.jsonl": {Zone: Own, Agent: "ada"},
		"agents/ada/queue.jsonl":           {Zone: Queue, Agent: "ada"},
		"agents/ada/inbox/a.pdf":           {Zone: Drop, Agent: "ada"},
		"agents/ada/inbox/done/a.pdf":      {Zone: Own, Agent: "ada"},
		"agents/ada/stray.md":              {Agent: "ada"},
		".trash/a.md":                      {Zone: Hidden},
		"Cafe\u0301/a.md":                  {Excluded: true},
		"x/a.DRAFT.md":                     {Excluded: true},
		"meta/forms/Day.md":                {Template: true},
		"T/Day.md":                         {Template: true},
		"Templates/Day.md":                 {},
		"Daily template.md":                {Template: true},
		"x/Call.md":                        {Template: true},
		"Days/a.md":                        {},
		"Work/Pay.md":                      {Excluded: true},
		"Work/Open/a.md":                   {},
		"Note 2.md":                        {},
		"On conflicted copy editors.md":    {},

		"a.sync-conflict-20240102-030405-ABCDEFG.md":                {Conflict: true},
		"a (Conflicted copy phone 202401020304).md":                 {Conflict: true},
		"d (laptop's conflicted copy 2024-01-02)/a.md":              {Conflict: true},
		"a (In Konflikt stehende Kopie von pc 2024-01-02).md":       {Conflict: true},
		"agents/ada/queue.sync-conflict-20240102-030405-ABCD.jsonl": {Zone: Own, Agent: "ada", Conflict: true},
		conflictName("a.md"):                                        {Conflict: true},
	} {
		if got := v.Classify(path); got != want {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

func TestTemplateFoldersAreGuessedWithoutSettings(t *testing.T) {
	v := newVault(t, nil)
	for path, want := range map[string]bool{"99 - Templates/a.md": true, "x/_Vorlagen/a.md": true, "Templates.md": false, "Go templates/a.md": false} {
		equal(t, v.Classify(path).Template, want)
	}
}

func TestHalfWrittenSettingsStillExclude(t *testing.T) {
	v := newVault(t, tree{".obsidian/app.json": `{"userIgnoreFilters": ["Diary/"]}`})
	for _, step := range []struct {
		settings string
		excluded bool
	}{{`{"userIg`, true}, {"", true}, {"{}", false}} {
		put(t, v.root, tree{".obsidian/app.json": step.settings})
		listed(t, v)
		equal(t, v.Classify("Diary/a.md").Excluded, step.excluded)
	}
}
