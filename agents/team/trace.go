package team

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

// textBytes of a task or an answer are part of a trace; the session has all.
const textBytes = 8 << 10

// A Trace shows who did what for one request. Times are Unix milliseconds.
type Trace struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Run   string `json:"run"`            // under which its writes can be undone
	Note  string `json:"note,omitempty"` // in the vault
	// State is the request's, or "waiting" while work under it is open.
	State  string   `json:"state"`
	Agents []string `json:"agents"`
	Turns  int      `json:"turns"`
	Began  int64    `json:"began"`
	Ended  int64    `json:"ended,omitempty"`
	Usage  Usage    `json:"usage"`
	Budget Budget   `json:"budget"`
	// Private says that some of it must be kept from remote models.
	Private bool  `json:"private,omitempty"`
	Root    *Span `json:"root,omitempty"` // left out of a list
}

// A Span is one turn of a trace.
type Span struct {
	ID string `json:"id"`
	// Kind is "request", "ask", "sub", "wake" or "follow-up". The last two are
	// About an earlier span.
	Kind    string `json:"kind"`
	About   string `json:"about,omitempty"`
	Agent   string `json:"agent"`
	Session string `json:"session"`
	State   string `json:"state"`
	Outcome string `json:"outcome,omitempty"`
	Queued  int64  `json:"queued"`
	work.Report
	Substitution string `json:"substitution,omitempty"`

	Text     string  `json:"text"`
	Answer   string  `json:"answer,omitempty"`
	Error    string  `json:"error,omitempty"`
	Children []*Span `json:"children,omitempty"`
}

// Traces lists the latest requests for which work was handed over, newest first.
func (c *Crew) Traces(limit int) []Trace {
	list := []Trace{}
	for _, root := range c.roots() {
		if t := c.tree(root); len(list) < limit && t.has(root) {
			trace := c.trace(t)
			trace.Root = nil
			if list = append(list, trace); len(list) == limit {
				break
			}
		}
	}
	return list
}

func (c *Crew) roots() (roots []string) {
	seen := map[string]bool{}
	for _, job := range slices.Backward(c.inbox.Records(func(j *work.Job) bool { return j.HandedOver() })) {
		if root := rootOf(job.Order); !seen[root] {
			seen[root], roots = true, append(roots, root)
		}
	}
	return roots
}

// Trace returns the trace that holds a job or belongs to a run. "last" is the newest.
func (c *Crew) Trace(id string) (Trace, error) {
	if id == "last" {
		latest := c.Traces(1)
		if len(latest) == 0 {
			return Trace{}, fmt.Errorf("%w: no agent has handed work over yet", inbox.ErrUnknownJob)
		}
		id = latest[0].ID
	}
	for _, job := range c.inbox.Records(func(j *work.Job) bool { return j.ID == id || j.Run.ID == id }) {
		if t := c.tree(rootOf(job.Order)); t.root.ID != "" {
			return c.trace(t), nil
		}
	}
	return Trace{}, fmt.Errorf("%w: %.70q; `somora trace --list` shows those that are still on record", inbox.ErrUnknownJob, id)
}

func (c *Crew) trace(t tree) Trace {
	trace := Trace{
		ID: t.root.ID, Title: clip.Line(t.root.Text, 80), Run: t.root.Run.ID, State: stateOf(t.root),
		Began: t.root.Asked, Budget: c.budget(t, t.root), Root: t.span(t.root),
	}
	for span := range trace.Root.All {
		if !slices.Contains(trace.Agents, span.Agent) {
			trace.Agents = append(trace.Agents, span.Agent)
		}
		trace.Turns, trace.Ended, trace.Private = trace.Turns+1, max(trace.Ended, span.Ended), trace.Private || span.Private
		trace.Usage.In, trace.Usage.Out = trace.Usage.In+span.In, trace.Usage.Out+span.Out
	}
	if !t.settled(t.root) {
		if trace.Ended = 0; t.root.Finished() {
			trace.State = inbox.StateWaiting
		}
	}
	if _, err := os.Stat(c.vault.Abs(c.tracePath(t.root))); err == nil {
		trace.Note = c.tracePath(t.root)
	}
	return trace
}

func (t tree) span(job work.Job) *Span {
	s := &Span{
		ID: job.ID, Kind: kindOf(job), Agent: job.Agent, Session: job.Session, State: stateOf(job), Queued: job.Asked,
		Report: job.Report, Substitution: substitution(job),
		Text: clip.Text(job.Text, 0, textBytes), Answer: clip.Text(cmp.Or(job.Answer, job.Interim), 0, textBytes), Error: failure(job),
	}
	if s.Private = s.Private || job.Private; job.Brief != nil {
		s.About = job.Brief.About
	} else if s.Kind = "request"; job.Parent != "" {
		s.Kind = work.Wake
	}
	if job.Report.Began != 0 || job.Error != "" { // a search by @recall has no report
		s.Outcome, _ = verdict(job)
	}
	if s.Ended == 0 && job.Finished() {
		s.Ended = job.TS
	}
	for _, child := range t.children[job.ID] {
		if child.HandedOver() || !child.Dropped { // a wake that was taken back never was
			s.Children = append(s.Children, t.span(child))
		}
	}
	return s
}

// All yields the span and those beneath it, each with its depth.
func (s *Span) All(yield func(*Span, int) bool) { s.walk(0, yield) }

func (s *Span) walk(depth int, yield func(*Span, int) bool) bool {
	return yield(s, depth) && !slices.ContainsFunc(s.Children, func(child *Span) bool { return !child.walk(depth+1, yield) })
}

// Facts returns, for a reader, what is known of a span beside its texts.
func (s *Span) Facts() string {
	facts := []string{s.Kind, s.State}
	if s.Outcome != "" && s.State == inbox.StateDone {
		facts[1] = s.Outcome
	}
	if s.Model != "" {
		facts = append(facts, strings.TrimSpace(s.Model+" "+s.Thinking))
	}
	if s.Ended != 0 {
		facts = append(facts, Seconds(s.Ended-cmp.Or(s.Began, s.Queued)))
	}
	if s.In+s.Out > 0 {
		facts = append(facts, fmt.Sprintf("%d tokens in, %d out", s.In, s.Out))
	}
	return strings.Join(facts, " · ")
}

// Details returns the further lines about a span, each with its label.
func (s *Span) Details() (lines [][2]string) {
	var names []string
	counts := map[string]int{}
	for _, call := range s.Calls {
		if counts[call.Tool]++; counts[call.Tool] == 1 {
			names = append(names, call.Tool)
		}
	}
	for i, name := range names {
		if counts[name] > 1 {
			names[i] = fmt.Sprintf("%s ×%d", name, counts[name])
		}
	}
	if more := s.Called - len(s.Calls); more > 0 {
		names = append(names, fmt.Sprintf("and %d more calls", more))
	}
	return slices.DeleteFunc([][2]string{
		{"Tools", strings.Join(names, ", ")},
		{"Files", strings.Join(s.Files, ", ")},
		{"Model", s.Substitution},
		{"Stopped early", s.Why},
		{"Error", s.Error},
	}, func(line [2]string) bool { return line[1] == "" })
}

// Summary returns the totals in one line.
func (t Trace) Summary() string {
	facts := []string{t.State, english.Plural(t.Turns, "turn", ""), fmt.Sprintf("%d of %d steps", t.Budget.Steps, t.Budget.MaxSteps)}
	if t.Ended != 0 {
		facts = append(facts, Seconds(t.Ended-t.Began))
	}
	facts = append(facts, fmt.Sprintf("%d tokens in, %d out", t.Usage.In, t.Usage.Out))
	if t.Budget.Money > 0 {
		facts = append(facts, fmt.Sprintf("cost %.4f", t.Budget.Money))
	}
	return strings.Join(facts, " · ")
}

// Seconds words a span of milliseconds.
func Seconds(ms int64) string { return fmt.Sprintf("%.1f s", float64(ms)/1000) }
