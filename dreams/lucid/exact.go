package lucid

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/wiki"
)

// exact proposes what code can see, most pressing first, and makes the links.
func (r *run) exact(ctx context.Context, s *wiki.Snapshot) error {
	found := s.Check(r.Config.OversizedChars)
	if err := r.catchUp(s, found); err != nil {
		return err
	}
	var (
		links   []wiki.Finding
		chosen  []proposal
		waiting int
	)
	for _, f := range found {
		switch {
		case r.decided[f.Key]:
		case f.Kind == wiki.LinkSuggestion && r.Config.AutoLinks:
			// One that was made before and is missing now, the user has taken out.
			if !r.done(f.Key) && len(links) < r.Config.AutoLinksPerRun {
				links = append(links, f)
			}
		case len(chosen) < r.Config.MaxFindings:
			chosen = append(chosen, exactProposal(s, f))
		default:
			waiting++
		}
	}
	ids, err := r.propose(s, chosen...)
	if r.count(len(ids), "finding", "findings"); err != nil {
		return err
	}
	if len(ids) > 0 {
		r.count(waiting, "more for the next run", "more for the next run")
	}
	for i, id := range ids {
		// Moves and folds may change the user's own notes, which takes a tick.
		if fix := chosen[i].Fix; !r.Config.RequireApproval && id != "" && fix != nil && fix.Op != wiki.FixMove && fix.Op != wiki.FixFold {
			if _, err := r.Board.Tick(ctx, review.Choice{ID: id}); err != nil {
				return err
			}
		}
	}
	return r.link(ctx, s, links)
}

// catchUp reads what the user has decided, and withdraws the open findings whose
// fault is gone.
func (r *run) catchUp(s *wiki.Snapshot, found []wiki.Finding) error {
	stands := map[string]bool{}
	for _, f := range found {
		stands[f.Key] = true
	}
	r.decided = map[string]bool{}
	var gone []string
	for _, n := range r.Board.List(true) {
		for _, item := range n.Items {
			if item.Kind != Kind {
				continue
			}
			switch p := payloadOf(item.Finding); {
			case item.State == review.Pending && !stands[item.Key] && !p.stands(s):
				gone = append(gone, item.ID)
			case item.State == review.Withdrawn:
			case item.State != review.Applied || p.Fix == nil || r.Vault.Undone(item.Run):
				r.decided[item.Key] = true
			}
		}
	}
	if r.DryRun || len(gone) == 0 || len(s.Unreadable) > 0 {
		return nil
	}
	r.count(len(gone), "finding withdrawn", "findings withdrawn")
	return r.Board.Settle(review.Withdrawn, wordsFor(s).gone, gone...)
}

func (r *run) link(ctx context.Context, s *wiki.Snapshot, links []wiki.Finding) (err error) {
	var (
		entries []wiki.Entry
		keys    []string
	)
	for _, f := range links {
		if err = ctx.Err(); err != nil {
			break
		}
		if !r.DryRun {
			if err := r.Wiki.Fix(r.Undo, *f.Fix, false); err != nil {
				r.Fail(f.Fix.Page, err)
				continue
			}
			r.Wrote()
		}
		if isPrivate(s, f.Pages...) {
			r.MarkPrivate()
		}
		r.Say("%s: linked to %s", f.Fix.Page, f.Fix.To)
		if keys = append(keys, f.Key); !slices.ContainsFunc(entries, func(e wiki.Entry) bool { return e.Slug == f.Fix.Page }) {
			entries = append(entries, wiki.Entry{Slug: f.Fix.Page, Summary: wordsFor(s).linked})
		}
	}
	if r.count(len(keys), "link made", "links made"); r.DryRun || len(keys) == 0 {
		return err
	}
	return cmp.Or(r.markDone(keys...), r.Wiki.Record(r.Undo, entries...), err)
}

func exactProposal(s *wiki.Snapshot, f wiki.Finding) proposal {
	w := wordsFor(s)
	p := proposal{key: f.Key, title: w.title(f), payload: payload{Kind: f.Kind, Pages: f.Pages, Fix: f.Fix}}
	body := []string{pageLinks(s, f.Pages)}
	switch {
	case f.Fix == nil:
		body = append(body, w.noFix)
	case f.Fix.Op == wiki.FixMove:
		body = append(body, w.say(w.move, f.Fix.To))
	default:
		result, err := s.PreviewFix(*f.Fix)
		if err != nil {
			p.Fix, body = nil, append(body, w.noFix)
			break
		}
		if f.Fix.Op == wiki.FixFold {
			body = append(body, w.say(w.fold, f.Fix.Page, f.Fix.To))
		}
		body = append(body, diff(result))
	}
	p.body = strings.TrimSpace(strings.Join(body, "\n\n"))
	return p
}
