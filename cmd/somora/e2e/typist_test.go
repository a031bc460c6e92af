package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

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
