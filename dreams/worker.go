package dreams

import (
	"context"
	"errors"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
)

// Models say who decides for a phase. With no Model, it is the default model.
type Models struct {
	Model    string   `yaml:"model"`
	Fallback []string `yaml:"fallback"`
	Thinking string   `yaml:"thinking"`
}

// A Worker makes a run's decisions, one a call. It is safe for concurrent use.
type Worker struct {
	run      *Run
	call     gate.Call
	thinking engine.Thinking
}

// Worker resolves models, and calls none. It fails with [gate.ErrNoModel] if the
// user has chosen none; a scheduled run that returns that counts as idle.
func (r *Run) Worker(models Models) (*Worker, error) {
	call, err := models.Call(r.dreams.Gate.Config())
	if err != nil {
		return nil, err
	}
	call.Purpose, call.Background = r.report.Phase, r.Scheduled
	thinking, err := engine.ParseThinking(models.Thinking)
	return &Worker{run: r, call: call, thinking: thinking}, err
}

// Call resolves the models.
func (m Models) Call(config gate.Config) (call gate.Call, err error) {
	if call.Model, err = config.Resolve(m.Model); err != nil {
		return call, err
	}
	for _, ref := range m.Fallback {
		backup, err := config.Resolve(ref)
		if err != nil {
			return call, err
		}
		call.Fallback = append(call.Fallback, backup)
	}
	return call, nil
}

// Local tells whether the first model may see private text. A private question
// passes over the backups that may not.
func (w *Worker) Local() bool { return w.call.Model.Local }

// Name names the first model.
func (w *Worker) Name() string { return w.call.Model.String() }

// Room is how many bytes of a question, system text included, fit every model
// and leave a third of the window for the reply.
func (w *Worker) Room() int { return Room(w.call) }

// Room is [Worker.Room] for a call.
func Room(call gate.Call) int {
	const bytesPerToken = 3 // German, code and numbers are denser than English prose
	window := call.Model.ContextWindow
	for _, m := range call.Fallback {
		window = min(window, m.ContextWindow)
	}
	return window * 2 / 3 * bytesPerToken
}

// A Question asks for one JSON object.
type Question struct {
	Agent          string // whose work it is, for the record of spend
	System, Prompt string
	Schema         any  // anything that encodes as a JSON Schema
	Private        bool // it holds private text
}

// Decide asks, and decodes the answer into out. See [Fatal] for its errors.
func (w *Worker) Decide(ctx context.Context, q Question, out any) error {
	call := w.call
	call.Agent, call.Private = q.Agent, q.Private
	req := engine.Request{System: q.System, Messages: []engine.Message{{Role: engine.User, Text: q.Prompt}}, Thinking: w.thinking}
	reply, err := w.run.dreams.Gate.DecideWith(ctx, call, req, q.Schema, out)
	if tokens := reply.Usage.In + reply.Usage.Out; err == nil || tokens > 0 {
		w.run.update(func() {
			w.run.report.Calls++
			w.run.report.Tokens += tokens
		})
	}
	return err
}

// Fatal tells whether an error of [Worker.Decide] would meet the next item too,
// so that the run should return it. An unusable answer, a question that was too
// long and a private one are faults of one item.
func Fatal(err error) bool {
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Kind == engine.Overflow {
		return false
	}
	return err != nil && !errors.Is(err, gate.ErrUndecided) && !errors.Is(err, gate.ErrPrivate)
}
