package inbox

import "sync"

// The runner starts tasks: in order within a session, and for a bounded number
// of sessions at once. Tasks that someone is waiting for go first, and one
// place is kept for them alone, so that a flood of others never holds them up.
type runner struct {
	limit int

	mu       sync.Mutex
	sessions map[string][]task // the first of each is running or ready
	urgent   []string          // sessions whose first task is ready
	patient  []string
	running  int
	slow     int // the running tasks that are not urgent
	closed   bool
	tasks    sync.WaitGroup
}

type task struct {
	urgent bool
	run    func()
}

func newRunner(limit int) *runner {
	return &runner{limit: limit, sessions: map[string][]task{}}
}

func (r *runner) submit(session string, t task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[session] = append(r.sessions[session], t)
	if len(r.sessions[session]) == 1 {
		r.ready(session)
	}
	r.dispatch()
}

func (r *runner) ready(session string) {
	if r.sessions[session][0].urgent {
		r.urgent = append(r.urgent, session)
	} else {
		r.patient = append(r.patient, session)
	}
}

func (r *runner) dispatch() {
	for !r.closed && r.running < r.limit {
		var session string
		switch {
		case len(r.urgent) > 0:
			session, r.urgent = r.urgent[0], r.urgent[1:]
		case len(r.patient) > 0 && r.slow < r.limit-1:
			session, r.patient = r.patient[0], r.patient[1:]
			r.slow++
		default:
			return
		}
		r.running++
		t := r.sessions[session][0]
		r.tasks.Go(func() {
			t.run()
			r.finish(session)
		})
	}
}

func (r *runner) finish(session string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tasks := r.sessions[session]
	r.running--
	if !tasks[0].urgent {
		r.slow--
	}
	if r.sessions[session] = tasks[1:]; len(tasks) == 1 {
		delete(r.sessions, session)
	} else {
		r.ready(session)
	}
	r.dispatch()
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
