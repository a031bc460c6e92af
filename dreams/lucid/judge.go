package lucid

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/wiki"
	"github.com/somora/somora/wiki/facts"
)

// A judge looks for contradictions.
type judge struct {
	*run
	worker   *dreams.Worker
	view     *wiki.Snapshot // what the worker may see
	passages passages

	asked, found int
	garbled      int // pairs that still have no usable verdict
}

// contradictions judges the passages that are new since the last run, on the
// pages saved last first. It stops at the limits of a run, and the next goes on.
func (r *run) contradictions(ctx context.Context, s *wiki.Snapshot, worker *dreams.Worker) (err error) {
	j := &judge{run: r, worker: worker, view: s.For(worker.Local()), passages: passages{}}
	todo, err := j.todo(s)
	if err != nil {
		return err
	}
	var judged []string
	defer func() {
		r.count(j.found, "contradiction", "contradictions")
		r.count(j.asked, "pair of passages judged", "pairs of passages judged")
		err = cmp.Or(err, r.markDone(judged...))
	}()
	for i, p := range todo {
		if j.asked >= r.Config.MaxPairs || j.found >= r.Config.MaxFindings {
			r.count(len(todo)-i, "passage waits for the next run", "passages wait for the next run")
			break
		}
		r.Step(i, len(todo), "")
		others, err := j.partnersOf(ctx, p)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		garbled := j.garbled
		for _, other := range others {
			if err := j.pair(ctx, p, other); err != nil {
				return err
			}
		}
		if j.garbled == garbled {
			judged = append(judged, p.digest)
		}
	}
	return nil
}

// todo also forgets the passages that are gone, and their pairs.
func (j *judge) todo(whole *wiki.Snapshot) (todo []*passage, err error) {
	exists := map[string]bool{}
	for _, page := range whole.Pages {
		for _, p := range j.passages.of(page) {
			exists[p.digest] = true
		}
	}
	var gone []string
	for key := range j.record.Records {
		a, b, _ := strings.Cut(key, "+")
		b, _, _ = strings.Cut(b, "+")
		if !strings.Contains(key, ":") && (j.Force || len(whole.Unreadable) == 0 && (!exists[a] || b != "" && !exists[b])) {
			gone = append(gone, key)
			delete(j.record.Records, key)
		}
	}
	for _, page := range j.view.Pages {
		todo = append(todo, slices.DeleteFunc(slices.Clone(j.passages.of(page)), func(p *passage) bool { return j.done(p.digest) })...)
	}
	if len(todo) > 1 {
		listing, err := j.Vault.Scan(whole.Dir)
		if err != nil {
			return nil, err
		}
		saved := map[string]time.Time{}
		for _, f := range listing.Files {
			saved[f.Path] = f.ModTime
		}
		slices.SortStableFunc(todo, func(a, b *passage) int { return saved[b.page.Path].Compare(saved[a.page.Path]) })
	}
	return todo, j.record.Save(gone...)
}

func (j *judge) ask(ctx context.Context, prompt string, a, b *passage, textA, textB string, schema, out any) error {
	size := j.worker.Room() / 3
	return j.worker.Decide(ctx, dreams.Question{
		System: templates.Prompt(prompt), Schema: schema, Private: a.page.Private || b.page.Private,
		Prompt: templates.Prompt("lucid-pair", "aboutA", a.about(), "a", dreams.Clip(textA, size), "aboutB", b.about(), "b", dreams.Clip(textB, size)),
	}, out)
}

// visible looks again at pages that the user may have made private during the run.
func (j *judge) visible(pages ...*wiki.Page) bool {
	s, err := j.Wiki.Snapshot()
	return err == nil && !slices.ContainsFunc(pages, func(p *wiki.Page) bool {
		now := s.PageAt(p.Path)
		return now == nil || now.Private && !p.Private
	})
}

func (j *judge) pair(ctx context.Context, a, b *passage) error {
	key := min(a.digest, b.digest) + "+" + max(a.digest, b.digest)
	if j.done(key) || !j.visible(a.page, b.page) {
		return nil
	}
	// An unusable answer is no verdict, but the schedule does not pay for it twice.
	tried := key + "+" + dreams.Digest(j.worker.Name())
	if j.Scheduled && j.done(tried) {
		j.garbled++
		return nil
	}
	var verdict struct {
		Contradiction  bool
		QuoteA, QuoteB string
	}
	schema := dreams.Object(map[string]any{
		"contradiction": map[string]any{"type": "boolean"}, "quoteA": dreams.Choice(), "quoteB": dreams.Choice(),
	}, "contradiction", "quoteA", "quoteB")
	err := j.ask(ctx, "lucid-judge", a, b, a.text, b.text, schema, &verdict)
	if dreams.Fatal(err) {
		return err
	}
	if j.asked++; err != nil {
		j.Fail("a pair of passages", fmt.Errorf("%w; `somora dream lucid` asks again", err))
		j.garbled++
		return j.markDone(tried)
	}
	lineA, okA := a.quoted(verdict.QuoteA)
	lineB, okB := b.quoted(verdict.QuoteB)
	if verdict.Contradiction && okA && okB && plain(lineA.Plain) != plain(lineB.Plain) {
		if err := j.report(ctx, [2]*passage{a, b}, [2]wiki.Statement{lineA, lineB}); err != nil {
			return err
		}
	}
	return j.markDone(key)
}

// quoted returns the one line that holds a model's quote.
func (p *passage) quoted(quote string) (found wiki.Statement, ok bool) {
	want, count := plain(quote), 0
	for _, line := range p.lines {
		switch have := plain(line.Plain); {
		case have == want && want != "":
			return line, true
		case len(want) >= 4 && (strings.Contains(" "+have+" ", " "+want+" ") || !strings.Contains(want, " ") && len(want) > len([]rune(want)) && strings.Contains(have, want)):
			found, count = line, count+1
		}
	}
	return found, count == 1
}

// plain returns the words of a text, which a quote must match.
func plain(text string) string { return facts.Words(strings.ToLower(text)) }

// report proposes a contradiction, with a fix if it is clear which line is outdated.
func (j *judge) report(ctx context.Context, sides [2]*passage, lines [2]wiki.Statement) error {
	digests := []string{dreams.Digest(sides[0].page.Title, lines[0].Plain), dreams.Digest(sides[1].page.Title, lines[1].Plain)}
	p := proposal{key: contradiction + ":" + slices.Min(digests) + slices.Max(digests)}
	if j.decided[p.key] {
		return nil
	}
	outdated, rewritten, err := j.fix(ctx, sides, lines)
	if err != nil {
		return err
	}
	if outdated == 1 {
		sides[0], sides[1], lines[0], lines[1] = sides[1], sides[0], lines[1], lines[0]
	}
	w := wordsFor(j.view)
	p.Kind, p.title = contradiction, w.say(w.contradict, sides[0].page.Slug, sides[1].page.Slug)
	if sides[0].page == sides[1].page {
		p.title = w.say(w.contradict, sides[0].about(), sides[1].about())
	}
	for i, line := range lines {
		p.Pages, p.Quotes = append(p.Pages, sides[i].page.Slug), append(p.Quotes, line.Plain)
		p.body += j.view.Link(sides[i].page) + dated(line) + "\n> " + line.Plain + "\n\n"
	}
	// A private line must not be the source of a public one.
	change := wiki.Change{Edits: []wiki.Edit{{Op: wiki.OpReplace, Old: lines[0].Text, Text: rewritten}}}
	if result, err := j.view.PreviewMerge(p.Pages[0], change); outdated >= 0 && err == nil && result.Changed() && (sides[0].page.Private || !sides[1].page.Private) {
		p.Old, p.text, p.body = lines[0].Text, rewritten, p.body+w.say(w.replace, p.Pages[0])
	} else {
		p.body += w.noFix
	}
	j.found++
	_, err = j.propose(j.view, p)
	return err
}

func dated(line wiki.Statement) string {
	if line.Said.IsZero() {
		return ""
	}
	return " (" + line.Said.Format(time.DateOnly) + ")"
}

// fix returns which line is outdated, or -1, and how it should read. Where both
// have dates, the model may only name the older.
func (j *judge) fix(ctx context.Context, sides [2]*passage, lines [2]wiki.Statement) (int, string, error) {
	choices := []string{"A", "B", "unknown"}
	if a, b := lines[0].Said, lines[1].Said; !a.IsZero() && !b.IsZero() && !a.Equal(b) {
		choices = []string{choices[(a.Compare(b)+1)/2]}
	}
	var answer struct{ Outdated, Rewritten string }
	schema := dreams.Object(map[string]any{"outdated": dreams.Choice(choices...), "rewritten": dreams.Choice()}, "outdated", "rewritten")
	err := j.ask(ctx, "lucid-fix", sides[0], sides[1], lines[0].Text, lines[1].Text, schema, &answer)
	if dreams.Fatal(err) {
		return -1, "", err
	}
	text := strings.TrimSpace(answer.Rewritten)
	if text == "" || strings.Contains(text, "\n") || wiki.Invented([]wiki.Edit{{Text: text}}, lines[0].Text, lines[1].Text) != nil {
		return -1, "", nil //nolint:nilerr // the finding stands without a fix
	}
	return slices.Index([]string{"A", "B"}, answer.Outdated), text, nil
}
