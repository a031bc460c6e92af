package server

import (
	"net/http"
	"sync"
	"time"
)

// changePace is the least time between two events of one stream.
const changePace = 200 * time.Millisecond

// Changes tells those who watch that the vault, or the work in it, has changed.
// The zero value is ready for use.
type Changes struct {
	mu   sync.Mutex
	next chan struct{}
}

// Notify never blocks.
func (c *Changes) Notify() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

func (c *Changes) coming() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}

func (c *Changes) serve(r *http.Request, out *events) error {
	next := c.coming()
	for err := out.open(); err == nil; {
		select {
		case <-r.Context().Done():
			return nil
		case <-next:
		}
		next = c.coming()
		if err = out.send("change", struct{}{}); err != nil {
			return err
		}
		time.Sleep(changePace)
	}
	return nil
}
