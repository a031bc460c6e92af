package vault

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Each case stops a write at one point, as a crash would, and may let an editor in.
func TestRecoverFinishesAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(p *pending) tree
		want  string
	}{
		"half a temporary":      {func(p *pending) tree { return tree{p.Target: "q\n", p.temp(): "q\nans"} }, "q\n"},
		"before the swap":       {func(p *pending) tree { return tree{p.Target: "q\n", p.temp(): "q\nanswer\n"} }, "q\n"},
		"after the swap":        {func(p *pending) tree { return tree{p.Target: "q\nanswer\n", p.temp(): "q\n"} }, "q\nanswer\n"},
		"a save was displaced":  {func(p *pending) tree { return tree{p.Target: "q\nanswer\n", p.temp(): "typed\nq\n"} }, "typed\nq\nanswer\n"},
		"a save was parked":     {func(p *pending) tree { return tree{p.Target: "q\nanswer\n", p.parking()[0]: "typed\nq\n"} }, "typed\nq\nanswer\n"},
		"between two renames":   {func(p *pending) tree { return tree{p.temp(): "q\nanswer\n", p.aside(): "q\n"} }, "q\n"},
		"an append found a gap": {func(p *pending) tree { return tree{p.Target: "more\n", p.temp(): "q\nanswer\n", p.aside(): "q\n"} }, "q\nmore\n"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVault(t, nil)
			p, err := v.writer(Run{}).begin(&syncer{}, intent{Path: "a.md", Target: v.Abs("a.md"), Swap: true, Base: []byte("q\n"), Ours: []byte("q\nanswer\n")})
			must(t, err)
			for abs, text := range c.leave(p) {
				must(t, os.WriteFile(abs, []byte(text), 0o666))
			}
			before := onDisk(t, v.root)
			v.Recover()
			equal(t, onDisk(t, v.root), before) // its writer is still alive
			p.release()
			open(t, configIn(filepath.Dir(v.root))).Close()
			equal(t, onDisk(t, v.root), tree{"a.md": c.want})
			equal(t, onDisk(t, v.writingDir()), tree{})
		})
	}
}

var crashRun = Run{ID: "crash", Title: "crash"}

// writeUntilKilled is the process that TestKilledWriterLeavesWholeFiles starts.
func writeUntilKilled(dir string) {
	v, err := Open(configIn(dir))
	if err != nil {
		panic(err)
	}
	if rand.N(2) == 0 {
		v.swap = swapInSteps
	}
	fmt.Println("ready")
	for start := time.Now(); time.Since(start) < time.Minute; {
		name := newID()
		b := v.Batch(crashRun)
		b.Edit("a.md", replace("end\n", name+"\nend\n"))
		b.Create("new/"+name+".md", []byte("whole\nend\n"))
		b.Move("new/"+name+".md", "moved/"+name+".md")
		b.Remove("moved/"+name+".md", []byte("whole\nend\n"))
		b.Commit()
		_ = v.Edit(crashRun, "b.md", replace("end\n", name+"\nend\n"))
	}
	os.Exit(1)
}

func TestKilledWriterLeavesWholeFiles(t *testing.T) {
	t.Parallel()
	files := tree{"a.md": "a\nend\n", "b.md": "b\nend\n"}
	v := newVault(t, files)
	for range 15 * *soak {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), "SOMORA_TEST_WRITER="+filepath.Dir(v.root))
		out, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, err = bufio.NewReader(out).ReadString('\n')
		must(t, err)
		time.Sleep(rand.N(40 * time.Millisecond))
		must(t, child.Process.Kill())
		_ = child.Wait()
		open(t, configIn(filepath.Dir(v.root))).Close()
		for p, text := range onDisk(t, v.root) {
			if hidden(p) || !strings.HasSuffix(p, "/") && !strings.HasSuffix(text, "\nend\n") {
				t.Fatalf("%s was left holding %q", p, text)
			}
		}
	}
	equal(t, undo(t, v, crashRun).Skipped, nil)
	v.Close()
	equal(t, onDisk(t, v.root), files)
}
