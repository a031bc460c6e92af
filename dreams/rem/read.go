package rem

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault/note"
)

// findingsSchema has "evidence" first in the alphabet too, because servers that
// enforce a schema have the model write its keys in that order.
const findingsSchema = `{"type":"object","required":["findings"],"additionalProperties":false,"properties":{"findings":{"type":"array","maxItems":20,"items":` +
	`{"type":"object","required":["evidence","fact","importance","topic"],"additionalProperties":false,"properties":` +
	`{"evidence":{"type":"string"},"fact":{"type":"string"},"importance":{"type":"integer"},"topic":{"type":"string"}}}}}}`

// A claim is a finding as the model gives it.
type claim struct {
	Evidence   string  `json:"evidence"`
	Fact       string  `json:"fact"`
	Importance float64 `json:"importance"`
	Topic      string  `json:"topic"`
}

// A reader turns text into findings for one agent, in one run.
type reader struct {
	settings
	rem    *REM
	run    *dreams.Run
	tally  *tally
	agent  string
	worker *dreams.Worker
	room   int
}

// A modelError would meet any other question to the same models.
type modelError struct{ error }

func (e modelError) Unwrap() error { return e.error }

func (r *REM) newReader(run *dreams.Run, agent string, t *tally) *reader {
	rd := &reader{settings: r.settingsOf(agent), rem: r, run: run, tally: t, agent: agent}
	if rd.err == nil {
		rd.worker, rd.err = run.Worker(rd.Models)
	}
	if call, err := rd.Call(r.Dreams.Gate.Config()); err == nil {
		rd.room = rd.settings.room(call)
	}
	return rd
}

func (rd *reader) decide(ctx context.Context, q dreams.Question, out any) error {
	limit := time.Duration(cmp.Or(rd.ChunkTimeoutMs, dreams.DefaultREM().ChunkTimeoutMs)) * time.Millisecond
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	q.Agent = rd.agent
	err := rd.worker.Decide(timed, q, out)
	if err != nil && ctx.Err() == nil && timed.Err() != nil {
		err = fmt.Errorf("the model took more than %s; lower rem.chunkTokens, or raise rem.chunkTimeoutMs", limit)
	}
	if dreams.Fatal(err) {
		return modelError{err}
	}
	return err
}

// read asks for the findings of one part, checks them and proposes the rest.
func (rd *reader) read(ctx context.Context, series review.Series, from source, part []message) error {
	claims, err := rd.ask(ctx, from, part)
	if err != nil {
		return err
	}
	if from.private {
		rd.run.MarkPrivate()
	}
	var found []*finding
	for _, c := range claims {
		if f, fault := verify(c, from, part); fault != "" {
			rd.tally.unsupported++
			rd.run.Say("dropped (%s): %s", fault, dreams.Clip(note.OneLine(c.Fact), 200))
		} else {
			found = append(found, f)
		}
	}
	if from.Session != "" {
		found = withWishes(found, from, part)
	}
	slices.SortStableFunc(found, func(a, b *finding) int { return a.StatedAt.Compare(b.StatedAt) })

	var fresh []*finding
	for _, f := range found {
		known, err := rd.known(ctx, f, rd.tally.earlier(rd.rem.Review), fresh)
		if err != nil {
			return err
		}
		if known {
			rd.tally.known++
			rd.run.Say("known: %s", f.fact)
		} else {
			fresh = append(fresh, f)
		}
	}
	series.Private = from.private
	return rd.propose(ctx, series, fresh)
}

// ask halves a part that is too much for the model.
func (rd *reader) ask(ctx context.Context, from source, part []message) ([]claim, error) {
	var reply struct{ Findings []claim }
	system, prompt := question(from, part)
	err := rd.decide(ctx, dreams.Question{System: system, Prompt: prompt, Schema: json.RawMessage(findingsSchema), Private: from.private}, &reply)
	if err == nil || dreams.Fatal(err) {
		return reply.Findings, err
	}
	var quotable []int
	for i, m := range part {
		if m.quotable() {
			quotable = append(quotable, i)
		}
	}
	if len(quotable) < 2 {
		return nil, err
	}
	half := quotable[len(quotable)/2]
	first, err := rd.ask(ctx, from, part[:half])
	if err != nil {
		return nil, err
	}
	second, err := rd.ask(ctx, from, append(opening(part[:half], maxAnswer), part[half:]...))
	return append(first, second...), err
}

func question(from source, part []message) (system, prompt string) {
	var text strings.Builder
	if from.Session == "" {
		for _, m := range part {
			text.WriteString(m.text + "\n")
		}
		return templates.Prompt("rem", "what", "one of the user's notes", "whose", "the note", "where", "the note"),
			"Note: " + from.title() + "\n\n" + strings.TrimSpace(text.String())
	}
	for _, m := range part {
		label := "[assistant]"
		if m.quotable() {
			label = "[user]"
		} else if m.user {
			label = "[earlier]"
		}
		// Indented, no line of a message can pass for the start of another.
		fmt.Fprintf(&text, "%s %s\n\n", label, strings.ReplaceAll(strings.TrimSpace(m.text), "\n", "\n  "))
	}
	return templates.Prompt("rem", "what", "a conversation", "whose", "the user", "where", "one [user] message"), strings.TrimSpace(text.String())
}

// propose puts findings on record, and ticks those that the user has asked for.
func (rd *reader) propose(ctx context.Context, series review.Series, found []*finding) error {
	if len(found) == 0 {
		return nil
	}
	proposals, ids := make([]review.Finding, len(found)), make([]string, len(found))
	for i, f := range found {
		proposals[i] = rd.rem.proposal(rd.agent, f)
	}
	var err error
	if !rd.run.DryRun {
		if ids, err = rd.rem.Review.Propose(series, proposals...); ids == nil {
			return err
		}
	}
	for i, f := range found {
		rd.tally.remember(f)
		switch {
		case rd.run.DryRun:
			rd.tally.proposed++
			rd.run.Say("would propose: %s", f.fact)
		case ids[i] == "":
			rd.tally.known++
			rd.run.Say("known: %s", f.fact)
		case f.wished || rd.unasked && f.trusted:
			err = errors.Join(err, rd.tick(ctx, ids[i], f))
		default:
			rd.tally.proposed++
			rd.run.Say("%s  %s", ids[i], proposals[i].Title)
		}
	}
	return err
}

func (rd *reader) tick(ctx context.Context, id string, f *finding) error {
	n, err := rd.rem.Review.Tick(ctx, review.Choice{ID: id})
	if err != nil || n.Items[0].State != review.Applied {
		rd.tally.proposed++ // it stays open, and its note says why
		return err
	}
	rd.tally.stored++
	rd.run.Say("stored: %s (`somora undo %s` takes it back)", f.fact, n.Items[0].Run)
	return nil
}

// A tally is what the readers of one run share.
type tally struct {
	read, proposed, stored, known, unsupported int

	listed bool
	past   []passage // the findings on record, with those of this run
}

func (t *tally) summarise(run *dreams.Run, noun string) {
	if t.read == 0 {
		return
	}
	if t.read != 1 {
		noun += "s"
	}
	run.Proposed(t.proposed)
	run.Summarise("%d %s read: %d to review, %d stored, %d known, %d unsupported", t.read, noun, t.proposed, t.stored, t.known, t.unsupported)
}
