package service

import "sync"

// A signal is something that happens once.
type signal struct {
	done <-chan struct{}
	fire func()
}

func newSignal() signal {
	done := make(chan struct{})
	return signal{done, sync.OnceFunc(func() { close(done) })}
}

func (s signal) fired() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}
