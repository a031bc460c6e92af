package gate

// Guard has check asked before anything is sent to a provider: each call, and
// each tool result of an engine that runs its own loop. Its error refuses that.
func (g *Gate) Guard(check func() error) { g.guard.Store(&check) }

func (g *Gate) guarded() error {
	if check := g.guard.Load(); check != nil {
		return (*check)()
	}
	return nil
}
