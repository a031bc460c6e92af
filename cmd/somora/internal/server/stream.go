package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// heartbeat keeps a quiet stream from being taken for a dead one.
const heartbeat = 20 * time.Second

// stream adds a route that replies with server-sent events until serve returns.
// The request's context also ends when the service stops. An error is a normal
// failure before the stream has opened, and an "error" event afterwards.
func (m mux) stream(pattern string, serve func(*http.Request, *events) error) {
	m.raw(pattern, MaxBody, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer context.AfterFunc(m.life, cancel)()
		out := &events{w: w, ctx: ctx}
		err := serve(r.WithContext(ctx), out)
		cancel()
		out.beating.Wait()
		switch {
		case err == nil:
		case !out.opened:
			Fail(w, err)
		case m.life.Err() != nil:
			_ = out.send("error", Failure(ErrStopping)) // fails only when the caller has gone
		default:
			_ = out.send("error", Failure(err)) // likewise
		}
	})
}

// events is the reply of a streaming route. It is safe for concurrent use until
// the route returns.
type events struct {
	w       http.ResponseWriter
	ctx     context.Context
	beating sync.WaitGroup

	mu     sync.Mutex
	opened bool
}

// open lets the caller's request return, before there is an event. Call it once
// subscribed, and the caller misses nothing that it does next.
func (e *events) open() error { return e.write("") }

// send writes one event with data as JSON. It fails when the caller has gone.
func (e *events) send(name string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return e.write(fmt.Sprintf("event: %s\ndata: %s\n\n", name, encoded))
}

func (e *events) write(text string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.opened {
		e.opened = true
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("Cache-Control", "no-store")
		e.beating.Go(e.beat)
	}
	fmt.Fprint(e.w, text) // the flush reports a failure
	return http.NewResponseController(e.w).Flush()
}

func (e *events) beat() {
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-time.After(heartbeat):
			_ = e.send("heartbeat", struct{}{}) // the context ends if the caller has gone
		}
	}
}
