package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// editors are the ways in which a buffer reaches the disk.
var editors = []func(r *rig.Rig, file, text string){
	(*rig.Rig).Write,
	func(r *rig.Rig, file, text string) { // through a temporary
		r.Write("."+file+".tmp", text)
		r.Must(os.Rename(r.Path("."+file+".tmp"), r.Path(file)))
	},
	func(r *rig.Rig, file, text string) { // beside a backup
		r.Must(os.Rename(r.Path(file), r.Path(file+"~")))
		r.Write(file, text)
		r.Must(os.Remove(r.Path(file + "~")))
	},
	func(r *rig.Rig, file, text string) { // deleted, and made again
		r.Must(os.Remove(r.Path(file)))
		r.Write(file, text)
	},
}

func TestTypist(t *testing.T) {
	t.Parallel()
	const file = "Today.md"
	r, random := rig.New(t), rand.New(rand.NewPCG(*seed, 0))
	asked := echo(r, 100*time.Millisecond)
	buffer := "# Today\n"
	r.Write(file, buffer)
	r.Start()

	var typed []string
	requests, during := 0, 0
	for n := range *saves {
		// Now and then the editor has not noticed somora's write, and saves over it.
		if disk := r.Read(file); random.IntN(5) > 0 && disk != "" {
			buffer = disk
		}
		during = max(during, strings.Count(buffer, "[!somora]"))
		line := fmt.Sprintf("Line %d of what I think.", n)
		if typed = append(typed, line); random.IntN(3) == 0 {
			buffer = strings.Replace(buffer, "# Today\n", "# Today\n\n"+line+"\n", 1)
		} else {
			buffer += "\n" + line + "\n"
		}
		if n%10 == 0 {
			buffer, requests = buffer+"\n@writer "+question(requests)+" >>\n", requests+1
		}
		editors[random.IntN(len(editors))](r, file, buffer)
		pause := 10 * time.Millisecond
		if random.IntN(12) == 0 {
			pause = 300 * time.Millisecond
		}
		time.Sleep(time.Duration(random.Int64N(int64(pause))))
	}

	defer func() {
		if t.Failed() {
			t.Log(r.Read(file))
		}
	}()
	r.Await("every request has its answer", func() bool {
		text := r.Read(file)
		for n := range requests {
			if !strings.Contains(text, "@writer "+question(n)+"\n> [!somora] writer\n> "+answer(n)+"\n") {
				return false
			}
		}
		return true
	})
	r.Stop()
	text := r.Read(file)
	for n := range requests {
		typed = append(typed, question(n), answer(n))
		if count := asked.Of(question(n)); count != 1 {
			t.Errorf("request %d ran %d times", n, count)
		}
	}
	for _, line := range typed {
		if count := strings.Count(text, line); count != 1 {
			t.Errorf("the note holds %q %d times", line, count)
		}
	}
	t.Logf("%d saves and %d requests, of which %d were answered during the typing", *saves, requests, during)
}

// TestTypistWhoTicks has the typist tick each change and stop each endless
// request, in a note that the changes themselves write to.
func TestTypistWhoTicks(t *testing.T) {
	t.Parallel()
	const file = "Today.md"
	r, random, requests := rig.New(t), rand.New(rand.NewPCG(*seed, 1)), max(2, *saves/40)
	calls := map[string][]enginetest.Reply{"endless": {{Stall: true}}}
	for n := range requests {
		calls[question(n)] = []enginetest.Reply{propose(args{"action": "append", "text": answer(n)})}
	}
	r.Model(script(calls))
	buffer := "# Today\n"
	r.Write(file, buffer)
	r.Start()

	ticks := regexp.MustCompile(`\[ \]( Apply)|(researcher\n> Working.*\n> - )\[ \]`)
	var typed []string
	save := func(more string) {
		if disk := r.Read(file); random.IntN(5) > 0 && disk != "" {
			buffer = disk
		}
		buffer = ticks.ReplaceAllString(buffer, "$2[x]$1") + more
		editors[random.IntN(len(editors))](r, file, buffer)
		time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
	}
	for n := range requests * 20 {
		typed = append(typed, fmt.Sprintf("Line %d of what I think.", n))
		more := "\n" + typed[n] + "\n"
		if n%20 == 0 {
			more += "\n@writer " + question(n/20) + " >>\n"
		} else if n%100 == 10 {
			more += fmt.Sprintf("\n@researcher %d endless >>\n", n)
		}
		save(more)
	}
	defer func() {
		if t.Failed() {
			t.Log(r.Read(file))
		}
	}()
	r.Await("all is applied or stopped", func() bool {
		text := r.Read(file)
		if ticks.MatchString(text) {
			save("")
		}
		return strings.Count(text, "· Applied") == requests && strings.Count(text, "> Stopped.") == strings.Count(text, "endless")
	})
	r.Stop()
	lines := strings.Split(r.Read(file), "\n")
	for n := range requests {
		typed = append(typed, "@writer "+question(n), answer(n))
	}
	for _, line := range typed {
		if count := len(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return l != line })); count != 1 {
			t.Errorf("the note holds %q %d times", line, count)
		}
	}
}
