package service

import (
	"context"
	"sync"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/inbox/alarm"
)

// openTranscripts keeps each session readable in Obsidian. The answer does not
// wait for that.
func (s *Service) openTranscripts() error {
	type ref struct{ agent, id string }
	var due sync.Map
	wake := alarm.NewBell()
	s.teamOptions.Extensions = append(s.teamOptions.Extensions, agents.Extension{Ended: func(agent, id string, _ bool) {
		due.Store(ref{agent, id}, nil)
		wake.Ring()
	}})
	flush := func() {
		for key := range due.Range {
			due.Delete(key)
			ended := key.(ref)
			one, err := session.Open(s.Vault, ended.agent, ended.id)
			if err == nil && s.Vault.Writable() == nil {
				err = one.Transcribe()
			}
			if err != nil { // the next turn catches up
				s.Log.Warn("cannot write a session as a note", "agent", ended.agent, "cause", err)
			}
		}
	}
	s.run(func(ctx context.Context) error {
		for {
			select {
			case <-wake:
			case <-ctx.Done():
			}
			if err := pause(ctx, noteDelay); err != nil {
				return err
			}
			flush()
		}
	})
	s.onClose(func() error { flush(); return nil })
	return nil
}
