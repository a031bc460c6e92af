package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

const (
	defaultBatch = 25
	maxBatch     = 100
	excerptChars = 500
	maxTargets   = 5
	// A page takes about so many tokens of a question, and its verdict of the answer.
	pageTokens, verdictTokens = 280, 50
	remoteWorkers             = 4
)

// A verdict is a row of verdicts.jsonl. The last for a page counts.
type verdict struct {
	Page   string `json:"page"`
	Hash   string `json:"hash"` // of the page as it was judged
	Action string `json:"action"`
	Target string `json:"target,omitempty"` // a folder or a page
	Name   string `json:"name,omitempty"`   // a new one
	Reason string `json:"reason,omitempty"`
	ByRule bool   `json:"byRule,omitempty"`
	Failed bool   `json:"failed,omitempty"` // no answer came, so it is asked again next time
}

// JudgeOptions say who judges.
type JudgeOptions struct {
	Rules     bool `json:"rules,omitempty"`     // no model is called
	BatchSize int  `json:"batchSize,omitempty"` // pages a call; 25
}

// An Estimate says what is left for the model to judge.
type Estimate struct {
	Pages   int    `json:"pages"`
	Judged  int    `json:"judged"`  // already
	Private int    `json:"private"` // left to the rules, because the model is not local
	Cost    string `json:"cost"`
}

// A hearing is the pages that wait for a verdict, and all that judging them takes.
type hearing struct {
	judge    Judge
	all      *wiki.Snapshot
	seen     *wiki.Snapshot // what the judge may see
	verdicts map[string]verdict
	forModel []*wiki.Page
	forRules []*wiki.Page
	system   string
	batch    int
}

func (m *Migrator) hear(r *record, o JudgeOptions) (*hearing, error) {
	if o.BatchSize < 0 || o.BatchSize > maxBatch {
		return nil, refuse("the batch size must be from 1 to %d", maxBatch)
	}
	s, err := m.Wiki.Fresh()
	if err != nil {
		return nil, err
	}
	h := &hearing{all: s, seen: s, verdicts: map[string]verdict{}}
	if !o.Rules {
		if h.judge, err = m.Judge(); err != nil {
			return nil, refuse("%v. Without a model, use `somora wiki migrate judge %s --rules`", err, r.id)
		}
		h.seen = s.For(h.judge.Local())
		h.system = templates.Prompt("migrate-judge", "map", h.seen.Map(), "language", s.Wording.LanguageName)
		room := (h.judge.Window()*3/4 - len(h.system)/3) / (pageTokens + verdictTokens)
		h.batch = max(1, min(cmp.Or(o.BatchSize, defaultBatch), room))
	}
	past, err := vault.ReadRows[verdict](r.path("verdicts.jsonl"))
	for _, v := range past {
		h.verdicts[v.Page] = v
	}
	for _, p := range pagesOf(s) {
		v, byRule := h.verdicts[p.Slug], o.Rules || h.seen.PageAt(p.Path) == nil
		switch {
		case v.Hash == p.Hash() && !v.ByRule && !v.Failed:
		case byRule:
			h.forRules = append(h.forRules, p)
		default:
			h.forModel = append(h.forModel, p)
		}
	}
	return h, err
}

// Estimate says what [Migrator.Refine] would cost. It calls no model.
func (m *Migrator) Estimate(id string, o JudgeOptions) (Estimate, error) {
	r, err := m.load(id)
	if err != nil {
		return Estimate{}, err
	}
	o.Rules = false
	h, err := m.hear(r, o)
	if err != nil {
		return Estimate{}, err
	}
	n := len(h.forModel)
	calls := (n + h.batch - 1) / h.batch
	in := calls * len(h.system) / 4
	for _, p := range h.forModel {
		in += min(len(p.Source)-p.Note.Frontmatter.End, excerptChars)/4 + pageTokens/3
	}
	return Estimate{n, len(pagesOf(h.all)) - n - len(h.forRules), len(h.forRules), h.judge.Price(calls, in, n*verdictTokens)}, err
}

// Refine gets a verdict on each page that has none, or has changed since, and
// puts the groups up for approval. What it has learnt outlasts an error.
func (m *Migrator) Refine(ctx context.Context, id string, o JudgeOptions) (*Status, error) {
	return work(ctx, m, id, func(r *record) (*Status, error) {
		if err := cmp.Or(r.expect(Planned, Judged, Undone), m.alone(r.id)); err != nil {
			return nil, err
		}
		h, err := m.hear(r, o)
		if err != nil {
			return nil, err
		}
		if err := m.askAll(ctx, r, h); err != nil {
			return nil, err
		}
		rules := newRules(h.all)
		for _, p := range h.forRules {
			h.verdicts[p.Slug] = rules.verdict(p)
		}
		m.report(Progress{ID: r.id, Stage: "Sorting the pages into groups"})
		if err := m.refine(r, h.all, h.verdicts); err != nil {
			return nil, err
		}
		return m.status(r)
	})
}

func workers(ctx context.Context, j Judge) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(remoteWorkers); j.Local() {
		group.SetLimit(1) // a local server would only queue them
	}
	return group, ctx
}

func (m *Migrator) askAll(ctx context.Context, r *record, h *hearing) error {
	if len(h.forModel) == 0 {
		return nil
	}
	total := len(pagesOf(h.all))
	progress := Progress{r.id, stageJudge, total - len(h.forModel), total}
	m.report(progress)
	var mu sync.Mutex
	rules, homes := newRules(h.seen), map[string]string{}
	group, ctx := workers(ctx, h.judge)
	for pages := range slices.Chunk(h.forModel, h.batch) {
		group.Go(func() error {
			answers, err := m.ask(ctx, h, rules, pages)
			if err != nil && !errors.Is(err, ErrUndecided) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			rows := make([]verdict, len(pages))
			for i, p := range pages {
				v := check(rules, homes, p, answers[i+1])
				h.verdicts[p.Slug], rows[i] = v, v
			}
			err = vault.AppendRecord(r.path("verdicts.jsonl"), rows...)
			progress.Done += len(pages)
			m.report(progress)
			return err
		})
	}
	return group.Wait()
}

// A shown page is a line of the question.
type shown struct {
	N       int      `json:"n"`
	Page    string   `json:"page"`
	Title   string   `json:"title"`
	Type    string   `json:"type,omitempty"`
	Rule    string   `json:"ruleProposes,omitempty"`
	Targets []string `json:"foldTargets,omitempty"`
	Text    string   `json:"text"`
}

type answer struct {
	N      int    `json:"n"`
	Action string `json:"action"`
	Target string `json:"target"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

const verdictSchema = `{"type":"object","required":["verdicts"],"properties":{"verdicts":{"type":"array","items":{
"type":"object","required":["n","action"],"properties":{"n":{"type":"integer"},"reason":{"type":"string"},
"action":{"type":"string","enum":["keep","move","fold","unclear"]},"target":{"type":"string"},"name":{"type":"string"}}}}}}`

// ask returns the model's answers by the pages' numbers, from 1.
func (m *Migrator) ask(ctx context.Context, h *hearing, r *rules, pages []*wiki.Page) (map[int]answer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var prompt strings.Builder
	lines := json.NewEncoder(&prompt)
	lines.SetEscapeHTML(false)
	q := Question{System: h.system, Schema: json.RawMessage(verdictSchema)}
	for i, p := range pages {
		line := shown{N: i + 1, Page: p.Slug, Title: p.Title, Type: p.Type, Rule: r.verdict(p).Target}
		line.Text = note.ShortLine(note.WithoutPrivateAnswers(p.Text()), excerptChars)
		targets := []*wiki.Page{r.project(p), h.seen.Entity(p.Name())}
		for _, file := range m.Similar(ctx, p.Path, !h.judge.Local()) {
			targets = append(targets, h.seen.PageAt(file))
		}
		for _, t := range targets {
			if t != nil && t != p && dateOf(t) == "" && len(line.Targets) < maxTargets && !slices.Contains(line.Targets, t.Slug) {
				line.Targets = append(line.Targets, t.Slug)
			}
		}
		if err := lines.Encode(line); err != nil {
			return nil, err
		}
	}
	// A local judge's map may name private folders, whatever the pages are.
	q.Prompt, q.Private = prompt.String(), h.judge.Local()
	var reply struct{ Verdicts []answer }
	if err := h.judge.Decide(ctx, q, &reply); err != nil {
		return nil, err
	}
	answers := map[int]answer{}
	for _, a := range reply.Verdicts {
		answers[a.N] = a
	}
	return answers, nil
}

// check turns an answer into a verdict whose target the wiki knows. homes
// remembers the folders that have been checked.
func check(r *rules, homes map[string]string, p *wiki.Page, a answer) verdict {
	v := verdict{Page: p.Slug, Hash: p.Hash(), Action: a.Action, Reason: note.ShortLine(a.Reason, 200)}
	unclear := func(reason string) verdict {
		return verdict{Page: v.Page, Hash: v.Hash, Action: Unclear, Reason: reason}
	}
	switch a.Action {
	case Unclear:
	case Keep:
		if !r.isHome(p.Folder()) {
			return unclear("the model would keep it in a folder that has no purpose")
		}
	case Move:
		if _, checked := homes[a.Target]; !checked {
			homes[a.Target], _ = r.s.Home(a.Target, "") // "" if it is refused
		}
		if v.Target = homes[a.Target]; v.Target == "" {
			return unclear("the model named a folder that takes no pages: " + note.ShortLine(a.Target, 80))
		}
		if name := wiki.Slug(strings.TrimSuffix(a.Name, ".md")); dateOf(p) != "" && name != wiki.Slug(p.Name()) {
			v.Name = name
		}
		if strings.EqualFold(v.Target, p.Folder()) && v.Name == "" {
			v.Action, v.Target = Keep, ""
		}
	case Fold:
		into, err := r.s.Page(a.Target)
		switch {
		case err != nil || into == p:
			return unclear("the model named no other page to fold it into: " + note.ShortLine(a.Target, 80))
		case p.Private && !into.Private:
			return unclear("it is private, and the page that the model would fold it into is not")
		}
		v.Target = into.Slug
	default:
		v = unclear("the model gave no answer; judging again asks again")
		v.Failed = true
	}
	return v
}
