package team

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkEightDelegations gives each of eight sub-agents a model that takes a second.
func BenchmarkEightDelegations(b *testing.B) {
	f := newFixture(b, func(f *fixture) { f.options.Config.Limits.PerAgent = 8 })
	f.on("start", batch(8, "part", true), say("Done."))
	f.on("part", func(request) reply { time.Sleep(time.Second); return reply{Text: "x"} })
	for b.Loop() {
		f.run("start")
	}
	if done := f.Subagents("", "", "done", 8*b.N+1); len(done) != 8*b.N {
		b.Fatalf("%d of %d ended well", len(done), 8*b.N)
	}
}

// BenchmarkHandOver times the way from the caller's model asking to the callee's
// being asked, and the way back. Both hold all of somora's writes to the disk.
func BenchmarkHandOver(b *testing.B) {
	for name, delegate := range map[string]func(int) move{
		"subagent": func(int) move { return sub("job") },
		"colleague": func(n int) move {
			return call("agent_ask", args{"agent": "bo", "message": "job", "session": fmt.Sprint("s", n/10), "create_session": true})
		},
	} {
		b.Run(name, func(b *testing.B) {
			f, n := newFixture(b), 0
			for _, agent := range []string{"ann", "bo"} {
				f.write("agents/"+agent+"/agent.yaml", "model: own") // which has no daily cap
			}
			var last time.Time
			var down, up time.Duration
			f.on("start",
				func(req request) reply { last = time.Now(); return delegate(n)(req) },
				func(request) reply { up += time.Since(last); return reply{Text: "Done."} })
			f.on("job", func(request) reply { down, last = down+time.Since(last), time.Now(); return reply{Text: "x"} })
			for ; b.Loop(); n++ {
				job := typed("start")
				job.Session = fmt.Sprint("s", n/10)
				f.answer(job)
			}
			b.ReportMetric(down.Seconds()*1000/float64(n), "ms-down")
			b.ReportMetric(up.Seconds()*1000/float64(n), "ms-up")
		})
	}
}
