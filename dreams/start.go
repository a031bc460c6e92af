package dreams

import "context"

// Start is [Dreams.Run] for a caller that does not wait. It fails if the phase
// cannot begin; otherwise done is called when the run has ended, which it does
// at the latest when ctx does.
func (d *Dreams) Start(ctx context.Context, name string, req Request, done func()) error {
	run, err := d.prepare(ctx, name, req)
	if err != nil {
		return err
	}
	go func() {
		defer done()
		if _, err := run(); err != nil && ctx.Err() == nil {
			d.Log.Warn("a dream did not finish", "phase", name, "cause", err)
		}
	}()
	return nil
}
