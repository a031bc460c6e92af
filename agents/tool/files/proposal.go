package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const findingKind = "agent-file"

var errChangedSince = errors.New("the file has changed since, and this no longer fits; dismiss it and ask the agent again")

// A proposal is a change to an agent's file that waits for the user's tick.
type proposal struct {
	Path    string `json:"path"`
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
	Create  bool   `json:"create,omitempty"`
	Delete  bool   `json:"delete,omitempty"`
	Private bool   `json:"private,omitempty"`
}

func (v *view) propose(p proposal, why string, result tool.Result) (tool.Result, error) {
	p.Private = result.Private || v.turn.Private()
	payload, err := json.Marshal(p)
	if err != nil {
		return result, err
	}
	verb := "Change"
	if p.Create {
		verb = "Create"
	} else if p.Delete {
		verb = "Delete"
	}
	series := review.Series{Name: "Changes by " + v.turn.Agent, Private: p.Private}
	if p.Private {
		series.Name = "Private changes by " + v.turn.Agent
	}
	ids, err := v.opts.Review.Propose(series, review.Finding{
		Kind: findingKind, Key: sum(payload), Agent: v.turn.Agent, Title: verb + " " + p.Path, Payload: payload,
		Rank: -float64(time.Now().UnixMicro()), // applied in the order in which they were made
		Body: "This waits for you because " + why + ".\n\n" + review.Diff(p.Before, p.After),
	})
	if len(ids) == 0 {
		return result, err
	}
	where := "a review note"
	if n, err := v.opts.Review.Show(ids[0]); ids[0] != "" && err == nil {
		where = "[[" + strings.TrimSuffix(n.Path, ".md") + "]]"
	}
	result.Text = fmt.Sprintf("Not changed yet, because %s. Tell the user that the change waits for their tick in %s.", why, where)
	return result, nil
}

func (f *Files) applyTick(_ context.Context, tick review.Tick) (outcome string, err error) {
	var p proposal
	if err := json.Unmarshal(tick.Payload, &p); err != nil {
		return "", err
	}
	// A link may have taken the file's place meanwhile.
	store := f.opts.Vault
	at, err := f.view(new(tool.Turn)).place(onDisk(store.Abs(p.Path)))
	if k, _ := f.kindOf(p.Path); err != nil || at.rel != p.Path || k == other {
		return "", fmt.Errorf("%s is no longer an agent's file; dismiss this", p.Path)
	}
	switch {
	case p.Create:
		outcome, err = "Created.", store.Create(tick.Run, p.Path, []byte(p.After))
	case p.Delete:
		outcome, err = "Deleted.", store.Remove(tick.Run, p.Path, []byte(p.Before))
	default:
		outcome, err = "Changed.", store.Edit(tick.Run, p.Path, p.onto)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, vault.ErrChanged) {
		err = errChangedSince
	}
	return outcome, err
}

// onto makes the change in a file that may have changed elsewhere.
func (p proposal) onto(data []byte) (_ []byte, err error) {
	before := []byte(p.Before)
	if p.Private && vault.IsMarkdown(p.Path) { // as After is, so that the mark is no part of the difference
		if data, err = note.SetProperty(data, "somora", "local"); err != nil {
			return nil, err
		}
		if before, err = note.SetProperty(before, "somora", "local"); err != nil {
			return nil, err
		}
	}
	now, was := string(data), string(before)
	head, tail := common(was, p.After)
	removed, added := was[head:len(was)-tail], p.After[head:len(p.After)-tail]
	switch {
	case now == was:
		return []byte(p.After), nil
	case removed == "" && tail == 0 && strings.HasSuffix(now, "\n"):
		return []byte(now + added), nil
	case removed != "" && strings.Count("\n"+now, "\n"+removed) == 1:
		return []byte(strings.Replace("\n"+now, "\n"+removed, "\n"+added, 1)[1:]), nil
	}
	return nil, errChangedSince
}
