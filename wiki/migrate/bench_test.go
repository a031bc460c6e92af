package migrate

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The benchmarks take their wiki from SOMORA_TEST_WIKI. A round starts cold, as a
// command with no service does, unless it is called warm.

var moves = Choice{Actions: []string{Move, Fold, Relink}}

func BenchmarkPlan(b *testing.B) {
	dir := grownRig(b).dir
	for b.Loop() {
		must(openRig(b, dir).Plan())
	}
}

func BenchmarkDryRun(b *testing.B) {
	r := grownRig(b)
	r.approved(moves)
	for b.Loop() {
		must(openRig(b, r.dir).DryRun(b.Context(), ""))
	}
}

// BenchmarkRun also times a plain loop that copies the wiki, moves the same
// files and rewrites them through temporaries, with three syncs in all. The loop
// is told what to write, so it parses nothing, and it verifies and journals nothing.
func BenchmarkRun(b *testing.B) {
	b.Run("cold", func(b *testing.B) { benchmarkRun(b, true) })
	b.Run("warm", func(b *testing.B) { benchmarkRun(b, false) })
}

// A run is warm in a service and in the guided command, which have read the wiki before.
func benchmarkRun(b *testing.B, cold bool) {
	var plain time.Duration
	for b.Loop() {
		b.StopTimer()
		r, twin := grownRig(b), grownRig(b)
		r.approved(moves)
		before := r.files()
		if cold {
			r = openRig(b, r.dir)
		}
		flush(r.dir) // so that neither pays for writing the fixtures
		b.StartTimer()
		report := r.runIt()
		r.Vault.Close()
		b.StopTimer()
		after, began := r.files(), time.Now()
		plainRun(twin.dir, report, before, after)
		plain += time.Since(began)
		b.StartTimer()
	}
	b.ReportMetric(plain.Seconds()/float64(b.N), "plain-s/op")
	b.ReportMetric(b.Elapsed().Seconds()/plain.Seconds(), "x-plain")
}

func plainRun(dir string, report *Report, before, after tree) {
	at := func(file string) string { return filepath.Join(dir, "vault", file) }
	check0(os.CopyFS(filepath.Join(dir, "backup"), os.DirFS(at("somora"))))
	flush(dir)
	for _, m := range report.Moves {
		check0(os.MkdirAll(filepath.Dir(at(m.To)), 0o777))
		check0(os.Rename(at(m.From), at(m.To)))
		before[m.To] = before[m.From]
	}
	var changed []string
	for file, text := range after {
		if before[file] != text && !strings.HasSuffix(file, "/") {
			check0(os.MkdirAll(filepath.Dir(at(file)), 0o777))
			check0(os.WriteFile(at(file)+".tmp", []byte(text), 0o666))
			changed = append(changed, at(file))
		}
	}
	flush(dir)
	for _, file := range changed {
		check0(os.Rename(file+".tmp", file))
	}
	flush(dir)
}

// flush syncs the file system that holds dir.
func flush(dir string) { check0(exec.CommandContext(context.Background(), "sync", "-f", dir).Run()) }
