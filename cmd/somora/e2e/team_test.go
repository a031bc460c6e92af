package e2e

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/templates"
)

var (
	trees    = flag.Int("trees", 9, "how many requests the team's simulation makes")
	treeSeed = flag.Uint64("tree-seed", 1, "the seed of the team's simulation")
)

const treeBudget = 16

var (
	crew = map[string]string{"ann": "time_now", "bo": "file_write", "cy": "memory_write", "di": "file_read"} // and the tool that each lacks

	nodeName = regexp.MustCompile(`^node (\S+)`)
	finding  = regexp.MustCompile(`R\([0-9.w]+\)`)
)

// A simulation is a model whose every move follows from the seed and the name of
// the piece of work, such as 3.0.1. It answers with R(name) and all such findings
// that it was given, and notes what it was asked.
type simulation struct {
	mu    sync.Mutex
	turns map[string]int      // by message
	steps map[string]int      // rounds of tool calls that were run, by message
	tools map[string][]string // by message
}

func dice(name string) *rand.Rand {
	h := fnv.New64()
	_, _ = h.Write([]byte(name))
	return rand.New(rand.NewPCG(*treeSeed, h.Sum64()))
}

func (s *simulation) answer(req enginetest.Request) enginetest.Reply {
	at := 0
	for i, m := range req.Messages {
		if m.Role == "user" && strings.Contains(m.Content, templates.Prompt("request")) {
			at = i
		}
	}
	frame, text, _ := strings.Cut(req.Messages[at].Content, templates.Prompt("request"))
	recalled, _, _ := strings.Cut(templates.Prompt("recall"), "\n")
	frame, _, _ = strings.Cut(frame, recalled)
	text = strings.TrimSpace(text)
	given, round, ran, pending := frame+text, 0, false, ""
	for _, m := range req.Messages[at:] {
		switch m.Role {
		case "assistant":
			round, ran = round+1, false
		case "tool":
			given, ran = given+m.Content, ran || !strings.HasPrefix(m.Content, "Error: not run")
			if gjson.Get(m.Content, "state").Str == "pending" {
				pending = m.Content
			}
		}
	}
	s.mu.Lock()
	if s.tools[text] = req.Tools; round == 0 {
		s.turns[text]++
	} else if ran {
		s.steps[text]++
	}
	s.mu.Unlock()

	found := strings.Join(slices.Compact(slices.Sorted(slices.Values(finding.FindAllString(given, -1)))), " ")
	name, d := "", dice(text)
	if m := nodeName.FindStringSubmatch(text); m != nil {
		name, found = m[1], found+" R("+m[1]+")"
	} else { // a wake, whose text holds ids that differ from run to run
		d = dice(found)
	}
	time.Sleep(time.Duration(d.IntN(30)) * time.Millisecond)
	moves, fails := d.Float64(), d.Float64() < 0.08
	switch {
	case strings.HasPrefix(req.Last().Content, "No more tools"):
	case round == 0 && name != "" && (moves < 0.6 || !strings.Contains(name, ".")):
		return delegate(name, d)
	case round == 1 && pending != "" && moves < 0.12:
		if id := gjson.Get(pending, "task_id").Str; id != "" {
			return enginetest.Call("subagent_cancel", map[string]any{"task_id": id})
		}
		return enginetest.Call("agent_ask_cancel", map[string]any{"call_id": gjson.Get(pending, "call_id").Str})
	case round == 1 && pending != "" && moves < 0.25:
		return enginetest.Call("agent_ask_result", map[string]any{"call_id": gjson.Get(pending, "call_id").Str + gjson.Get(pending, "task_id").Str, "wait_until_done": true})
	case fails:
		return enginetest.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"out of order"}}`}
	}
	return enginetest.Reply{Text: "Found " + found}
}

func delegate(name string, d *rand.Rand) (reply enginetest.Reply) {
	for i := range 1 + d.IntN(3) {
		agent, text, wait := []string{"ann", "bo", "cy", "di"}[d.IntN(4)], fmt.Sprintf("node %s.%d", name, i), d.IntN(2) == 0
		call := enginetest.Call("agent_ask", map[string]any{"agent": agent, "message": text, "wait": wait})
		if d.IntN(2) == 0 {
			call = enginetest.Call("spawn_subagent", map[string]any{"persona": agent, "task": text, "wait": wait})
		}
		reply.Calls = append(reply.Calls, call.Calls...)
	}
	return reply
}

// TestRandomTreesSurviveKills asks in notes, stops turns as a user would, and kills
// the service while the trees grow.
func TestRandomTreesSurviveKills(t *testing.T) {
	r, d := rig.New(t), dice("the user")
	sim := &simulation{turns: map[string]int{}, steps: map[string]int{}, tools: map[string][]string{}}
	model := r.Model(sim.answer)
	r.Configure(fmt.Sprintf("agentLoop: {wakeGraceMs: 20}\nteam: {maxIterations: %d}", treeBudget))
	for name, lacks := range crew {
		r.Write("agents/"+name+"/AGENTS.md", "---\ntools: {deny: ["+lacks+"]}\n---\nYou are "+name+".")
	}
	record := func() []work.Job {
		log, err := work.Open(filepath.Join(r.Home, "work.jsonl"))
		r.Must(err)
		return log.Jobs(func(*work.Job) bool { return true })
	}
	r.Start()
	kills := 0
	for asked := 0; asked < *trees; {
		before := len(model.Requests())
		for end := min(asked+3, *trees); asked < end; asked++ {
			r.Write(fmt.Sprintf("Tree %d.md", asked), fmt.Sprintf("@%s node %d >>\n", []string{"ann", "bo", "cy"}[asked%3], asked))
		}
		for range 2 {
			before += 1 + d.IntN(20)
			r.Await("the trees grow or end", func() bool { return len(model.Requests()) >= before || atRest(record(), asked) })
			if d.IntN(2) == 0 {
				abort(t, r, "di")
			} else {
				r.Kill()
				r.Start()
				kills++
			}
		}
		r.Await("all trees are closed", func() bool { return atRest(record(), asked) })
		check(t, r, sim, record())
	}
	r.Stop()
	jobs := record()
	count := func(match func(work.Job) bool) (n int) {
		for _, job := range jobs {
			if match(job) {
				n++
			}
		}
		return n
	}
	t.Logf("%d kills; of the %d jobs on record, %d were handed over, %d cut off, %d cancelled and %d stopped by the budget", kills, len(jobs),
		count(work.Job.HandedOver), count(func(j work.Job) bool { return j.CutOff }), count(func(j work.Job) bool { return j.Stopped }),
		count(func(j work.Job) bool { return j.Report.Forced == "budget" }))
}

func abort(t *testing.T, r *rig.Rig, agent string) {
	r.Must(request(t, r, http.MethodPost, "/chat/abort", `{"agent":"`+agent+`"}`).Body.Close())
}

func request(t *testing.T, r *rig.Rig, method, path, body string) *http.Response {
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(r.Home, name))
		r.Must(err)
		return strings.TrimSpace(string(data))
	}
	req, err := http.NewRequestWithContext(t.Context(), method, read("server.url")+path, strings.NewReader(body))
	r.Must(err)
	req.Header.Set("Authorization", "Bearer "+read("server.key"))
	resp, err := http.DefaultClient.Do(req)
	r.Must(err)
	return resp
}

// atRest reports whether all requests are answered, and all their trees closed.
func atRest(jobs []work.Job, asked int) bool {
	closed := map[string]bool{}
	for _, job := range jobs {
		if job.Root == "" {
			closed[job.ID], asked = job.Closed, asked-1
		}
	}
	return asked == 0 && !slices.ContainsFunc(jobs, func(j work.Job) bool { return j.State != work.Delivered || j.Root != "" && !closed[j.Root] })
}

func check(t *testing.T, r *rig.Rig, sim *simulation, jobs []work.Job) {
	sim.mu.Lock()
	defer sim.mu.Unlock()
	byID, steps, twins := map[string]work.Job{}, map[string]int{}, map[string]int{}
	for _, job := range jobs {
		byID[job.ID] = job
		twins[job.Text]++
	}
	owner := func(job work.Job) work.Job {
		for !job.HandedOver() && job.Parent != "" {
			job = byID[job.Parent]
		}
		return job
	}
	// An answer may stay behind only where someone has stopped a turn on its way
	// up, or where a turn has failed and so told its own asker.
	broken := map[string]bool{}
	for _, job := range jobs {
		if job.Stopped && !job.Dropped || (job.HandedOver() || job.Parent == "") && (job.Error != "" || job.Dropped) {
			broken[owner(job).ID] = true
		}
	}
	for _, job := range jobs {
		root := byID[job.Root]
		if job.Root == "" {
			root = job
		}
		if steps[root.ID] += sim.steps[job.Text]; job.HandedOver() {
			steps[root.ID]++
		}
		if sim.turns[job.Text] > twins[job.Text] {
			t.Errorf("%q was run %d times", job.Text, sim.turns[job.Text])
		}
		if job.Brief != nil && job.Brief.Kind == work.Wake && (twins[job.Text] > 1 || byID[job.Brief.About].Told && job.Answer != "") {
			t.Errorf("the asker heard twice: %s", job.Text)
		}
		if sub := owner(job); sub.HandedOver() && sub.Brief.Kind == work.Sub && twins[job.Text] == 1 {
			for _, name := range sim.tools[job.Text] {
				// These are described only to a session that has work out, or no file_read.
				follows := strings.HasPrefix(name, "subagent_") || strings.HasPrefix(name, "agent_ask_") || name == "analyze_file"
				if !follows && !slices.Contains(sim.tools[byID[sub.Parent].Text], name) || name == crew[sub.Brief.From] {
					t.Errorf("%q has %s, which its caller lacks", job.Text, name)
				}
			}
		}
		m := nodeName.FindStringSubmatch(job.Text)
		due := m != nil && !broken[job.ID]
		for up := job; due && up.Parent != ""; due = !broken[up.ID] {
			up = owner(byID[up.Parent])
		}
		if due && !strings.Contains(r.Read(root.Path), "R("+m[1]+")") {
			t.Errorf("the result of %s is not in its note:\n%s\n%s", m[1], r.Read(root.Path), r.Run("trace", root.ID))
		}
	}
	for root, n := range steps {
		if n > treeBudget {
			t.Errorf("%q took %d steps", byID[root].Text, n)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}
