package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

// maxAttempts bounds how often a run starts over without the steps that failed.
const maxAttempts = 3

// A Report says what a run has done, or would do.
type Report struct {
	ID      string `json:"id"`
	DryRun  bool   `json:"dryRun"`
	File    string `json:"file"` // the report in full
	Backup  string `json:"backup,omitempty"`
	Earlier bool   `json:"earlier,omitempty"` // the run had ended before this call

	Steps []Step          `json:"steps"`
	Moves []wiki.FileMove `json:"moves,omitempty"`

	Inside  Links `json:"inside"`
	Outside Links `json:"outside"`
	// Left are the links outside the wiki that need the user's approval.
	Left     Links    `json:"left"`
	Problems []string `json:"problems,omitempty"`
}

// Confirms reports whether text is [Phrase], however it is cased or quoted.
func Confirms(text string) bool {
	return strings.EqualFold(note.OneLine(strings.Trim(text, "\"'„“”.! \t\r\n")), Phrase)
}

// start returns the effect of what is approved. It calls listed once it has
// listed the vault, and before it reads the pages.
func (m *Migrator) start(ctx context.Context, r *record, a *approvals, ask bool, listed func()) (*effect, error) {
	if a.problem != "" && r.phase == Judged {
		return nil, refuse("%s", a.problem)
	}
	if !slices.ContainsFunc(a.Groups, movesPages) {
		return nil, refuse("nothing is approved yet: tick groups in the review note, or use `somora wiki migrate approve %s --action move`", r.id)
	}
	if err := m.Wiki.Refresh(); err != nil {
		return nil, err
	}
	listed()
	s, err := m.Wiki.Snapshot()
	if err != nil {
		return nil, err
	}
	var judge Judge
	if ask && !a.ByRules {
		if found, err := m.Judge(); err == nil { // with none, folds are word for word
			judge = found
		}
	}
	return m.prepare(ctx, r, s, a.Groups, judge, nil)
}

// DryRun writes dry-run.md, and nothing in the vault. The model writes the
// entries of folds now, so that the run adds the very text that is shown.
func (m *Migrator) DryRun(ctx context.Context, id string) (*Report, error) {
	return work(ctx, m, id, func(r *record) (*Report, error) {
		if err := cmp.Or(r.expect(Judged, Undone), m.alone(r.id)); err != nil {
			return nil, err
		}
		a, err := m.approvals(r)
		if err != nil {
			return nil, err
		}
		e, err := m.start(ctx, r, a, true, func() {})
		if err != nil {
			return nil, err
		}
		report := e.report(r, "dry-run")
		report.DryRun = true
		return report, r.save("dry-run", report, e.markdown(report))
	})
}

func (e *effect) report(r *record, name string) *Report {
	report := &Report{
		ID: r.id, File: r.path(name + ".md"), Steps: e.steps, Moves: e.plan.Moves,
		Inside: linksIn(e.grown, e.plan.Inside), Outside: linksIn(e.grown, e.plan.Outside), Left: linksIn(e.grown, e.left),
	}
	for _, file := range e.plan.Unreadable {
		report.Problems = append(report.Problems, file+" cannot be read, so its links stay as they are")
	}
	return report
}

func (r *record) lastReport() (report *Report, err error) {
	err = r.read("execution-"+r.run.Stamp, &report)
	return report, err
}

// Run carries out what is approved, if confirm is [Phrase]. It finishes a run
// that was cut off, and after one that has ended it only returns the report.
// Once the vault is being written, it goes on to the end whatever becomes of ctx.
func (m *Migrator) Run(ctx context.Context, id, confirm string) (*Report, error) {
	if !Confirms(confirm) {
		return nil, refuse("a run needs the words %q as its confirmation; a dry run shows what it would do", Phrase)
	}
	return work(ctx, m, id, func(r *record) (*Report, error) { return m.run(ctx, r) })
}

// Resume finishes a run or an undo that was cut off, if there is one. It calls no model.
func (m *Migrator) Resume(ctx context.Context) error {
	id, _ := m.Unfinished()
	if id == "" {
		return nil
	}
	_, err := work(ctx, m, id, func(r *record) (_ any, err error) {
		switch r.phase {
		case Running:
			_, err = m.run(ctx, r)
		case Undoing:
			_, err = m.undo(ctx, r)
		default: // other work has finished it meanwhile
		}
		return nil, err
	})
	return err
}

func (m *Migrator) run(ctx context.Context, r *record) (*Report, error) {
	if r.phase == Migrated {
		report, err := r.lastReport()
		if err != nil {
			return nil, err
		}
		report.Earlier = true
		return report, m.settle(r)
	}
	if err := cmp.Or(r.expect(Judged, Running, Undone), m.alone(r.id)); err != nil {
		return nil, err
	}
	a, err := m.approvals(r)
	if err != nil {
		return nil, err
	}
	m.report(Progress{ID: r.id, Stage: "Waiting for dreams to pause"})
	release, err := m.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	resumed := r.phase == Running
	if resumed {
		// Links are worked out from the wiki as it was, so the half-made steps go back first.
		m.report(Progress{ID: r.id, Stage: "Taking back the steps that were cut off"})
		if _, err := m.takeBack(r); err != nil {
			return nil, err
		}
	}
	stamp := freeStamp(m.clock(), func(stamp string) string { return r.path(archiveOf(stamp)) })
	var copying errgroup.Group
	e, err := m.start(ctx, r, a, !resumed, func() { copying.Go(func() error { return m.backUp(r, stamp) }) })
	if err == nil && len(e.plan.Moves) == 0 && !resumed {
		err = refuse("no approved step can be taken: `somora wiki migrate dry-run %s` says why", r.id)
	}
	if err != nil {
		_ = copying.Wait() // the copy is of no use
		return nil, errors.Join(err, r.dropBackup(stamp))
	}
	m.report(Progress{ID: r.id, Stage: "Backing up the wiki"})
	err = copying.Wait()
	s, errLook := m.Wiki.Fresh()
	if err != nil || s != e.before { // the copy, made while the links were followed, may be out of date
		if err = r.dropBackup(stamp); err == nil {
			err = m.backUp(r, stamp)
		}
		s, errLook = m.Wiki.Fresh()
	}
	if err = cmp.Or(err, errLook, ctx.Err()); err != nil {
		return nil, fmt.Errorf("nothing has moved: %w", err)
	}
	return m.carryOut(context.WithoutCancel(ctx), r, s, e, slices.DeleteFunc(a.Groups, func(g Group) bool { return g.Status != Approved }), stamp)
}

func archiveOf(stamp string) string { return "backup-" + stamp + ".zip" }

func (m *Migrator) backUp(r *record, stamp string) error {
	backup, err := m.Vault.BackUp(m.Vault.WikiDir(), path.Join(recordsDir, r.id, archiveOf(stamp)))
	if err != nil {
		return err
	}
	return r.save("backup-"+stamp, backup, "")
}

// dropBackup removes a backup that no run has used.
func (r *record) dropBackup(stamp string) error {
	return errors.Join(os.RemoveAll(r.path("backup-"+stamp+".json")), os.RemoveAll(r.path(archiveOf(stamp))))
}

// carryOut applies an effect to the wiki s. If some steps fail, it takes all back and applies the others.
func (m *Migrator) carryOut(ctx context.Context, r *record, s *wiki.Snapshot, e *effect, groups []Group, stamp string) (*Report, error) {
	failed := map[string]error{}
	for attempt := 1; ; attempt++ {
		var err error
		if attempt > 1 {
			s, err = m.Wiki.Fresh()
		}
		if err == nil && (s != e.before || attempt > 1) {
			e, err = m.prepare(ctx, r, s, groups, nil, failed)
		}
		if err == nil {
			err = r.enter(mark{Phase: Running, Run: vault.NewRun("").ID, Stamp: stamp, Groups: groups})
		}
		if err != nil {
			return nil, err
		}
		err = m.apply(r, e)
		if vault.Halts(err) {
			return nil, halted(err)
		}
		stopped, ok := errors.AsType[*wiki.MoveError](err)
		if !ok {
			return m.finish(r, e, err)
		}
		maps.Copy(failed, stopped.Causes)
		if _, err := m.takeBack(r); err != nil {
			return nil, err
		}
		if attempt == maxAttempts {
			return nil, errors.Join(fmt.Errorf("steps keep failing, so the wiki is as it was: %w", stopped), r.enter(mark{Phase: Judged}))
		}
	}
}

// halted is the error of a run that stays unfinished, because the disk takes no more.
func halted(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("the run has stopped half-way: %s; then `somora wiki migrate` finishes or undoes it", cause)
}

// apply writes an effect. With a [*wiki.MoveError] no page has moved; with
// another error all have, but some link could not follow.
func (m *Migrator) apply(r *record, e *effect) error {
	m.report(Progress{ID: r.id, Stage: "Folding pages"})
	batch, targets := m.Vault.Batch(r.vaultRun()), slices.Sorted(maps.Keys(e.texts))
	for _, file := range targets {
		batch.Edit(file, func(old []byte) ([]byte, error) {
			if !bytes.Equal(old, e.before.PageAt(file).Source) {
				return nil, fmt.Errorf("%s was edited during the run", file)
			}
			return e.texts[file], nil
		})
	}
	failed := map[string]error{}
	for i, err := range batch.Commit() {
		for k := 0; err != nil && k < len(e.steps); k++ {
			if st := e.steps[k]; st.Skipped == "" && st.into != nil && st.into.Path == targets[i] {
				failed[st.page.Path] = err
			}
		}
	}
	if len(failed) > 0 {
		return &wiki.MoveError{Causes: failed}
	}
	m.report(Progress{ID: r.id, Stage: "Moving pages and their links"})
	return m.Wiki.Apply(r.vaultRun(), e.plan, true)
}

// finish tidies up after the steps, and reports what went wrong without stopping for it.
func (m *Migrator) finish(r *record, e *effect, applied error) (*Report, error) {
	m.report(Progress{ID: r.id, Stage: "Writing the index and the log"})
	run, w := r.vaultRun(), wordsFor(e.before.Wording.Language)
	var entries []wiki.Entry
	for _, move := range e.plan.Moves {
		summary := map[bool]string{true: w.moved, false: w.folded}[move.Into == ""]
		entries = append(entries, wiki.Entry{Slug: slugAt(e.before, cmp.Or(move.Into, move.To)), Summary: fmt.Sprintf(summary, code(slugAt(e.before, move.From)))})
	}
	_, removed := m.Vault.RemoveEmptyFolders(run, e.before.Dir)
	report := e.report(r, "execution-"+r.run.Stamp)
	report.Backup = r.path(archiveOf(r.run.Stamp))
	if err := errors.Join(applied, removed, m.Wiki.RecordMigration(run, entries...)); vault.Halts(err) {
		return nil, halted(err)
	} else if err != nil {
		report.Problems = append(report.Problems, strings.Split(err.Error(), "\n")...)
	}
	m.report(Progress{ID: r.id, Stage: "Writing the report"})
	if err := r.save("execution-"+r.run.Stamp, report, e.markdown(report)); err != nil {
		return nil, err
	}
	if err := r.enter(mark{Phase: Migrated}); err != nil {
		return nil, err
	}
	m.report(Progress{ID: r.id, Stage: "Closing the review note"})
	return report, m.settle(r)
}

// settle closes the review note, but for links outside the wiki that are still undecided.
func (m *Migrator) settle(r *record) error {
	a, err := m.approvals(r)
	if err != nil {
		return err
	}
	ids := map[review.State][]string{}
	for _, g := range a.Groups {
		ran := slices.ContainsFunc(r.run.Groups, func(was Group) bool { return was.Key == g.Key })
		if ran {
			ids[review.Applied] = append(ids[review.Applied], g.Finding)
		} else if g.Acts() && (g.Action != Relink || g.Status == Dismissed) {
			ids[review.Withdrawn] = append(ids[review.Withdrawn], g.Finding)
		}
	}
	for state, some := range ids {
		if settled := m.Review.Settle(state, wordsFor(a.Language).ran, some...); !errors.Is(settled, review.ErrUnknown) {
			err = errors.Join(err, settled)
		}
	}
	return err
}

// takeBack undoes the steps in the history of the last run, however many were taken.
func (m *Migrator) takeBack(r *record) ([]vault.Skipped, error) {
	result, err := m.Vault.Undo(r.run.Run)
	if errors.Is(err, vault.ErrUnknownRun) || errors.Is(err, vault.ErrAlreadyUndone) {
		err = nil
	}
	return result.Skipped, err
}

// Relink points the links that still lead to a page's old place at its new one:
// inside the wiki, and outside it if that is approved by now. It is safe to repeat.
func (m *Migrator) Relink(ctx context.Context, id string) (*Report, error) {
	return work(ctx, m, id, func(r *record) (*Report, error) {
		if err := cmp.Or(r.expect(Migrated), m.alone(r.id)); err != nil {
			return nil, err
		}
		a, errApprovals := m.approvals(r)
		last, errReport := r.lastReport()
		s, err := m.Wiki.Fresh()
		if err := cmp.Or(err, errApprovals, errReport); err != nil {
			return nil, err
		}
		e := &effect{before: s, grown: s, plan: s.PlanRelink(last.Moves)}
		e.left = allow(e.plan, a.Groups)
		report := e.report(r, "relink")
		if err := m.Wiki.Apply(r.vaultRun(), e.plan, true); err != nil {
			return nil, err
		}
		for _, g := range a.Groups {
			if g.Action == Relink && g.Status == Approved && !slices.ContainsFunc(r.run.Groups, func(was Group) bool { return was.Key == g.Key }) {
				r.run.Groups = append(r.run.Groups, g)
				err = cmp.Or(r.enter(mark{Phase: Migrated, Groups: r.run.Groups}), m.settle(r))
			}
		}
		var text strings.Builder
		text.WriteString("# Relink " + r.id + "\n")
		e.writeLinks(&text)
		return report, cmp.Or(err, r.save("relink", report, text.String()))
	})
}
