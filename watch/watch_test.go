package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/vault"
)

// A rig keeps a copy of a vault from listings alone, as an index does.
type rig struct {
	testing.TB
	*Watcher

	mu       sync.Mutex
	files    map[string]string
	reports  [][]string // for each listing, "+path" and "-path"
	listings chan struct{}
}

func newRig(t testing.TB, cfg Config, paths ...string) *rig {
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir()})
	r := &rig{TB: t, files: map[string]string{}, listings: make(chan struct{}, 1)}
	r.must(err)
	r.Watcher = New(v, cfg, nil)
	old := time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)
	for i, p := range paths {
		r.write(p, "old")
		r.must(os.Chtimes(r.abs(p), old, old.Add(time.Duration(i)*time.Minute)))
	}
	return r
}

func (r *rig) start() *rig {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx, r.handle) }()
	r.Cleanup(func() {
		cancel()
		r.must(<-done)
	})
	<-r.listings
	r.news()
	return r
}

func (r *rig) handle(l *vault.Listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var report []string
	for p := range r.files {
		if l.Gone(p) {
			delete(r.files, p)
			report = append(report, "-"+p)
		}
	}
	for _, f := range l.Files {
		text, _ := r.vault.Read(f.Path)
		r.files[f.Path], report = string(text), append(report, "+"+f.Path)
	}
	slices.Sort(report)
	r.reports = append(r.reports, report)
	select {
	case r.listings <- struct{}{}:
	default:
	}
}

// news returns what was delivered since the last call, a listing to a line.
func (r *rig) news() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	for _, report := range r.reports {
		lines = append(lines, strings.Join(report, " "))
	}
	r.reports = nil
	return strings.Join(lines, "\n")
}

func (r *rig) expect(want string) {
	r.Helper()
	if got := r.news(); got != want {
		r.Fatalf("delivered %q, want %q", got, want)
	}
}

func (r *rig) must(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) abs(p string) string { return r.vault.Abs(p) }

func (r *rig) write(p, text string) {
	r.must(os.MkdirAll(filepath.Dir(r.abs(p)), 0o777), os.WriteFile(r.abs(p), []byte(text), 0o666))
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 40*time.Second {
			r.Fatalf("never happened: %s; status %+v, delivered %q", what, r.Status(), r.news())
		}
	}
}

// awaitFiles takes paths and contents in turn.
func (r *rig) awaitFiles(pairs ...string) {
	r.Helper()
	want := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		want[pair[0]] = pair[1]
	}
	r.await(fmt.Sprint(want), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return maps.Equal(r.files, want)
	})
}

func (r *rig) awaitStatus(mode, reason string) {
	r.Helper()
	r.await(mode+" "+reason, func() bool { return r.Status().Mode == mode && strings.Contains(r.Status().Reason, reason) })
}

// A scripted source gives only the events that a test tells it to.
type scripted struct {
	hints atomic.Pointer[hints]
	scans atomic.Int32
}

func (s *scripted) prepare(batch) { s.scans.Add(1) }
func (*scripted) enter(string)    {}
func (*scripted) failure() error  { return nil }
func (*scripted) close()          {}

func (r *rig) script() *scripted {
	s := &scripted{}
	r.listen = func(_ *vault.Vault, h *hints) (source, error) {
		s.hints.Store(h)
		return s, nil
	}
	return s
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestSaveIsDeliveredPromptlyAndIdleCostsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{}, "a.md", "b.md")
		events := r.script()
		r.start()
		pass(9 * time.Minute)
		if n := events.scans.Load(); n != 1 {
			t.Fatalf("%d scans while idle", n)
		}
		r.write("a.md", "new")
		events.hints.Load().touch("a.md")
		pass(25 * time.Millisecond)
		r.expect("+a.md")
		pass(2 * time.Minute)
		r.expect("+a.md +b.md") // the sweep
		r.awaitStatus(Events, "")
	})
}

func TestSlowSaveIsOneChange(t *testing.T) {
	for name, begin := range map[string]func(abs string) error{
		"delete":   os.Remove,
		"back up":  func(abs string) error { return os.Rename(abs, abs+"~") },
		"truncate": func(abs string) error { return os.Truncate(abs, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, Config{}, "a.md")
				events := r.script()
				r.start().must(begin(r.abs("a.md")))
				events.hints.Load().touch("a.md")
				pass(200 * time.Millisecond)
				r.write("a.md", "new")
				events.hints.Load().touch("a.md")
				pass(time.Minute)
				r.expect("+a.md")
			})
		})
	}
}

func TestEndlessEventsDoNotHoldChangesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{}, "a.md")
		events := r.script()
		r.start().write("a.md", "new")
		for range 11 {
			events.hints.Load().touch("a.md")
			pass(10 * time.Millisecond)
		}
		r.expect("+a.md")
	})
}

func TestPollingTakesOverFromSilentEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{}, "a.md")
		r.script()
		r.start().write("a.md", "unannounced")
		pass(11 * time.Minute)
		r.awaitStatus(Polling, "a.md changed without a file event")
		r.write("a.md", "polled")
		r.awaitFiles("a.md", "polled")
	})
}

func TestOverflowRescansAndPollsUntilTheSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Config{}, "a.md")
		events := r.script()
		r.start().write("b.md", "missed")
		events.hints.Load().overflow()
		pass(time.Second)
		r.expect("+a.md +b.md")
		r.awaitStatus(Polling, "overflowed")
		pass(11 * time.Minute)
		r.awaitStatus(Events, "")
	})
}

func TestPollingChecksLikelyPlacesEverySecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paths := []string{"cold.md", "agents/ada/SOUL.md", "agents/ada/queue.jsonl"}
		for i := range hotFiles {
			paths = append(paths, fmt.Sprintf("d/%d.md", i))
		}
		r := newRig(t, Config{Poll: true}, paths...).start()
		r.awaitStatus(Polling, "watch.poll")
		pass(1500 * time.Millisecond)
		r.write("cold.md", "changed")
		for _, p := range []string{"d/9.md", "d/new.md", "agents/ada/queue.jsonl", "agents/ada/inbox/drop.md"} {
			r.write(p, "changed")
			pass(time.Second)
			r.expect("+" + p)
		}
		pass(25 * time.Second)
		r.expect("+cold.md")
		r.write("cold.md", "now it is recent")
		pass(time.Second)
		r.expect("+cold.md")
		pass(5 * time.Minute)
		r.expect("")
	})
}

// inBothModes runs a test on the system's events, and polling on a fake clock.
func inBothModes(t *testing.T, test func(*rig), paths ...string) {
	t.Parallel()
	t.Run("events", func(t *testing.T) {
		r := newRig(t, Config{}, paths...)
		r.timing.tick = 20 * time.Millisecond
		if r.start().Status().Mode != Events {
			t.Skip(r.Status().Reason)
		}
		test(r)
	})
	t.Run("polling", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(newRig(t, Config{Poll: true}, paths...).start()) })
	})
}

func TestEditorsNeverMakeANoteVanish(t *testing.T) {
	inBothModes(t, func(r *rig) {
		abs := r.abs("d/a.md")
		for name, save := range map[string]func(text string){
			"in place": func(text string) { r.write("d/a.md", text) },
			"by a rename": func(text string) {
				r.write("d/.a.md.tmp", text)
				r.must(os.Rename(r.abs("d/.a.md.tmp"), abs))
			},
			"after deleting it": func(text string) { r.must(os.Remove(abs), os.WriteFile(abs, []byte(text), 0o666)) },
			"by somora": func(text string) {
				r.must(r.vault.Edit(vault.Run{}, "d/a.md", func([]byte) ([]byte, error) { return []byte(text), nil }))
				r.vault.Close()
			},
		} {
			save(name)
			r.awaitFiles("d/a.md", name)
			if news := r.news(); strings.Trim(strings.ReplaceAll(news, "+d/a.md", ""), "\n") != "" {
				r.Fatalf("saved %s: delivered %q", name, news)
			}
		}
		r.must(os.Remove(abs))
		r.awaitFiles()
	}, "d/a.md")
}

func TestRenamedFolderIsFollowed(t *testing.T) {
	inBothModes(t, func(r *rig) {
		r.must(os.Rename(r.abs("d"), r.abs("x/e")))
		r.awaitFiles("x/e/sub/a.md", "old", "x/b.md", "old")
		r.expect("+x/e/sub/a.md -d/sub/a.md")
		r.write("x/e/sub/a.md", "edited")
		r.write("d/sub/deep/c.md", "new")
		r.awaitFiles("x/e/sub/a.md", "edited", "x/b.md", "old", "d/sub/deep/c.md", "new")
		r.must(os.Rename(r.abs("x"), r.abs(".trash")))
		r.awaitFiles("d/sub/deep/c.md", "new")
	}, "d/sub/a.md", "x/b.md")
}

func TestEvictedNoteIsNotGone(t *testing.T) {
	inBothModes(t, func(r *rig) {
		r.must(os.Rename(r.abs("a.md"), r.abs(".a.md.icloud")), os.Remove(r.abs("b.md")))
		r.awaitFiles("a.md", "old")
		r.write("a.md", "downloaded")
		r.must(os.Remove(r.abs(".a.md.icloud")))
		r.awaitFiles("a.md", "downloaded")
		r.must(os.Rename(r.abs("a.md"), r.abs(".a.md.icloud")))
		r.write("b.md", "new")
		r.awaitFiles("a.md", "downloaded", "b.md", "new")
		r.must(os.Remove(r.abs(".a.md.icloud")))
		r.awaitFiles("b.md", "new")
	}, "a.md", "b.md")
}

func TestAbsentVaultPauses(t *testing.T) {
	inBothModes(t, func(r *rig) {
		root := r.vault.Root()
		r.must(os.Rename(root, root+"-away"), os.Mkdir(root, 0o777))
		r.awaitStatus(Paused, "connect its drive")
		r.expect("")
		r.must(os.WriteFile(root+"-away/b.md", []byte("meanwhile"), 0o666), os.Remove(root), os.Rename(root+"-away", root))
		r.awaitFiles("a.md", "old", "b.md", "meanwhile")
		r.write("a.md", "watched again")
		r.awaitFiles("a.md", "watched again", "b.md", "meanwhile")
	}, "a.md")
}

func TestNewExclusionDeliversEverything(t *testing.T) {
	inBothModes(t, func(r *rig) {
		for _, folder := range []string{"Diary", "Work"} {
			r.write(".obsidian/app.json", `{"userIgnoreFilters": ["`+folder+`/"]}`)
			r.await("a full listing", func() bool {
				return r.vault.Classify(folder+"/a.md").Excluded && strings.Contains(r.news(), "+Diary/a.md +b.md")
			})
		}
	}, "Diary/a.md", "b.md")
}

// BenchmarkSaveToListing saves one note among 6,000, and waits for its listing.
func BenchmarkSaveToListing(b *testing.B) {
	paths := make([]string, 6000)
	for i := range paths {
		paths[i] = fmt.Sprintf("%d/%d.md", i%3, i)
	}
	r := newRig(b, Config{}, paths...).start()
	for i := 0; b.Loop(); i++ {
		r.write(paths[i%len(paths)], "new")
		<-r.listings
	}
}
