package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

// maxPageChars is the size past which a page takes in no more: Lucid would call it oversized.
const maxPageChars = 50_000

// An entry is a row of entries.jsonl: what the model would add to a page for
// one that is folded into it. With no edits, that one is carried word for word.
type entry struct {
	Key   string      `json:"key"`
	Edits []wiki.Edit `json:"edits"`
}

const entrySchema = `{"type":"object","required":["entries"],"properties":{"entries":{"type":"array","items":{
"type":"object","required":["section","text"],"properties":{"section":{"type":"string"},"text":{"type":"string"}}}}}}`

func (st Step) key() string { return st.Page + "\n" + st.page.Hash() + "\n" + st.To }

// entries reads those on record, and has the judge, if any, write the others.
func (m *Migrator) entries(ctx context.Context, r *record, e *effect, judge Judge) error {
	past, err := vault.ReadRows[entry](r.path("entries.jsonl"))
	e.entries = map[string][]wiki.Edit{}
	for _, row := range past {
		e.entries[row.Key] = row.Edits
	}
	if err != nil || judge == nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(e.steps), func(st Step) bool {
		if st.Action != Fold || st.Skipped != "" {
			return true
		}
		_, written := e.entries[st.key()]
		secret := st.page.Private || st.into.Private || strings.Contains(string(st.page.Source), note.PrivateMark)
		return written || secret && !judge.Local() || len(st.page.Source) > judge.Window() || !retellable(e.before, st.page)
	})
	if len(missing) == 0 {
		return nil
	}
	progress := Progress{ID: r.id, Stage: stageWrite, Total: len(missing)}
	m.report(progress)
	var mu sync.Mutex
	group, ctx := workers(ctx, judge)
	for _, st := range missing {
		group.Go(func() error {
			edits, err := retell(ctx, judge, e.before, st)
			if err != nil {
				return fmt.Errorf("fold %s: %w", count(len(missing), "page"), err)
			}
			mu.Lock()
			defer mu.Unlock()
			e.entries[st.key()] = edits
			progress.Done++
			m.report(progress)
			return vault.AppendRecord(r.path("entries.jsonl"), entry{st.key(), edits})
		})
	}
	return group.Wait()
}

// retellable reports whether a page may be put in other words: it has no code
// or table, and no link leads to a heading or block of it.
func retellable(s *wiki.Snapshot, p *wiki.Page) bool {
	body := p.Body()
	if strings.Contains(body, "```") || strings.Contains(body, "~~~") || strings.Contains(body, " ^") || strings.Contains(body, "\n^") ||
		slices.ContainsFunc(p.Note.Lines, func(l note.Line) bool { return l.Kind == note.Table }) {
		return false
	}
	return !slices.ContainsFunc(s.Backlinks(p), func(from *wiki.Page) bool {
		return slices.ContainsFunc(s.Links(from), func(l wiki.Link) bool { return l.File == p.Path && l.Anchor != "" })
	})
}

// carried returns the step's page with links that work from its target, and its
// text without properties or title.
func carried(s *wiki.Snapshot, st Step) (n *note.Note, text string) {
	src := s.Carried(st.page, st.into)
	n = note.Parse(src)
	text = (&wiki.Page{Source: src, Note: n}).Text()
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "# ") && !strings.Contains(first, "[") {
		text = strings.TrimSpace(rest)
	}
	return n, strings.ReplaceAll(text, "\r\n", "\n")
}

// retell asks for an entry that loses no fact, twice at most. It returns nil if none comes.
func retell(ctx context.Context, judge Judge, s *wiki.Snapshot, st Step) ([]wiki.Edit, error) {
	_, text := carried(s, st)
	w := s.Wording
	material, err := json.Marshal(map[string]string{
		"page": st.Page, "title": st.page.Title, "date": dateOf(st.page), "text": text,
		"target": st.To, "targetText": note.ShortLine(note.WithoutPrivateAnswers(st.into.Text()), min(judge.Window()/2, 4000)),
	})
	q := Question{
		System: templates.Prompt("migrate-fold", "language", w.LanguageName, "timeline", w.Timeline,
			"sections", strings.Join([]string{w.Current, w.Properties, w.Notes}, ", ")),
		Prompt: string(material), Schema: json.RawMessage(entrySchema), Private: judge.Local(),
	}
	for try := 0; try < 2 && err == nil; try++ {
		var reply struct{ Entries []wiki.Edit }
		if err = cmp.Or(ctx.Err(), judge.Decide(ctx, q, &reply)); err != nil {
			break
		}
		for i, edit := range reply.Entries {
			reply.Entries[i] = wiki.Edit{Op: wiki.OpAdd, Section: edit.Section, Text: edit.Text}
		}
		_, refused := s.Amend(st.into, st.into.Source, change(st, reply.Entries, text))
		if refused = cmp.Or(wiki.Invented(reply.Entries, text, st.Page, st.page.Title, st.into.Text()), refused); refused == nil {
			return reply.Entries, nil
		}
		q.Prompt += "\n\nYour entries were refused. Write them again, complete.\n" + refused.Error()
	}
	if errors.Is(err, ErrUndecided) {
		return nil, nil
	}
	return nil, err
}

func change(st Step, edits []wiki.Edit, facts string) wiki.Change {
	return wiki.Change{Edits: edits, Related: st.page.Note.Strings("related"), Source: wiki.Source{Text: facts, ID: "wiki:" + st.Page}}
}

// foldAll fills in the texts, and skips the folds that cannot be made.
func (e *effect) foldAll() {
	e.texts = map[string][]byte{}
	for i, st := range e.steps {
		if st.Action == Move || st.Skipped != "" {
			continue
		}
		src, grown := e.texts[st.into.Path]
		if !grown {
			src = st.into.Source
		}
		src, err := e.fold(st, src)
		switch {
		case err != nil:
			e.steps[i].Skipped = note.ShortLine(err.Error(), 300)
		case st.Action == Fold && utf8.RuneCount(src) > maxPageChars:
			e.steps[i].Skipped = fmt.Sprintf("%s would grow past %d characters", st.To, maxPageChars)
		default:
			e.texts[st.into.Path] = src
		}
	}
}

// fold returns src, the bytes of the step's target, with all that its page says:
// in the model's words, as a timeline entry if it is a plain report, or else word
// for word.
func (e *effect) fold(st Step, src []byte) ([]byte, error) {
	s := e.before
	if st.page.Private && !st.into.Private {
		return nil, fmt.Errorf("it is private and %s is not", st.To)
	}
	n, text := carried(s, st)
	more := properties(s, n, st.into)
	var after []byte
	var err error
	if edits := e.entries[st.key()]; len(edits) > 0 {
		after, _ = s.Amend(st.into, src, change(st, edits, text)) // the target may have changed since
	}
	if after == nil {
		headline, whole := headline(s, st, text)
		if after, more = src, append(headline, more...); !whole {
			after, err = s.Unite(st.into, src, st.page)
		}
	}
	if err == nil && len(more) > 0 {
		after, err = s.Amend(st.into, after, change(st, more, ""))
	}
	if err != nil {
		return nil, err
	}
	for _, loss := range wiki.Lost(src, after, "\n"+text) {
		if loss.Kind != wiki.StaleDate { // both pages' dates stand, as they did before
			return nil, errors.New(loss.String())
		}
	}
	return after, nil
}

// headline returns the timeline entry for a page that is named for a day, and
// whether that holds the whole of its text.
func headline(s *wiki.Snapshot, st Step, text string) (_ []wiki.Edit, whole bool) {
	date := dateOf(st.page)
	if date == "" || st.Action != Fold {
		return nil, false
	}
	title := strings.Trim(strings.Replace(st.page.Title, date, "", 1), " -–—:_")
	line := "- " + date + " — " + cmp.Or(title, st.Page)
	// On one line, nothing would show what stood under what.
	if text = "\n" + text; retellable(s, st.page) && !strings.Contains(text, "\n#") && !strings.Contains(text, "\n ") && !strings.Contains(text, "\n\t") {
		line, whole = line+": "+note.OneLine(strings.ReplaceAll(strings.TrimPrefix(text, "\n- "), "\n- ", " · ")), true
	}
	return []wiki.Edit{{Op: wiki.OpAdd, Section: s.Wording.Timeline, Text: line}}, whole
}

// properties returns lines for what a page's own properties say and those of into do not.
func properties(s *wiki.Snapshot, n *note.Note, into *wiki.Page) (edits []wiki.Edit) {
	own := []string{"slug", "type", "title", "created", "updated", "sources", "related", "aliases", "tags", "cssclasses", "somora", "publish"}
	for _, key := range slices.Sorted(maps.Keys(n.Props)) {
		values := slices.DeleteFunc(slices.Clone(n.Strings(key)), func(v string) bool { return v == "" || slices.Contains(into.Note.Strings(key), v) })
		if len(values) > 0 && !slices.Contains(own, strings.ToLower(key)) {
			edits = append(edits, wiki.Edit{Op: wiki.OpAdd, Section: s.Wording.Properties, Text: "- " + key + ": " + strings.Join(values, ", ")})
		}
	}
	return edits
}
