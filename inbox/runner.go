package inbox

import (
	"context"
	"sync"
)

// The runner starts tasks: in order within a lane, and for a bounded number of
// lanes at once. Tasks that someone is waiting for go first, and one place is
// kept for them alone, so that a flood of others never holds them up. What they
// hand over has places of its own, so it neither waits for them nor they for it.
type runner struct {
	limit int

	mu      sync.Mutex
	lanes   map[string][]*task // the first of each is running or ready
	queues  [paces][]*task     // ready
	running [paces]int
	closed  bool
	tasks   sync.WaitGroup
}

// A pace says which places a task may take.
type pace int

const (
	urgent pace = iota
	patient
	handed // over, for a request that someone is waiting for
	paces
)

// handedPerPlace is how many handed tasks run at once, for each place of the others.
const handedPerPlace = 4

type task struct {
	lane string
	pace pace
	run  func(*task)

	runner *runner
	away   int // how many of its waits have given its place back
	ended  bool
}

func newRunner(limit int) *runner {
	return &runner{limit: limit, lanes: map[string][]*task{}}
}

func (r *runner) submit(t *task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.runner = r
	r.lanes[t.lane] = append(r.lanes[t.lane], t)
	if len(r.lanes[t.lane]) == 1 {
		r.ready(t)
	}
	r.dispatch()
}

func (r *runner) busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.lanes) > 0
}

func (r *runner) ready(t *task) { r.queues[t.pace] = append(r.queues[t.pace], t) }

// count takes (1) or frees (-1) the place of a task.
func (r *runner) count(t *task, n int) { r.running[t.pace] += n }

func (r *runner) hasPlace(p pace) bool {
	if p == handed {
		return r.running[handed]/handedPerPlace < r.limit
	}
	return r.running[urgent]+r.running[patient] < r.limit && (p == urgent || r.running[patient] < r.limit-1)
}

func (r *runner) dispatch() {
	for p := range paces {
		for !r.closed && len(r.queues[p]) > 0 && r.hasPlace(p) {
			t := r.queues[p][0]
			r.queues[p] = r.queues[p][1:]
			r.count(t, 1)
			r.tasks.Go(func() {
				defer r.finish(t)
				t.run(t)
			})
		}
	}
}

func (r *runner) finish(t *task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.ended = true; t.away == 0 {
		r.count(t, -1)
	}
	if rest := r.lanes[t.lane][1:]; len(rest) == 0 {
		delete(r.lanes, t.lane)
	} else {
		r.lanes[t.lane] = rest
		r.ready(rest[0])
	}
	r.dispatch()
}

// step begins (1) or ends (-1) one of the task's waits.
func (t *task) step(n int) {
	r := t.runner
	r.mu.Lock()
	defer r.mu.Unlock()
	was := t.away
	if t.away += n; !t.ended && (was == 0 || t.away == 0) {
		r.count(t, -n)
		r.dispatch()
	}
}

type taskKey struct{}

// Yield gives the runner's place back while the turn that ctx belongs to waits
// for a colleague or a tick. The turn keeps its session. resume never waits, so
// turns that wait for each other cannot run out of places. Waits may overlap,
// and outside a turn Yield does nothing.
func Yield(ctx context.Context) (resume func()) {
	t, ok := ctx.Value(taskKey{}).(*task)
	if !ok {
		return func() {}
	}
	t.step(1)
	return sync.OnceFunc(func() { t.step(-1) })
}

// close starts no more tasks. Its channel closes when the running ones end.
func (r *runner) close() <-chan struct{} {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	idle := make(chan struct{})
	go func() {
		r.tasks.Wait()
		close(idle)
	}()
	return idle
}
