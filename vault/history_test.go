package vault

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func titles(t testing.TB, v *Vault) []string {
	runs, err := v.History(0)
	must(t, err)
	var titles []string
	for _, run := range runs {
		titles = append(titles, run.Title)
	}
	return titles
}

func undo(t testing.TB, v *Vault, run Run) UndoResult {
	result, err := v.Undo(run.ID)
	must(t, err)
	return result
}

func TestUndoAndRedoRestoreEveryByte(t *testing.T) {
	before := tree{"a.md": "\ufeffone\r\ntwo", "old/deep/b.md": "b", "gone.md": "gone", "empty.md": "", "bare/": "", "dir/x.md": "x"}
	after := tree{"new/deep/a.md": "\ufeff1\r\n2", "a.md": "again", "b.md": "b", "folder/x.md": "y"}
	v, run := newVault(t, before), NewRun("all kinds")
	must(t, v.Edit(run, "a.md", replace("one", "1")))
	must(t, v.Move(run, "a.md", "new/deep/a.md"))
	must(t, v.Edit(run, "new/deep/a.md", replace("two", "2")))
	must(t, v.Create(run, "a.md", []byte("again")))
	must(t, v.Move(run, "old/deep/b.md", "b.md"))
	must(t, v.Edit(run, "dir/x.md", replace("x", "y")))
	must(t, v.Move(run, "dir", "folder"))
	must(t, v.Remove(run, "gone.md", []byte("gone")))
	must(t, v.Remove(run, "empty.md", nil))
	removed, err := v.RemoveEmptyFolders(run, "")
	must(t, err)
	equal(t, removed, []string{"old/deep", "old", "bare"})
	equal(t, onDisk(t, v.root), after)

	result := undo(t, v, Run{ID: strings.ToUpper(run.ID[:6])})
	equal(t, result.Skipped, nil)
	equal(t, onDisk(t, v.root), before)
	equal(t, v.Undone(run.ID), true)

	equal(t, undo(t, v, Run{ID: result.UndoID}).Skipped, nil)
	equal(t, onDisk(t, v.root), after)
	equal(t, v.Undone(run.ID), false)
}

func TestUndoTwiceChangesNothingMore(t *testing.T) {
	v, run := newVault(t, tree{"a.md": "a", "d/": ""}), NewRun("swap names")
	must(t, v.Move(run, "a.md", "b.md"))
	must(t, v.Create(run, "a.md", []byte("a")))
	undo(t, v, run)
	_, err := v.Undo(run.ID)
	fails(t, err, ErrAlreadyUndone)
	equal(t, onDisk(t, v.root), tree{"a.md": "a", "d/": ""})
}

func TestUndoLeavesLaterEditsAlone(t *testing.T) {
	v, run := newVault(t, tree{"apart.md": "one\ntwo\n", "same.md": "one\n", "from.md": "moved", "gone.md": "gone"}), NewRun("run")
	must(t, v.Edit(run, "apart.md", replace("one\n", "one\nanswer\n")))
	must(t, v.Edit(run, "same.md", replace("one", "ours")))
	must(t, v.Create(run, "d/new.md", []byte("new")))
	must(t, v.Move(run, "from.md", "to.md"))
	must(t, v.Remove(run, "gone.md", []byte("gone")))
	later := tree{"apart.md": "zero\r\none\r\nanswer\r\ntwo!\r\n", "same.md": "theirs\n", "d/new.md": "edited", "from.md": "taken", "gone.md": "taken"}
	put(t, v.root, later)
	result := undo(t, v, run)
	equal(t, result.Restored, []string{"apart.md"})
	equal(t, len(result.Skipped), 4)
	later["apart.md"], later["to.md"] = "zero\r\none\r\ntwo!\r\n", "moved"
	equal(t, onDisk(t, v.root), later)

	// Once the obstacle is gone, the same undo finishes the job.
	must(t, os.Remove(v.Abs("gone.md")))
	equal(t, undo(t, v, run).Restored, []string{"gone.md"})
}

func TestUndoRefusals(t *testing.T) {
	v := newVault(t, tree{"a.md": "one"})
	must(t, v.Edit(Run{ID: "ab1"}, "a.md", replace("one", "two")))
	must(t, v.Create(Run{ID: "ab2"}, "b.md", nil))
	for id, want := range map[string]error{"ab": ErrAmbiguousRun, "": ErrUnknownRun, "../history/ab1": ErrUnknownRun} {
		_, err := v.Undo(id)
		fails(t, err, want)
	}
	must(t, os.WriteFile(v.runFile("ab1", contentName([]byte("one"))+".md"), []byte("on"), 0o600))
	equal(t, strings.Contains(undo(t, v, Run{ID: "ab1"}).Skipped[0].Reason, "damaged"), true)
	equal(t, read(t, v, "a.md"), "two")
	equal(t, v.Undone("ab1"), false)
}

func TestPruneKeepsRecentAndMarkedRuns(t *testing.T) {
	v := newVault(t, nil)
	for title, days := range map[string]time.Duration{"old": 91, "recent": 89, "kept": 900} {
		run := NewRun(title)
		run.Keep = title == "kept"
		must(t, v.Create(run, title+".md", nil))
		then := time.Now().Add(-days * 24 * time.Hour)
		must(t, os.Chtimes(v.runFile(run.ID, "run.jsonl"), then, then))
	}
	must(t, v.Prune())
	got := NewPathSet(titles(t, v))
	equal(t, got, PathSet{"recent": true, "kept": true})
}

func TestVersionsFollowAFileThroughMoves(t *testing.T) {
	v, first := newVault(t, tree{"other.md": "x"}), NewRun("first")
	must(t, v.Create(first, "d/a.md", []byte("1")))
	must(t, v.Edit(first, "other.md", replace("x", "y")))
	must(t, v.Move(NewRun("second"), "d", "e"))
	must(t, v.Create(NewRun("namesake"), "d/a.md", []byte("no")))
	must(t, v.Edit(NewRun("third"), "e/a.md", replace("1", "2")))
	describe := func(changes []Change, err error) (lines []string) {
		must(t, err)
		for _, c := range changes {
			lines = append(lines, fmt.Sprintf("%s %s %s>%s %s>%s", c.Title, c.Op, c.Path, c.To, c.Before, c.After))
		}
		return lines
	}
	equal(t, describe(v.Versions("e/a.md")), []string{"third edit e/a.md> 1>2", "second move d/a.md>e/a.md >", "first create d/a.md> >1"})
	equal(t, describe(v.Versions("d/a.md")), []string{"namesake create d/a.md> >no"})
	equal(t, describe(v.Changes(first.ID)), []string{"first create d/a.md> >1", "first edit other.md> x>y"})
}
