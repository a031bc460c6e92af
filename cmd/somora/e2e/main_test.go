package e2e

import (
	"flag"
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

var (
	kills = flag.Int("kills", 8, "how often TestKills kills the service")
	saves = flag.Int("saves", 200, "how often TestTypist saves its note")
	seed  = flag.Uint64("seed", 1, "seed of the random choices")
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func question(n int) string { return fmt.Sprintf("q%dx", n) }
func answer(n int) string   { return fmt.Sprintf("a%dx", n) }

// echo gives the rig a model that answers the last question of a message
// within delay, and counts how often it was asked each.
func echo(r *rig.Rig, delay time.Duration) *rig.Tally {
	var asked rig.Tally
	questions := regexp.MustCompile(`q\d+x`)
	r.Model(func(req enginetest.Request) enginetest.Reply {
		text := req.Messages[len(req.Messages)-1].Content
		if strings.Contains(text, "Write the new summary.") { // a long session is compacted
			return enginetest.Reply{Text: "Questions were answered."}
		}
		found := append([]string{"q?x"}, questions.FindAllString(text, -1)...)
		last := found[len(found)-1]
		asked.Add(last)
		time.Sleep(rand.N(delay))
		return enginetest.Reply{Text: "a" + last[1:]}
	})
	return &asked
}

// BenchmarkAnswer times a request from its save until its answer is in the note, with no model.
func BenchmarkAnswer(b *testing.B) {
	r := rig.New(b)
	r.Write("Boiler.md", "We decided to replace the boiler before winter.\n")
	r.Start()
	r.Run("index")
	var times []time.Duration
	for n := 0; b.Loop(); n++ {
		file, began := fmt.Sprintf("N%d.md", n), time.Now()
		r.Write(file, "@somora what did we decide about the boiler? >>\n")
		r.Await("it is answered", func() bool { return strings.Contains(r.Read(file), "[[Boiler") })
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}
