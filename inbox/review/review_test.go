package review_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox/review"
)

const day = 24 * time.Hour

func TestTicksApplyAndDismiss(t *testing.T) {
	run(t, func(r *rig) {
		a := fact("a")
		a.Body, a.Text, a.Payload = "You said so.", "The boiler is from 2009.", []byte(`{"slug":"hidden"}`)
		r.applyWith(func(_ context.Context, tick review.Tick) (string, error) {
			return "stored it", r.Vault.Create(tick.Run, "Memory.md", []byte(tick.Text))
		})
		r.propose(a, fact("b"))
		r.has(open, "- [ ] **Apply all**", "- [ ] About a", "> You said so.", "````text\nThe boiler", "- [ ] About b", "- [ ] **Dismiss the rest**")
		equal(r, strings.Contains(r.Read(open), "hidden"), false)

		r.save(open, marked(strings.Replace(r.Read(open), "2009", "2010", 1), "About a", "x")+"My own remark.")
		tick := r.ran("a")[0]
		equal(r, []any{tick.Text, tick.Edited, string(tick.Payload)}, []any{"The boiler is from 2010.", true, `{"slug":"hidden"}`})
		r.has(open, "- [x] About a", "\t- **Applied** 2000-01-01 12:00: stored it.", "somora undo "+tick.Run.ID)

		r.tick("About b", "-")
		r.gone(open)
		r.has(done, "- [-] About b", "**Dismissed**", "My own remark.")
		_, err := r.Vault.Undo(tick.Run.ID)
		r.Must(err)
		r.pass(time.Minute)
		r.gone("Memory.md")
		r.ran("a")
		equal(r, len(r.board.List(false)), 0)
	})
}

func TestADaysFindingsShareANoteBestFirst(t *testing.T) {
	run(t, func(r *rig) {
		ranked := func(key string, rank float64) review.Finding {
			f := fact(key)
			f.Rank = rank
			return f
		}
		r.propose(ranked("c", 2), ranked("a", 9))
		ids := r.propose(ranked("d", 1), ranked("c", 2), ranked("b", 5), ranked("b", 5))
		equal(r, []bool{ids[0] != "", ids[1] != "", ids[2] != "", ids[3] != ""}, []bool{true, false, true, false})
		r.has(open, "Apply all", "About a", "About b", "About c", "About d", "Dismiss the rest")
		r.tick("Apply all", "x")
		r.ran("a", "b", "c", "d")
		r.has(done, "[x] About a", "[x] About d")

		r.pass(day)
		r.propose(fact("e"))
		r.has("agents/_review/2000-01-02 Facts.md", "About e")
	})
}

func TestTickAsPeopleSaveIt(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"CRLF":      strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":       func(s string) string { return "\ufeff" + s },
		"capital":   strings.NewReplacer("[x]", "[X]").Replace,
		"blanks":    strings.NewReplacer("[x]", "[ x]").Replace,
		"stars":     strings.NewReplacer("- [", "* [").Replace,
		"plugin":    strings.NewReplacer("-1%%", "-1%% ✅ 2000-01-01 [completion:: 2000-01-01]").Replace,
		"linter":    strings.NewReplacer("````", "```", "\n", "  \n").Replace,
		"no ending": strings.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				a := fact("a")
				a.Text = "Two lines,\nwith 100%% and <% in them."
				r.propose(a, fact("b"))
				saved := save(marked(r.Read(open), "About a", "x"))
				r.save(open, saved)
				tick := r.ran("a")[0]
				equal(r, []any{tick.Text, tick.Edited}, []any{a.Text, false})
				var kept strings.Builder
				for line := range strings.Lines(r.Read(open)) {
					if !strings.Contains(line, "**Applied**") {
						kept.WriteString(line)
					} else {
						equal(r, strings.HasSuffix(line, "\r\n"), name == "CRLF")
					}
				}
				equal(r, kept.String(), saved)
			})
		})
	}
}

func TestTextInAnotherEncodingIsNotApplied(t *testing.T) {
	run(t, func(r *rig) {
		a := fact("a")
		a.Text = "Käse"
		r.propose(a)
		r.save(open, marked(strings.Replace(r.Read(open), "ä", "\xe4", 1), "About a", "x"))
		r.ran()
		r.has(open, "- [ ] About a", "not saved as UTF-8")
	})
}

func TestOlderNoteComesBack(t *testing.T) {
	run(t, func(r *rig) {
		r.propose(fact("a"))
		stale := marked(r.Read(open), "Apply all", "x")
		r.propose(fact("b"))
		r.save(open, stale) // ticked by someone who has not seen b
		r.has(open, "[ ] **Apply all**", "[x] About a", "**Applied**", "[ ] About b")
		for range 2 {
			r.save(open, stale)
			r.Stop()
			r.start()
		}
		r.ran("a")
		r.tick("About b", "x")
		final := r.Read(done)
		r.save(open, marked(stale, "About a", "x"))
		r.save("agents/_review/x.sync-conflict-20000101-120000-ABCDEFG.md", stale)
		r.gone(open)
		equal(r, r.Read(done), final)
		r.ran("a", "b")
	})
}

func TestFailureNeedsANewTick(t *testing.T) {
	run(t, func(r *rig) {
		r.applyWith(func(context.Context, review.Tick) (string, error) { return "", errors.New("the page has changed") })
		r.propose(fact("a"))
		stale := marked(marked(r.Read(open), "About a", "x"), "Dismiss the rest", "x")
		for range 2 {
			r.save(open, stale)
			r.has(open, "[ ] About a", "**Not applied**", "the page has changed", "[ ] **Dismiss the rest**")
		}
		r.ran("a")
		r.applyWith(func(context.Context, review.Tick) (string, error) { panic("bug") })
		r.tick("About a", "x")
		r.has(open, "[ ] About a", "a fault in somora")
		r.applyWith(nil)
		r.tick("About a", "x")
		r.ran("a", "a", "a")
		equal(r, strings.Contains(r.Read(done), "Not applied"), false)
	})
}

func TestCrashWhileApplying(t *testing.T) {
	run(t, func(r *rig) {
		r.applyWith(func(ctx context.Context, _ review.Tick) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		r.propose(fact("a"), fact("b"), review.Finding{Kind: "safe", Key: "s", Title: "About s"})
		r.tick("About s", "x")
		r.tick("Apply all", "x")
		first := r.ran("s", "a")[0]
		r.Crash("reviews.jsonl")
		r.applyWith(func(_ context.Context, tick review.Tick) (string, error) {
			if tick.Key == "s" {
				equal(r, tick.Run, first.Run)
				time.Sleep(time.Millisecond)
			}
			return "", nil
		})
		r.ticks = nil
		r.start()
		equal(r, len(r.ticks), 2)
		r.has(open, "[ ] About a", "somora stopped", "[x] About b", "**Applied**", "[x] About s", "**Applied**")
	})
}

func TestDismissedAndUntouchedFindings(t *testing.T) {
	run(t, func(r *rig) {
		r.propose(fact("no"), fact("old"), fact("oops"))
		r.tick("About no", "-")
		r.tick("About oops", "-")
		r.pass(13 * day)
		r.has(open, "[ ] About old")
		time.Sleep(2 * day)
		r.has(done, "[-] About old", "**Put away**")
		equal(r, r.propose(fact("no"), fact("old")), []string{"", ""})

		r.save(done, marked(r.Read(done), "About oops", "x"))
		r.ran("oops")

		r.pass(200 * day)
		equal(r, len(r.board.List(true)), 0)
		r.Stop()
		r.start()
		ids := r.propose(fact("no"), fact("old"))
		equal(r, []bool{ids[0] != "", ids[1] != ""}, []bool{false, true})
	})
}

func TestRecordIsShortenedAndKeepsDismissals(t *testing.T) {
	run(t, func(r *rig) {
		var findings []review.Finding
		for i := range review.MaxFindings {
			findings = append(findings, fact(fmt.Sprint(i)))
		}
		r.propose(findings...)
		r.tick("Dismiss the rest", "x")
		r.pass(100 * day)
		record, err := os.ReadFile(r.Home + "/reviews.jsonl")
		r.Must(err)
		equal(r, strings.Count(string(record), "\n"), 1)
		r.Stop()
		r.start()
		equal(r, r.propose(fact("7")), []string{""})
		_, err = r.board.Propose(review.Series{}, append(findings, fact("more"))...)
		equal(r, errors.Is(err, review.ErrRefused), true)
	})
}

func group(kind, key string) review.Finding {
	f := review.Finding{Kind: kind, Key: key, Title: "About " + key}
	for _, name := range []string{"1", "2", "3", "4"} {
		f.Members = append(f.Members, review.Member{Key: name, Title: "Page " + key + name})
	}
	return f
}

func TestGroups(t *testing.T) {
	run(t, func(r *rig) {
		r.propose(group("fact", "a"), group("fact", "b"), group("call", "c"))
		text := marked(marked(r.Read(open), "Page a1", "-"), "Page b2", "x")
		text = strings.NewReplacer("Page a2", "~~Page a2~~", "-1.3%%", "").Replace(text)
		r.save(open, text)
		r.ran()
		r.tick("Apply all", "x")
		ticks := r.ran("a", "b")
		equal(r, ticks[0].Members, []review.Member{{Key: "4", Title: "Page a4"}})
		equal(r, ticks[1].Members, []review.Member{{Key: "2", Title: "Page b2"}})
		r.save(open, marked(marked(r.Read(open), "Page c", "-"), "About c", "x"))
		r.has(open, "[ ] About c", "all of its members are struck")
	})
}

func TestStandingApprovals(t *testing.T) {
	run(t, func(r *rig) {
		ids := r.propose(group("plan", "a"), group("plan", "b"))
		r.tick("Apply all", "x")
		r.has(open, "[ ] **Apply all**", "[x] About a", "[x] About b")
		r.tick("About b", " ")
		r.tick("Page a3", "-")
		n := r.board.List(false)[0]
		equal(r, []any{n.Items[0].State, n.Items[1].State, n.Items[0].Members[2].Struck}, []any{review.Ticked, review.Pending, true})
		r.Must(r.board.Settle(review.Applied, "moved 3 pages", ids[0]))
		r.Must(r.board.Settle(review.Withdrawn, "", n.ID))
		r.has(done, "[x] About a", "moved 3 pages", "[-] About b", "**Withdrawn**")
	})
}

func TestCallersTickTheSameBoxes(t *testing.T) {
	run(t, func(r *rig) {
		a := group("fact", "a")
		a.Text = "old"
		ids := r.propose(a, fact("b"), group("call", "c"))
		waited := make(chan review.State, 1)
		go func() {
			it, _ := r.board.Wait(r.Context(), ids[2])
			waited <- it.State
		}()
		r.Stop() // as with no service
		tick := func(c review.Choice) (review.Note, error) { return r.board.Tick(r.Context(), c) }
		n, err := tick(review.Choice{ID: ids[0], Text: "new\n````\n- [x] %%" + ids[1] + "%%", Strike: []string{"2"}})
		r.Must(err)
		equal(r, []any{n.Items[0].State, n.Items[0].Outcome}, []any{review.Applied, "stored a"})
		applied := r.ran("a")[0]
		equal(r, []any{applied.Text, len(applied.Members)}, []any{"new\n````\n- [x] %%" + ids[1] + "%%", 3})
		r.has(open, "[x] About a", "[-] Page a2", "new")

		for _, c := range []review.Choice{{ID: ids[0], Dismiss: true}, {ID: ids[1], Text: "t"}, {ID: ids[2], Strike: []string{"9"}}} {
			_, err = tick(c)
			equal(r, errors.Is(err, review.ErrRefused), true)
		}
		_, err = tick(review.Choice{ID: n.ID + "-9"})
		equal(r, errors.Is(err, review.ErrUnknown), true)

		for _, c := range []review.Choice{{ID: ids[0]}, {ID: n.ID}, {ID: n.ID, Dismiss: true}} {
			_, err = tick(c)
			r.Must(err)
		}
		r.ran("a", "b")
		equal(r, <-waited, review.Dismissed)
		r.gone(open)
	})
}

func TestRenamedDeletedAndDamagedNotes(t *testing.T) {
	run(t, func(r *rig) {
		a := fact("a")
		a.Text = "text"
		r.propose(a, fact("b"))
		const renamed = "agents/_review/Mine.md"
		r.Must(os.Rename(r.Abs(open), r.Abs(renamed)))
		r.pass(0)
		text := r.Read(renamed)

		r.save(renamed, "")
		equal(r, strings.Contains(r.board.List(false)[0].Problem, "Mine.md has lost"), true)
		r.save(renamed, marked(strings.Replace(text, "````text\n", "", 1), "About a", "x"))
		r.has(renamed, "[ ] About a", "no longer in a code block")

		head, _, _ := strings.Cut(text, "- [ ] About a")
		_, tail, _ := strings.Cut(text, "- [ ] About b")
		r.save(renamed, head+"- [x] About b"+tail)
		r.ran("b")
		r.has("agents/_review/done/Mine.md", "**Applied**")

		r.propose(fact("c"))
		r.Must(os.Remove(r.Abs(open)))
		r.pass(0)
		equal(r, len(r.board.List(false)), 0)
		r.propose(fact("d"))
		equal(r, strings.Contains(r.Read(open), "About c"), false)
	})
}

func TestNoteFromAnotherMachine(t *testing.T) {
	run(t, func(r *rig) {
		r.propose(fact("a"))
		r.Stop()
		r.Home = r.TempDir()
		r.start()
		r.tick("About a", "x")
		r.pass(time.Minute)
		equal(r, strings.Count(r.Read(open), "no record"), 1)
		r.ran()
	})
}

func TestPrivateFindingsKeepApart(t *testing.T) {
	run(t, func(r *rig) {
		r.propose(fact("a"))
		_, err := r.board.Propose(review.Series{Name: "Facts", Private: true}, fact("b"))
		r.Must(err)
		r.has("agents/_review/2000-01-01 Facts 2.md", "somora: local\n---", "About b")
	})
}

func TestDiff(t *testing.T) {
	if got, want := review.Diff("a\nb\n", "a\nc\n"), "````diff\n a\n-b\n+c\n````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
