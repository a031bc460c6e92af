package migrate

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// TestMain is also the process that gets killed.
func TestMain(m *testing.M) {
	if order := strings.Split(os.Getenv("SOMORA_TEST_KILL"), "\n"); len(order) == 4 {
		dieDuring(order[0], order[1], order[2], must(strconv.Atoi(order[3])))
		return
	}
	check0(flag.Set("test.parallel", "16")) // the tests mostly wait for the disk
	os.Exit(m.Run())
}

// dieDuring runs or undoes, and kills itself as the nth stage begins, or once
// the history has gained n rows: each is written just before its change.
func dieDuring(dir, command, unit string, n int) {
	die := func() { check0(must(os.FindProcess(os.Getpid())).Kill()); select {} }
	recorded := func() (rows int) {
		for _, file := range must(filepath.Glob(filepath.Join(dir, "home", "history", "*", "run.jsonl"))) {
			rows += bytes.Count(must(os.ReadFile(file)), []byte("\n"))
		}
		return rows
	}
	r := openRig(nil, dir)
	var stages atomic.Int32
	r.OnProgress = func(Progress) {
		if unit == "stage" && int(stages.Add(1)) == n {
			die()
		}
	}
	if start := recorded(); unit == "row" {
		go func() {
			for recorded() < start+n {
				time.Sleep(50 * time.Microsecond)
			}
			die()
		}()
	}
	if command == "run" {
		must(r.Run(context.Background(), "", Phrase))
	} else {
		must(r.Undo(context.Background(), ""))
	}
}

// killed reports whether the process died before it was through.
func killed(t *testing.T, dir, command, unit string, n int) bool {
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", fmt.Sprintf("SOMORA_TEST_KILL=%s\n%s\n%s\n%d", dir, command, unit, n))
	out, err := child.CombinedOutput()
	if len(out) > 0 {
		t.Fatalf("%v: %s", err, out)
	}
	return err != nil
}

// By default a sample of the stages and rows is tried; with -wikis, every one.
func TestKilledAtEveryStep(t *testing.T) {
	for seed := range max(*wikis, 1) {
		for _, how := range []string{"run resume", "run undo", "undo resume"} {
			for _, unit := range []string{"stage", "row"} {
				t.Run(fmt.Sprint(seed, " ", how, " ", unit), func(t *testing.T) {
					t.Parallel()
					stride, kills := 1, 0
					if *wikis == 0 {
						stride = map[string]int{"stage": 4, "row": 17}[unit]
					}
					for n := 1 + stride/2; survives(t, uint64(seed), how, unit, n); n += stride {
						kills++
					}
					if t.Logf("%d kills", kills); kills == 0 {
						t.Error("nothing was cut off")
					}
				})
			}
		}
	}
}

func survives(t *testing.T, seed uint64, how, unit string, n int) (wasKilled bool) {
	files := grow(seed, 6)
	files["somora/stuff/voice-2026-02-01.md"] = "Shipped, says [[Home]].\n"
	r := newRig(t, files)
	command, then, _ := strings.Cut(how, " ")
	before := r.files()
	if r.approved(everything); command == "undo" {
		r.runIt()
	}
	r.Vault.Close()
	wasKilled = killed(t, r.dir, command, unit, n)

	r = openRig(t, r.dir)
	defer r.Vault.Close()
	if then == "resume" {
		check0(r.Resume(t.Context()))
	}
	if how == "run resume" {
		r.sameGraph(before, r.runIt()) // it starts if it had not, and reports if it has ended
	}
	if must(r.Status("")).Phase != Judged {
		must(r.Undo(t.Context(), ""))
	}
	r.same(before)
	return wasKilled
}
