package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/recall/embed"
)

// dropQuiet replaces the three seconds for which a drop must rest.
const dropQuiet = 50 * time.Millisecond

// A site is a vault and a home of one size, on which cases run.
type site struct {
	*survey
	ctx     context.Context
	product somora
	service *server // nil while it is stopped
	mcp     *mcp.ClientSession
	index   indexStatus

	vars   map[string]string        // what $name stands for in a step
	out    string                   // what the last step gave
	ended  time.Duration            // the CPU time of the processes that have ended
	floors map[string]time.Duration // by name
}

// open writes a site's settings. Its programs see none of the user's variables
// and files, except the models in the cache.
func (s *survey) open(ctx context.Context, dir string) (*site, error) {
	product := somora{binary: s.binary, home: filepath.Join(dir, "home"), vault: filepath.Join(dir, "vault")}
	product.environ = []string{"HOME=" + product.home, "USERPROFILE=" + product.home, "SOMORA_LOCAL_SERVERS="}
	model := "none"
	if s.model != nil {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		model, product.environ = embed.English, append(product.environ, "XDG_CACHE_HOME="+cache)
	}
	config := fmt.Sprintf(`obsidian: {vault: %q}
server: {port: 0}
wiki: {language: en}
inbox: {dropQuietMs: %d}
memory: {embedding: {model: %q}}
defaultModel: m
providers: {lab: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: m, contextWindow: 32768}]}}
`, product.vault, dropQuiet.Milliseconds(), model, s.script.URL)
	at := &site{survey: s, ctx: ctx, product: product, vars: map[string]string{"vault": filepath.ToSlash(product.vault)}, floors: map[string]time.Duration{}}
	return at, writeFile(filepath.Join(product.home, "config.yaml"), []byte(config))
}

func (s *site) abs(path string) string {
	return filepath.Join(s.product.vault, filepath.FromSlash(path))
}

// serve starts the service if it is stopped, and returns when keywords are complete.
func (s *site) serve() error {
	if s.service != nil {
		return nil
	}
	service, err := s.product.serve(s.ctx)
	if err == nil {
		s.service = service
	}
	return err
}

// vectors returns when the service has them all.
func (s *site) vectors() (err error) {
	if s.model == nil {
		s.index, err = s.service.status(s.ctx)
	} else {
		s.index, err = s.service.awaitVectors(s.ctx)
	}
	return err
}

func (s *site) stop() {
	if s.mcp != nil {
		_ = s.mcp.Close() // its server is about to end
	}
	if s.service != nil {
		s.service.stop()
		s.ended += s.service.cpuTime()
	}
	s.service, s.mcp = nil, nil
}

// cpu is what all of somora's processes on this site have used.
func (s *site) cpu() time.Duration {
	if s.service == nil {
		return s.ended
	}
	used, _ := s.service.usage(s.ctx) // if it has ended, the next step says so
	return s.ended + time.Duration(used.cpuSeconds*float64(time.Second))
}

// rest waits until the service has stopped working, so that what a case leaves
// for later counts as its own CPU time, and does not slow the next. A run that
// spends no time on repeats does not wait.
func (s *site) rest() time.Duration {
	for begun, used := time.Now(), s.cpu(); ; {
		before := used
		if s.service == nil || s.spend == 0 || time.Since(begun) > 20*time.Second || pause(s.ctx, 60*time.Millisecond) != nil {
			return used
		}
		if used = s.cpu(); used == before {
			return used
		}
	}
}

// A result holds the figures of a case at one size.
type result struct {
	first, took, cpu, floor time.Duration // took is the median; cpu is the mean
	err                     error
}

func (r result) String() string {
	if r.err != nil {
		return "**failed**"
	}
	return fmt.Sprintf("%s (%s)", formatTime(r.took), formatTime(r.floor))
}

// measure runs a case once, to fill what caches there are, and then until the time for it is spent.
func (s *site) measure(f feature) (r result) {
	if f.alone {
		s.stop()
	} else if s.service == nil {
		if r.err = s.play(startUp, complete); r.err != nil {
			return r
		}
		log.Printf("the service runs as process %d", s.service.cmd.Process.Pid)
		// A first start has a backlog, and a later one looks at every session.
		for range 10 {
			s.rest()
		}
	}
	if r.first, r.cpu, r.err = s.round(f, 0); r.err != nil {
		return r
	}
	if r.took = r.first; !f.once {
		r.took, r.cpu, r.err = s.round(f, s.spend)
	}
	var err error
	r.floor, err = s.floor(f)
	r.err = errors.Join(r.err, err)
	return r
}

// round repeats a case, each time with a new $id, and gives its median time and mean CPU time.
func (s *site) round(f feature, spend time.Duration) (took, cpu time.Duration, err error) {
	var times []time.Duration
	from := s.cpu()
	for begun := time.Now(); len(times) == 0 || time.Since(begun) < spend; {
		s.vars["id"] = newWord(rand.New(rand.NewPCG(rand.Uint64(), 0)))
		if len(f.before)+len(f.after) > 0 {
			if err := s.play(f.before...); err != nil {
				return 0, 0, fmt.Errorf("before: %w", err)
			}
			from = s.rest()
		}
		started := time.Now()
		if err := s.play(f.timed...); err != nil {
			return 0, 0, err
		}
		times = append(times, time.Since(started))
		if len(f.before)+len(f.after) > 0 {
			cpu += s.rest() - from
			if err := s.play(f.after...); err != nil {
				return 0, 0, fmt.Errorf("afterwards: %w", err)
			}
		}
	}
	if used := s.rest(); len(f.before)+len(f.after) == 0 {
		cpu = used - from
	}
	return median(times), cpu / time.Duration(len(times)), nil
}

func (s *site) play(steps ...step) error {
	for _, step := range steps {
		if err := step.run(s); err != nil {
			return err
		}
	}
	return nil
}

// floor adds up the plain costs of a case. Each is measured once a site, as the median of three tries.
func (s *site) floor(f feature) (sum time.Duration, err error) {
	costs := slices.Clone(f.costs)
	for _, step := range f.timed {
		costs = append(costs, step.costs...)
	}
	for _, c := range costs {
		if _, known := s.floors[c.name]; !known {
			var times []time.Duration
			for range 3 {
				begun := time.Now()
				if err := c.pay(s); err != nil {
					return 0, fmt.Errorf("floor %q: %w", c.name, err)
				}
				times = append(times, time.Since(begun))
			}
			s.floors[c.name] = median(times)
		}
		sum += s.floors[c.name]
	}
	return sum, nil
}
