package rem

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

const (
	knownSchema = `{"type":"object","required":["answer"],"additionalProperties":false,"properties":{"answer":{"type":"string","enum":["new","known"]}}}`
	hitsEach    = 3 // from memory, and from the wiki
	maxCompared = 4 // passages that the model is shown
)

// A passage is text that may hold a finding already: a hit, or an earlier finding.
type passage struct {
	title, text string
	path        string // of a hit
	private     bool
	read        *facts.Text // nil for a finding until it may matter

	of      *finding // if it is one
	applied bool     // it went to memory, where it may have been corrected since
	refused bool     // it was dismissed or put away
}

func passageOf(f *finding) passage {
	return passage{text: f.fact, private: f.Private, of: f}
}

// earlier returns the findings on record.
func (t *tally) earlier(board *review.Board) []passage {
	if t.listed {
		return t.past
	}
	t.listed = true
	for _, n := range board.List(true) {
		for _, item := range n.Items {
			f := &finding{fact: item.Text}
			if item.Kind == Kind && item.State != review.Withdrawn && json.Unmarshal(item.Payload, f) == nil {
				p := passageOf(f)
				p.applied, p.refused = item.State == review.Applied, item.State.Closed() && item.State != review.Applied
				t.past = append(t.past, p)
			}
		}
	}
	return t.past
}

func (t *tally) remember(f *finding) { t.past = append(t.past, passageOf(f)) }

// known tells whether a finding says nothing new, which only code can find. A
// model's word that code cannot confirm merely marks the finding as perhaps known.
// A correction is told what it replaces.
func (rd *reader) known(ctx context.Context, f *finding, earlier []passage, beside []*finding) (bool, error) {
	said := facts.Read(f.fact)
	near, err := rd.recall(ctx, f)
	if err != nil {
		return false, err
	}
	all := slices.Clip(earlier)
	for _, other := range beside {
		all = append(all, passageOf(other))
	}
	for i, p := range all {
		// Text that is read again may well be worded differently.
		again := i < len(earlier) && p.of.Path == f.Path && (f.Session == "" || p.of.StatedAt.Equal(f.StatedAt)) && loose(p.of.Quote) == loose(f.Quote)
		// A wish overrules a dismissal, and does not wait for a tick.
		counts := !p.applied && (!f.wished || p.of.wished)
		if !again && (!counts || 2*said.MostShared(p.text) < len(said.Words)) {
			continue
		}
		if p.read = facts.Read(p.text); again && (f.Session != "" || 2*p.read.Shared(said) > len(said.Words)) {
			return true, nil
		}
		if counts && 2*p.read.Shared(said) >= len(said.Words) {
			near = append(near, p)
		}
	}

	corrects := f.findReplaced(said, near)
	near = slices.DeleteFunc(near, func(p passage) bool {
		return corrects && p.of == nil || slices.ContainsFunc(said.Facts, func(fact facts.Fact) bool { return !fact.Denied && !p.read.States(fact) })
	})
	if slices.ContainsFunc(near, func(p passage) bool { return p.says(f.fact, facts.Sentences) }) {
		return true, nil
	}
	near = slices.DeleteFunc(near, func(p passage) bool {
		return p.private && !rd.worker.Local() || p.opposes(said)
	})
	if len(near) == 0 || corrects || f.wished {
		return false, nil
	}
	slices.SortStableFunc(near, func(a, b passage) int { return b.read.Shared(said) - a.read.Shared(said) })
	near = near[:min(len(near), maxCompared)]
	if known, err := rd.judge(ctx, f, near); !known {
		return false, err
	}
	if slices.ContainsFunc(near, func(p passage) bool { return p.says(f.fact, clauses) }) {
		return true, nil
	}
	if f.perhaps = true; !near[0].private || f.Private {
		closest := slices.MaxFunc(append(facts.Sentences(near[0].text), ""), func(a, b string) int { return facts.Read(a).Shared(said) - facts.Read(b).Shared(said) })
		f.like, f.likeIn = dreams.Clip(facts.Bare(closest), maxQuote), near[0].path
	}
	return false, nil
}

func (rd *reader) recall(ctx context.Context, f *finding) (found []passage, err error) {
	for _, source := range []string{recall.SourceMemory, recall.SourceWiki} {
		hits, err := dreams.Related(ctx, rd.rem.Index, recall.Query{
			Text: f.fact, Agent: rd.agent, Source: source, Limit: hitsEach, AllPassages: true, Private: f.Private,
		})
		if err != nil {
			return nil, err
		}
		for _, h := range hits {
			private := h.Private || rd.rem.privacy.File(h.Path)
			found = append(found, passage{title: h.Title, text: h.Text, path: h.Path, private: private, read: facts.ReadAll(h.Title + "\n" + h.Text)})
		}
	}
	return found, nil
}

// opposes tells whether one sentence has the words of a fact, but only one of the two says "not".
func (p passage) opposes(said *facts.Text) bool {
	return slices.ContainsFunc(facts.Sentences(p.text), func(sentence string) bool {
		line := facts.Read(sentence)
		return line.Negated != said.Negated && line.Covers(said)
	})
}

// findReplaced looks for a sentence that states what the finding's quote calls wrong.
func (f *finding) findReplaced(said *facts.Text, near []passage) (found bool) {
	for _, wrong := range facts.Read(f.Quote).Facts {
		for _, p := range near {
			if !wrong.Denied || p.refused || p.read.Shared(said) == 0 {
				continue
			}
			for _, sentence := range facts.Sentences(p.text) {
				line := facts.Read(sentence)
				if !line.States(wrong) || denies(line, wrong) {
					continue
				}
				if found = true; f.Replaces == "" && (!p.private || f.Private) {
					f.Replaces, f.corrects = dreams.Clip(sentence, maxQuote), p.path
				}
			}
		}
	}
	return found
}

// judge has the model compare. If it cannot, the user does.
func (rd *reader) judge(ctx context.Context, f *finding, near []passage) (bool, error) {
	q := dreams.Question{System: templates.Prompt("rem-known"), Prompt: "Notes:\n", Schema: json.RawMessage(knownSchema), Private: f.Private}
	for _, p := range near {
		q.Prompt += "- " + dreams.Clip(note.OneLine(strings.TrimPrefix(p.title+": "+p.text, ": ")), max(200, (rd.room-len(f.fact))/len(near))) + "\n"
		q.Private = q.Private || p.private
	}
	q.Prompt += "\nStatement: " + f.fact
	var reply struct{ Answer string }
	if err := rd.decide(ctx, q, &reply); dreams.Fatal(err) {
		return false, err
	}
	return reply.Answer == "known", nil
}
