package notes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault/note"
)

const (
	permitKind = "permission"
	// patience is how long a call waits. A routine may ask at dawn, and the user look at night.
	patience = 24 * time.Hour
)

var (
	errRefused = errors.New("not run: the user said no; do not try it another way")
	errSilence = errors.New("not run: the user did not answer in time; say what you wanted to do")
)

// approve has a risky call wait for a tick. The call itself never leaves the
// waiting turn: a tick only lets that go on, so it can run nothing else, nothing
// twice, and nothing after a restart.
func (n *Notes) approve(ctx context.Context, scene *agents.Scene, q agents.Question) error {
	// A command or a program that waits for its answer does not look at notes.
	if origin := n.asker(scene.Job.ID).Origin; !n.Watched || scene.Job.Origin != inbox.OriginWake && (origin == inbox.OriginCLI || origin == inbox.OriginHTTP) {
		return agents.ErrUnattended
	}
	n.waiting.Store(q.ID, nil)
	defer n.waiting.Delete(q.ID)
	ids, err := n.Review.Propose(n.question(scene, q))
	if len(ids) == 0 {
		return fmt.Errorf("not run, because the user could not be asked: %w", err)
	}
	wait, cancel := context.WithTimeoutCause(ctx, patience, errSilence)
	defer cancel()
	item, err := n.Review.Wait(wait, ids[0])
	_, open := n.waiting.LoadAndDelete(q.ID)
	switch {
	case !open: // a tick has taken it
		return context.Cause(ctx)
	case err == nil && item.State == review.Dismissed:
		return errRefused
	}
	why := n.words.timedOut
	if ctx.Err() != nil {
		why = n.words.ended
	}
	if err := n.Review.Settle(review.Withdrawn, why, ids...); err != nil {
		n.Log.Warn("cannot withdraw a question", "finding", ids[0], "error", err)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errSilence
}

func (n *Notes) question(scene *agents.Scene, q agents.Question) (review.Series, review.Finding) {
	turn := scene.Turn
	finding := review.Finding{
		Kind: permitKind, Key: q.ID, Agent: turn.Agent, Title: n.words.allow, Rank: -float64(time.Now().UnixMicro()),
		Body: fmt.Sprintf(n.words.wants, turn.Agent, q.Tool) + "\n\n" + review.Code(arguments(q.Input)),
	}
	if turn.Untrusted() {
		finding.Body += "\n\n" + n.words.outside
	}
	if q.Exposes {
		finding.Body += "\n\n" + n.words.exposes
	}
	series := review.Series{Name: n.words.permission, Beneath: n.request(scene.Job.ID)}
	if series.Beneath.Job == "" {
		series = review.Series{Name: fmt.Sprintf(n.words.permissions, turn.Agent), Private: turn.Private()}
		finding.Title += ": `" + q.Tool + "` (" + n.asker(scene.Job.ID).Title + ")"
	} else if turn.Private() {
		finding.Body += "\n\n*" + note.PrivateMark + "*"
	}
	return series, finding
}

// arguments shows all of a call, a line each, with nothing in it invisible.
func arguments(input json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil || len(fields) == 0 {
		return string(input)
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		text := string(fields[name])
		_ = json.Unmarshal(fields[name], &text) // what is no string stays JSON
		for _, c := range name + ": " + strings.ReplaceAll(text, "\n", "\n  ") + "\n" {
			if unicode.IsPrint(c) || c == '\n' || c == '\t' {
				out.WriteRune(c)
			} else {
				fmt.Fprintf(&out, "<%U>", c)
			}
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (n *Notes) allow(_ context.Context, tick review.Tick) (string, error) {
	if _, waits := n.waiting.LoadAndDelete(tick.Key); !waits {
		return n.words.late, review.ErrMoot
	}
	return "", nil
}

// Tidy withdraws the questions whose turns ended with the last process.
func (n *Notes) Tidy() error {
	var ids []string
	for _, sheet := range n.Review.List(true) {
		for _, item := range sheet.Items {
			if _, waits := n.waiting.Load(item.Key); item.Kind == permitKind && item.State == review.Pending && !waits {
				ids = append(ids, item.ID)
			}
		}
	}
	return n.Review.Settle(review.Withdrawn, n.words.ended, ids...)
}
