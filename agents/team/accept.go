package team

import "errors"

// Accepts returns nil if an agent, as a colleague, takes work from a caller.
func (c *Crew) Accepts(from Caller, agent string) error {
	def, err := c.colleague(agent)
	if err != nil {
		return err
	}
	return c.accepts(def, from.Rights)
}

// Full reports whether work was refused only because too many sub-agents are busy.
func Full(err error) bool { return errors.Is(err, errFull) }
