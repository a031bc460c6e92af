package migrate

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
)

func small() tree {
	return tree{
		"Home.md":                            "Call [[somora/contacts/anna|Anna]].\n",
		"somora/contacts/anna.md":            "---\nslug: contacts/anna\n---\n# Anna\n\nWorks on [[projects/voice]].\n",
		"somora/contacts/ben.md":             "# Ben\n\nKnows [[contacts/anna]].\n",
		"somora/homelab/servers/nas.md":      "# NAS\n",
		"somora/projects/voice.md":           "# Voice\n\nSpeech output.\n",
		"somora/reports/voice-2026-03-04.md": "---\nticket: VO-17\n---\n# Latency\n\nLatency fell to 180 ms, says [[contacts/ben]].\n",
	}
}

func keys(st *Status) string {
	return strings.Join(slices.Sorted(maps.Keys(st.Approvals)), " ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func refused[T any](_ T, err error) bool { return errors.Is(err, ErrRefused) }

func TestRulesAloneCallNoModel(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t, small()), t.Context()
	r.Judge = func() (Judge, error) { panic("a model was asked for") }
	before := r.files()
	equal(t, must(r.Plan()).Outside, Links{1, 1})
	equal(t, refused(r.Run(ctx, "", Phrase)), true)
	equal(t, keys(must(r.Refine(ctx, "", JudgeOptions{Rules: true}))), "move:infrastructure/hosts move:people relink:")
	equal(t, refused(r.Run(ctx, "", Phrase)), true) // nothing is approved
	must(r.Approve(ctx, "", everything))
	equal(t, refused(r.Run(ctx, "", "yes")), true)
	r.same(before)
	r.sameGraph(before, r.runIt())
	r.holds("somora/people/anna.md", "slug: people/anna")
	r.holds("somora/_structure.md", "template_version: 1")
	r.holds("somora/index.md", "[[infrastructure/hosts/nas]]")
	if _, left := r.files()["somora/contacts/"]; left || len(r.Review.List(false)) > 0 {
		t.Error("an empty folder or an open review note is left")
	}
}

func TestEmptyAndTidyWikisGetAdvice(t *testing.T) {
	t.Parallel()
	equal(t, strings.Contains(must(newRig(t, tree{"a.md": "a"}).Plan()).Advice, "wiki learn"), true)
	equal(t, strings.Contains(must(newRig(t, tree{"somora/people/a.md": "a"}).Plan()).Advice, "tidy"), true)
}

func TestTicksInTheNoteApprove(t *testing.T) {
	t.Parallel()
	r := newRig(t, small())
	st := must(r.Refine(t.Context(), must(r.Plan()).ID, JudgeOptions{Rules: true}))
	ticked := strings.NewReplacer("[ ] Move 2", "[x] Move 2", "[ ] `contacts/ben`", "[-] `contacts/ben`").Replace(string(must(r.Vault.Read(st.Note))))
	tree{st.Note: ticked}.write(r.Vault.Root())
	equal(t, must(r.Refine(t.Context(), "", JudgeOptions{Rules: true})).Approvals["move:people"], Approved) // judging again keeps them
	report := r.runIt()
	equal(t, len(report.Moves), 1)
	r.holds("somora/contacts/ben.md", "[[people/anna]]")
}

func TestOutsideLinksWaitForApproval(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t, small()), t.Context()
	before := r.files()
	r.judge.decide = byPage(map[string]answer{"contacts/anna": {Action: Move, Target: "people"}})
	r.approved(Choice{Actions: []string{Move}})
	equal(t, r.runIt().Left, Links{1, 1})
	equal(t, must(r.Relink(ctx, "")).Left, Links{1, 1})
	r.holds("Home.md", "[[somora/contacts/anna|Anna]]")
	must(r.Approve(ctx, "", Choice{Actions: []string{Relink}}))
	equal(t, must(r.Relink(ctx, "")).Outside, Links{1, 1})
	equal(t, len(must(r.Relink(ctx, "")).Lines()), 0)
	r.holds("Home.md", "[[somora/people/anna|Anna]]")
	must(r.Undo(ctx, ""))
	r.same(before)
	r.sameGraph(before, r.runIt()) // the approvals outlast an undo
}

func TestChangedPagesStayAndLaterEditsSurvive(t *testing.T) {
	t.Parallel()
	r := newRig(t, small())
	must(r.Refine(t.Context(), must(r.Plan()).ID, JudgeOptions{Rules: true}))
	must(r.Approve(t.Context(), "", everything))
	tree{"somora/contacts/ben.md": "# Ben\n\nLeft.\n"}.write(r.Vault.Root())
	want := r.files()
	equal(t, r.runIt().Skipped()[0].Page, "contacts/ben")

	check0(os.Remove(r.Vault.Abs("somora/projects/voice.md")))
	tree{"somora/people/anna.md": "Rewritten.\n", "somora/new/page.md": "New.\n", "Home.md": r.files()["Home.md"] + "\nMore.\n"}.write(r.Vault.Root())
	done := must(r.Undo(t.Context(), ""))
	equal(t, fmt.Sprint(done.Later), "[new/page.md people/anna.md]")
	equal(t, r.Vault.Classify(done.Aside+"/new/page.md").Zone, vault.Hidden)
	r.holds(done.Aside+"/people/anna.md", "Rewritten.")
	check0(os.RemoveAll(r.Vault.Abs(done.Aside)))
	want["Home.md"] += "\nMore.\n"
	r.same(want)
}

func TestTheBackupHoldsWhatWasSavedAsTheRunBegan(t *testing.T) {
	t.Parallel()
	r := newRig(t, grow(1, 6))
	r.approved(everything)
	var before tree
	r.OnProgress = func(p Progress) {
		if p.Stage == "Backing up the wiki" {
			for len(must(filepath.Glob(filepath.Join(r.dir, "home", recordsDir, "*", "backup-*.json")))) == 0 {
				time.Sleep(time.Millisecond) // until the first copy is made
			}
			tree{"somora/stuff/plan.png": "drawn anew"}.write(r.Vault.Root())
			before = r.files()
		}
	}
	r.runIt()
	must(r.Undo(t.Context(), ""))
	r.same(before)
}

func TestADamagedBackupStopsAnUndo(t *testing.T) {
	t.Parallel()
	r := newRig(t, small())
	r.approved(everything)
	backup := r.runIt().Backup
	check0(os.WriteFile(backup, bytes.ReplaceAll(must(os.ReadFile(backup)), []byte(small()["somora/contacts/ben.md"][:4]), []byte("????")), 0o600))
	want := r.files()
	if _, err := r.Undo(t.Context(), ""); err == nil || !strings.Contains(err.Error(), ".md is missing or damaged") {
		t.Fatal(err)
	}
	r.same(want)
}

func TestAFailedStepStopsNoOther(t *testing.T) {
	t.Parallel()
	files := small()
	files["somora/people"] = "a file where a folder should be"
	r := newRig(t, files)
	before, held := r.files(), 0
	r.Hold = func(context.Context) (func(), error) { held++; return func() { held += 10 }, nil }
	must(r.Refine(t.Context(), must(r.Plan()).ID, JudgeOptions{Rules: true}))
	must(r.Approve(t.Context(), "", everything))
	report := r.runIt()
	equal(t, len(report.Skipped()), 2)
	equal(t, held, 11)
	r.holds("somora/infrastructure/hosts/nas.md")
	r.sameGraph(before, report)
}

func TestPathsFromTheModelAreChecked(t *testing.T) {
	t.Parallel()
	for _, a := range []answer{
		{Action: Move, Target: "../../outside"},
		{Action: Move, Target: "/etc"},
		{Action: Move, Target: "logs"},
		{Action: Move, Target: "invented"},
		{Action: Move, Target: ".obsidian"},
		{Action: Fold, Target: "../Home"},
		{Action: Fold, Target: "Home"},
		{Action: "delete"},
		{Action: Move},
	} {
		r := newRig(t, small())
		r.judge.decide = func(shown) answer { return a }
		equal(t, keys(must(r.Refine(t.Context(), must(r.Plan()).ID, JudgeOptions{}))), "")
	}
	r := newRig(t, small())
	r.judge.decide = byPage(map[string]answer{"reports/voice-2026-03-04": {Action: Move, Target: "events", Name: "../../Home"}})
	r.approved(everything)
	equal(t, r.runIt().Moves[0].To, "somora/events/home.md")
}

func TestARemoteJudgeSeesNothingPrivate(t *testing.T) {
	t.Parallel()
	files := small()
	files["somora/diary/secret-one.md"], files["somora/contacts/voice-secret.md"] = "Secret.\n", "---\nsomora: local\n---\nSecret.\n"
	for _, local := range []bool{false, true} {
		r := newRig(t, files)
		r.judge.local = local
		r.Similar = func(context.Context, string, bool) []string { return []string{"somora/diary/secret-one.md"} }
		st := r.approved(everything)
		r.runIt()
		sent := strings.ToLower(strings.Join(r.judge.sent, ""))
		equal(t, strings.Contains(sent, "secret") || strings.Contains(sent, "diary"), local)
		r.holds("somora/diary/secret-one.md") // anywhere else it would be public
		r.holds(must(r.Review.Show(st.Groups[0].Finding)).Path, "somora: local")
	}
}

func TestJudgingGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	r, o := newRig(t, small()), JudgeOptions{BatchSize: 2}
	r.judge.local, r.judge.before = true, func(call int) error { return map[int]error{2: ErrUndecided, 3: os.ErrClosed}[call] }
	if _, err := r.Refine(t.Context(), must(r.Plan()).ID, o); !errors.Is(err, os.ErrClosed) {
		t.Fatal(err)
	}
	equal(t, must(r.Estimate("", o)), Estimate{Pages: 3, Judged: 2, Cost: "2 calls"})
	must(r.Refine(t.Context(), "", o))
	must(r.Refine(t.Context(), "", o))
	equal(t, len(r.judge.sent), 5)
}

func TestFoldsLoseNoFact(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		"- 2026-03-04 — [[contacts/ben]] says latency fell to 180 ms": "- 2026-03-04 — Latency fell to 180 ms, says [[people/ben]].",
		"- 2026-03-04 — It got faster":                                "- 2026-03-04 — Latency: Latency fell to 180 ms, says [[people/ben]].",
	} {
		r := newRig(t, small())
		r.judge.decide = byPage(map[string]answer{"reports/voice-2026-03-04": {Action: Fold, Target: "voice"}, "contacts/ben": {Action: Move, Target: "people"}})
		r.judge.entries = func(string) []wiki.Edit { return []wiki.Edit{{Section: "Timeline", Text: entry}} }
		r.approved(everything)
		must(r.DryRun(t.Context(), ""))
		calls := len(r.judge.sent)
		r.runIt()
		equal(t, len(r.judge.sent), calls)
		r.holds("somora/projects/voice.md", "Speech output.", want, "ticket: VO-17", "wiki:reports/voice-2026-03-04")
		r.holds("somora/logs/reports/reports--voice-2026-03-04.md", "merged_into: projects/voice", "Latency fell to 180 ms")
	}
}

func TestTwinsChainsAndCircles(t *testing.T) {
	t.Parallel()
	r := newRig(t, tree{
		"somora/people/anna.md": "# Anna\n\nBorn 1984.\n", "somora/old/Anna.md": "# Anna\n\nPhone 555 0100, and much else.\n",
		"somora/old/detail.md": "Likes tea.\n", "somora/old/a.md": "One.\n", "somora/old/b.md": "Two.\n",
		"somora/old/long.md": strings.Repeat("Many words.\n", 5000),
	})
	r.judge.decide = byPage(map[string]answer{
		"old/Anna": {Action: Move, Target: "people"}, "old/detail": {Action: Fold, Target: "old/Anna"},
		"old/a": {Action: Fold, Target: "old/b"}, "old/b": {Action: Fold, Target: "old/a"}, "old/long": {Action: Fold, Target: "people/anna"},
	})
	r.approved(everything)
	var skipped []string
	for _, st := range r.runIt().Skipped() {
		skipped = append(skipped, st.Page)
	}
	equal(t, fmt.Sprint(skipped), "[old/b old/a old/long]")
	r.holds("somora/people/anna.md", "Born 1984.", "Phone 555 0100", "Likes tea.")
}

func TestTwinsEndUpWhereOneOfThemWasToGo(t *testing.T) {
	t.Parallel()
	r := newRig(t, tree{"somora/people/bob.md": "# Bob\n\nGolf.\n", "somora/old/bob.md": "# Bob\n\nPhone 555 0100, and much else.\n"})
	r.judge.decide = byPage(map[string]answer{"old/bob": {Action: Move, Target: "people"}, "people/bob": {Action: Unclear}})
	r.approved(everything)
	equal(t, len(r.runIt().Skipped()), 0)
	r.holds("somora/people/bob.md", "Golf.", "Phone 555 0100")
}

func TestAVaultThatGoesAwayLeavesTheRunToBeFinished(t *testing.T) {
	t.Parallel()
	for _, stage := range []string{"Moving pages and their links", "Writing the index and the log"} {
		r := newRig(t, small())
		r.approved(everything)
		root := r.Vault.Root()
		r.OnProgress = func(p Progress) {
			if p.Stage == stage {
				check0(os.Rename(root, root+"-away"))
			}
		}
		if _, err := r.Run(t.Context(), "", Phrase); err == nil || !strings.Contains(err.Error(), "stopped half-way") {
			t.Fatal(stage, err)
		}
		check0(os.Rename(root+"-away", root))
		r.OnProgress = nil
		report := r.runIt()
		equal(t, report.Earlier, false)
		equal(t, len(report.Skipped()), 0)
	}
}

func TestTheNewestPlanIsTheLastWhateverTheClockSays(t *testing.T) {
	r := newRig(t, small())
	must(r.Plan())
	r.Now = func() time.Time { return time.Now().Add(-time.Hour) }
	equal(t, must(r.Plan()).ID, must(r.Status("")).ID)
}

// The history is gone too, so every byte comes from the backup.
func TestABackupUndoesAsAnArchiveAndAsAFolder(t *testing.T) {
	t.Parallel()
	for _, folder := range []bool{false, true} {
		r := newRig(t, small())
		r.approved(Choice{Actions: []string{Move, Fold, Unite}})
		want, name := r.files(), strings.TrimSuffix(r.runIt().Backup, ".zip")
		if folder {
			archive := must(zip.OpenReader(name + ".zip"))
			check0(errors.Join(os.CopyFS(name, must(fs.Sub(archive, "somora"))), archive.Close(), os.Remove(name+".zip")))
			check0(os.WriteFile(name+".json", bytes.Replace(must(os.ReadFile(name+".json")), []byte(`.zip"`), []byte(`"`), 1), 0o600))
		}
		check0(os.RemoveAll(filepath.Join(r.dir, "home", "history")))
		aside := must(r.Undo(t.Context(), "")).Aside
		check0(os.RemoveAll(r.Vault.Abs(cmp.Or(aside, "none"))))
		r.same(want)
	}
}
