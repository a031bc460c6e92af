// Package tools gives agents the dream_* tools, which show findings, tick their
// boxes and run dreams.
//
// They never approve for the user: a box is ticked only if the message that the
// user typed into this very turn says so. They reach only the findings of dreams,
// and never a box that allows a risky call or a change to the user's notes.
package tools

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
)

//go:embed *.md
var descriptions embed.FS

const (
	toolset    = "dream"
	runTimeout = time.Hour
	maxLines   = 40  // of a run's report
	maxReason  = 300 // bytes
)

// Options are what the tools need.
type Options struct {
	Review *review.Board
	Dreams *dreams.Dreams
	Kinds  []string // of the findings that dreams propose
	// Start runs a phase beyond the end of the turn. Without it, dream_run waits.
	Start func(phase string, req dreams.Request) error
}

type tools struct {
	Options
	shown sync.Map // by agent and session: the job in which findings were first shown
}

// Source returns the tools. It builds them when they are first asked for.
func Source(opts Options) tool.Source {
	t := &tools{Options: opts}
	list := sync.OnceValue(func() []tool.Tool {
		run := newTool("dream_run", t.run).Choose("phase", "rem", "deep", "lucid")
		run.Timeout = runTimeout
		return []tool.Tool{
			newTool("dream_list", t.list).Reading(), newTool("dream_get", t.get).Reading().IdleIf(t.idle),
			newTool("dream_apply", t.apply).IdleIf(t.idle), newTool("dream_dismiss", t.dismiss).IdleIf(t.idle), run,
		}
	})
	return tool.SourceFunc(func(context.Context, *tool.Turn) []tool.Tool { return list() })
}

func newTool[In any](name string, run func(context.Context, *tool.Turn, In) (tool.Result, error)) tool.Tool {
	description, _ := descriptions.ReadFile(name + ".md") // each is embedded
	return tool.New(name, toolset, string(description), run)
}

func (t *tools) ours(n review.Note) bool {
	return !slices.ContainsFunc(n.Items, func(it review.Item) bool { return !slices.Contains(t.Kinds, it.Kind) })
}

// idle reports whether there is no finding to speak of.
func (t *tools) idle(turn *tool.Turn) bool {
	_, shown := t.shown.Load(conversation(turn))
	return !shown && !slices.ContainsFunc(t.Review.List(false), t.ours)
}

type listInput struct {
	Processed bool `json:"include_processed,omitempty"`
}

func (t *tools) list(_ context.Context, turn *tool.Turn, in listInput) (result tool.Result, _ error) {
	var text strings.Builder
	for _, n := range t.Review.List(in.Processed) {
		if !t.ours(n) || n.Series.Private && !turn.Local {
			continue
		}
		result.Private = result.Private || n.Series.Private
		fmt.Fprintf(&text, "%s: %s (%d open)\n", n.ID, n.Path, n.Open)
		for _, it := range n.Items {
			if in.Processed || !it.State.Closed() {
				text.WriteString("  " + line(it))
			}
		}
	}
	if result.Text = cmp.Or(text.String(), "Nothing waits for review."); text.Len() > 0 {
		t.shown.LoadOrStore(conversation(turn), turn.Job)
	}
	return result, nil
}

func conversation(turn *tool.Turn) string { return turn.Agent + "/" + turn.Session }

func line(it review.Item) string {
	return strings.TrimSpace(fmt.Sprintf("%s [%s] %s %s", it.ID, it.State, it.Title, it.Outcome)) + "\n"
}

type idInput struct {
	Dream   string    `json:"dream_id" jsonschema:"of a note, or of a finding"`
	Finding findingID `json:"finding_id,omitempty"`
}

// A findingID is a whole id, or the number of a finding in its note.
type findingID string

// UnmarshalJSON also takes a bare number.
func (id *findingID) UnmarshalJSON(data []byte) error {
	if number := (*json.Number)(id); json.Unmarshal(data, number) == nil {
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

// find returns the note, with just the finding if one is named.
func (t *tools) find(turn *tool.Turn, in idInput) (id string, n review.Note, err error) {
	finding := strings.TrimSpace(string(in.Finding))
	if id = strings.TrimSpace(in.Dream); strings.Contains(finding, "-") {
		id = finding
	} else if finding != "" && !strings.Contains(id, "-") {
		id += "-" + finding
	}
	id = strings.ToLower(id)
	switch n, err = t.Review.Show(id); {
	case err != nil:
		return id, n, fmt.Errorf("%w; dream_list shows the ids", err)
	case !t.ours(n):
		return id, n, errors.New("this is no finding of a dream; only the user can tick it, in its note")
	case n.Series.Private && !turn.Local:
		return id, n, tool.ErrPrivate
	}
	return id, n, nil
}

func (t *tools) get(_ context.Context, turn *tool.Turn, in idInput) (tool.Result, error) {
	_, n, err := t.find(turn, in)
	if err != nil {
		return tool.Result{}, err
	}
	t.shown.LoadOrStore(conversation(turn), turn.Job)
	var text strings.Builder
	for _, it := range n.Items {
		text.WriteString(strings.TrimSpace(line(it)+it.Body+"\n"+it.Text) + "\n\n")
	}
	return tool.Result{Text: text.String(), Private: n.Series.Private}, nil
}

func (t *tools) apply(ctx context.Context, turn *tool.Turn, in idInput) (tool.Result, error) {
	return t.tick(ctx, turn, in, false, "")
}

type dismissInput struct {
	idInput
	Reason string `json:"reason,omitempty"`
	ByHand bool   `json:"resolved_manually,omitempty" jsonschema:"the user has dealt with it"`
}

func (t *tools) dismiss(ctx context.Context, turn *tool.Turn, in dismissInput) (tool.Result, error) {
	why := dreams.Clip(strings.TrimSpace(in.Reason), maxReason)
	if turn.Private() { // the review note may not be
		why = ""
	}
	if in.ByHand {
		why = strings.TrimSuffix("resolved manually: "+why, ": ")
	}
	return t.tick(ctx, turn, in.idInput, true, why)
}

// tick records why, if given, as the outcome of a dismissal.
func (t *tools) tick(ctx context.Context, turn *tool.Turn, in idInput, dismiss bool, why string) (tool.Result, error) {
	id, n, err := t.find(turn, in)
	if err != nil {
		return tool.Result{}, err
	}
	job, shown := t.shown.Load(conversation(turn))
	said := message{words: turn.Words, shown: shown && job != turn.Job, wary: turn.Untrusted()}
	if !said.allows(id, dismiss, func(id string) bool { _, err := t.Review.Show(id); return err == nil }) {
		verb := map[bool]string{false: "apply", true: "dismiss"}[dismiss]
		return tool.Result{}, fmt.Errorf("the user has not said so in this message. Show them the finding; they can answer \"%s %s\", or tick it in %s", verb, id, n.Path)
	}
	if why != "" {
		if err := t.Review.Settle(review.Dismissed, why, id); err != nil {
			return tool.Result{}, err
		}
		n, err = t.Review.Show(id)
	} else {
		n, err = t.Review.Tick(ctx, review.Choice{ID: id, Dismiss: dismiss})
	}
	if err != nil {
		return tool.Result{}, err
	}
	var text strings.Builder
	for _, it := range n.Items {
		text.WriteString(line(it))
	}
	return tool.Result{Text: text.String(), Private: n.Series.Private}, nil
}

type runInput struct {
	Phase string `json:"phase,omitempty"`
	Wait  bool   `json:"wait,omitempty"`
	Force bool   `json:"force,omitempty"`
}

func (in runInput) Risk() string { return "run the dream " + in.phase() + ", which calls a model" }

func (in runInput) phase() string { return strings.ToLower(cmp.Or(in.Phase, "deep")) }

func (t *tools) run(ctx context.Context, turn *tool.Turn, in runInput) (tool.Result, error) {
	if !slices.Contains([]string{"rem", "deep", "lucid"}, in.phase()) {
		return tool.Result{}, errors.New("the phase is rem, deep or lucid")
	}
	// With no user behind it, it is background work, and repeats nothing.
	req := dreams.Request{Force: in.Force && turn.Words != "", Scheduled: turn.Words == ""}
	if !in.Wait && t.Start != nil {
		return tool.Result{Text: "It has started. dream_list will show what it finds."}, t.Start(in.phase(), req)
	}
	report, err := t.Dreams.Run(ctx, in.phase(), req)
	if err != nil {
		return tool.Result{}, err
	}
	lines := []string{cmp.Or(report.Summary, "There was nothing to do.")}
	if !report.Private {
		lines = slices.Concat(lines, report.Problems, report.Lines)
	}
	return tool.Result{Text: strings.Join(lines[:min(len(lines), maxLines)], "\n")}, nil
}
