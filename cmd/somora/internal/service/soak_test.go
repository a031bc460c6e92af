package service

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/templates"
)

var (
	soakFor     = flag.Duration("soak", 0, "how long TestSoak goes on; it does two rounds at least")
	soakReopens = flag.Bool("soak-reopens", true, "have TestSoak open the parts afresh at times, which frees what they hold")
)

// A soak is a running service with many users at once. Each piece of work has a
// number: it is asked as q7x, and answered as a7x.
type soak struct {
	*rig
	host *Host
	root string
	last atomic.Int64 // number

	mu    sync.Mutex
	asked map[string]int // turns in this round, by question
	done  map[string]int // operations, by kind
}

// TestSoak works in rounds. After each it checks the outcome, takes the vault
// back to its size, and measures the process at rest.
func TestSoak(t *testing.T) {
	s := newSoak(t)
	var samples []footprint
	for end := time.Now().Add(*soakFor); len(samples) < 2 || time.Now().Before(end); {
		if s.round(); t.Failed() {
			return
		}
		samples = append(samples, s.rest())
		t.Logf("round %d: %+v", len(samples), samples[len(samples)-1])
	}
	t.Logf("operations: %v", s.done)

	// Noise only adds, so each half is judged by its least.
	early, late := least(samples[:len(samples)/2]), least(samples[len(samples)/2:])
	// Some 4 KB a job stay, up to limits that no soak reaches: the record of work
	// holds its latest 8,000 jobs, and runs and deleted notes are known for 90 days.
	const slack, perJob = 3 << 19, 5 << 10
	if late.goroutines > early.goroutines+6 || late.descriptors > early.descriptors+4 || late.heap > early.heap+slack+perJob*(late.jobs-early.jobs) {
		t.Errorf("the process has grown from %+v to %+v", early, late)
		s.check(pprof.Lookup("goroutine").WriteTo(t.Output(), 1))
	}
}

func newSoak(t *testing.T) *soak {
	s := &soak{rig: &rig{T: t}, root: t.TempDir(), asked: map[string]int{}, done: map[string]int{}}
	s.opts = Options{Home: config.Home(t.TempDir()), Log: slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	s.model = enginetest.Func(s.answer)
	t.Cleanup(s.model.Close)
	s.base = fmt.Sprintf(`obsidian: {vault: %q}
wiki: {language: en, deep: {intervalHours: 0.0003}, lucid: {intervalDays: 0.00002}}
rem: {idleMinutes: 0.005}
agentLoop: {wakeGraceMs: 20}
memory: {embedding: {model: near/vectors}}
defaultModel: m
providers: {near: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: m, contextWindow: 200000}]}}
`, s.root, s.model.URL)
	s.configure(0, 0)
	s.save("Boiler.md", "We decided to replace the boiler before winter.\n")
	for n := range 20 {
		s.save(fmt.Sprintf("Notes/%d.md", n), "A note.\n")
	}
	s.host = s.start()
	return s
}

const clearing = "the test clears the vault"

// Write takes the service's warnings, of which there must be none.
func (s *soak) Write(line []byte) (int, error) {
	if !strings.Contains(string(line), clearing) {
		s.Errorf("logged: %s", line)
	}
	return len(line), nil
}

// configure sets one key that the parts take while they run, and one that has them opened afresh.
func (s *soak) configure(live, reopening int) {
	s.write(0, fmt.Sprintf("spend: {dailyTokens: %d}\ninbox: {dropQuietMs: 50, typingQuietMs: %d}", 100_000+live, 100_000+reopening))
}

func (s *soak) round() {
	busy, stop := context.WithCancel(s.Context())
	var onlookers, users sync.WaitGroup
	for kind, act := range map[string]func(context.Context){
		"edit": s.edit, "search": s.search, "command": s.searchAsCommand, "subscriber": s.subscribe, "reload": s.reconfigure, "dream": s.dream,
	} {
		onlookers.Go(func() {
			for pause(busy, rand.N(60*time.Millisecond)) == nil {
				act(busy)
				s.count(kind)
			}
		})
	}
	var checks [6][]func()
	for i, user := range []struct {
		kind  string
		times int
		act   func() (check func())
	}{
		{"request while typing", 2, s.askWhileTyping},
		{"request and rename", 2, s.askAndRename},
		{"drop", 2, s.drop},
		{"queue row", 2, s.enqueue},
		{"tick", 1, s.tickProposal},
		{"delegation", 2, s.delegate},
	} {
		users.Go(func() {
			for range user.times {
				checks[i] = append(checks[i], user.act())
				s.count(user.kind)
			}
		})
	}
	remembered := s.remember()
	s.count("fact filed")
	users.Wait()
	stop()
	onlookers.Wait()
	s.settle()
	for _, check := range append(slices.Concat(checks[:]...), remembered) {
		check()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for question, turns := range s.asked {
		if turns != 1 {
			s.Errorf("%s ran %d times", question, turns)
		}
	}
	clear(s.asked)
}

func (s *soak) count(kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done[kind]++
}

func (s *soak) next() (question, answer string) {
	n := s.last.Add(1)
	return fmt.Sprintf("q%dx", n), fmt.Sprintf("a%dx", n)
}

var (
	questions = regexp.MustCompile(`\bq\d+x\b`)
	answers   = regexp.MustCompile(`\ba\d+x\b`)
	facts     = regexp.MustCompile(`The greenhouse key hangs on hook \d+\.`)
)

// answer is the model.
func (s *soak) answer(req enginetest.Request) enginetest.Reply {
	type object = map[string]any
	if len(req.Messages) == 0 { // vectors
		return enginetest.Reply{}
	}
	time.Sleep(rand.N(20 * time.Millisecond))
	last := req.Last()
	switch system, fact := req.System(), facts.FindString(last.Content); {
	case strings.HasPrefix(system, "You pick lasting facts"):
		findings := []object{}
		if s.count("REM call"); fact != "" {
			findings = append(findings, object{"evidence": fact, "fact": fact, "importance": 2, "topic": "key"})
		}
		return enginetest.JSON(object{"findings": findings})
	case strings.HasPrefix(system, "You file one memory note"):
		return enginetest.JSON(object{"about": "Greenhouse", "action": "promote", "folder": "places", "page": "places/greenhouse"})
	case strings.HasPrefix(system, "You put a note"):
		return enginetest.JSON(object{"edits": []object{{"op": "add", "section": "Properties", "text": "- " + fact}}})
	case strings.HasPrefix(system, "You compare"):
		return enginetest.JSON(object{"contradiction": false, "quoteA": "", "quoteB": ""})
	case last.Role == "tool":
		return enginetest.Reply{Text: "Done " + answers.FindString(last.Content)}
	}
	request := last.Content
	if _, words, ok := strings.Cut(request, templates.Prompt("request")); ok && questions.MatchString(words) {
		request = words
	} else if _, dropped, ok := strings.Cut(request, "dropped in your inbox"); ok {
		request = dropped
	} else { // a wake, which brings a colleague's answer
		return enginetest.Reply{Text: "Heard " + answers.FindString(words)}
	}
	found := questions.FindAllString(request, 2)
	s.mu.Lock()
	s.asked[found[0]]++
	s.mu.Unlock()
	switch {
	case strings.Contains(request, "propose"):
		return enginetest.Call("note_propose", object{"action": "append", "text": "Added a" + found[0][1:]})
	case strings.Contains(request, "ask a colleague"):
		return enginetest.Call("agent_ask", object{"agent": "researcher", "message": found[1], "wait": true})
	case strings.Contains(request, "start a helper"):
		return enginetest.Call("spawn_subagent", object{"persona": "researcher", "task": found[1], "wait": true})
	}
	return enginetest.Reply{Text: "a" + found[0][1:]}
}

// until waits for a condition, and reports whether it came.
func (s *soak) until(what string, holds func() bool) bool {
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if s.Failed() {
			return false
		} else if time.Now().After(end) {
			s.Errorf("waited in vain until %s", what)
		}
	}
	return true
}

// settle waits until nothing runs, waits or is left to index.
func (s *soak) settle() {
	s.until("all work has ended", func() bool {
		status, err := s.host.Client().Status(s.Context())
		return err == nil && len(status.Inbox.Running)+status.Inbox.Queued+status.Index.Pending+len(status.ConfigProblems) == 0
	})
}

type footprint struct{ jobs, heap, goroutines, descriptors int }

func least(all []footprint) footprint {
	low := slices.MinFunc(all, func(a, b footprint) int { return a.heap - b.heap })
	for _, f := range all {
		low.goroutines, low.descriptors = min(low.goroutines, f.goroutines), min(low.descriptors, f.descriptors)
	}
	return low
}

// rest clears away what the round has made, and measures what stays.
func (s *soak) rest() footprint {
	resume, err := s.host.current.Load().Dreams.HoldOff(s.Context(), clearing)
	s.check(err)
	defer resume()
	for _, pattern := range []string{
		"q*.md", "somora/places/*.md", "agents/_traces/*.md", "agents/_review/*.md", "agents/_review/done/*.md",
		"agents/*/outbox/*.md", "agents/*/inbox/done/*", "agents/*/sessions/[^.]*", // but no temporary
	} {
		for _, file := range s.glob(pattern) {
			s.check(os.RemoveAll(s.abs(file)))
		}
	}
	_, err = s.host.Client().Index(s.Context(), false)
	s.check(err)
	s.settle()
	s.model.Forget()
	var looks []footprint
	for range 5 {
		time.Sleep(20 * time.Millisecond)
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		open, _ := os.ReadDir("/dev/fd") // none where the system does not list them
		// For three seconds, each write keeps a goroutine and a lock on the file that it displaced.
		followed, _ := filepath.Glob(s.opts.Home.Path("writing", "*.lock"))
		looks = append(looks, footprint{int(s.last.Load()), int(memory.HeapAlloc), runtime.NumGoroutine() - len(followed), len(open) - len(followed)})
	}
	return least(looks)
}

func (s *soak) abs(file string) string { return filepath.Join(s.root, file) }

func (s *soak) glob(pattern string) []string {
	files, err := fs.Glob(os.DirFS(s.root), pattern)
	s.fine(err)
	return files
}

// fine is check for other goroutines than the test's.
func (s *soak) fine(err error) {
	if s.Helper(); err != nil {
		s.Error(err)
	}
}
