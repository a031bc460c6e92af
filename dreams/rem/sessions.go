package rem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

// Marker is the key of a session's meta that holds the time up to which it has been read.
const Marker = "dreamReadThroughTs"

// maxUnmarked rows with no word of the user's, as routines leave them, are
// cheaper to pass over again than a write that every sync service carries.
const maxUnmarked = 500

func (r *REM) run(ctx context.Context, run *dreams.Run) (fatal error) {
	var (
		picked = r.pick(run)
		tally  = &tally{}
		agents = map[string]*reader{}
		down   = map[string]error{} // by chain of models, so that one that fails is called once
	)
	defer func() { tally.summarise(run, "session") }()
	for i, w := range picked {
		run.Step(i, len(picked), w.agent)
		if agents[w.agent] == nil {
			agents[w.agent] = r.newReader(run, w.agent, tally)
		}
		rd := agents[w.agent]
		chain := fmt.Sprint(rd.Model, rd.Fallback)
		err := rd.session(ctx, w.path, down[chain])
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !run.DryRun {
			r.settle(w, err)
		}
		_, ofModel := errors.AsType[modelError](err)
		if ofModel {
			down[chain] = err
		}
		switch {
		case err == nil, run.Scheduled && errors.Is(err, gate.ErrNoModel):
		case vault.Halts(err):
			return err
		case !run.Scheduled && (ofModel || errors.Is(err, gate.ErrNoModel)):
			fatal = cmp.Or(fatal, err)
		default:
			run.Fail(w.agent, err)
		}
	}
	return fatal
}

// HasNews tells whether a run would have anything to read, for one agent or for all.
func (r *REM) HasNews(agent string) bool {
	return slices.ContainsFunc(r.pick(&dreams.Run{Request: dreams.Request{Agent: agent}}), func(w watched) bool {
		n, err := r.news(session.At(r.Vault, w.path), false)
		return (err != nil || slices.ContainsFunc(n.messages, message.quotable)) && r.settingsOf(w.agent).Enabled
	})
}

// session reads what is new in one session, unless its model is known to be down.
func (rd *reader) session(ctx context.Context, file string, down error) error {
	if !rd.Enabled {
		return nil
	}
	s := session.At(rd.rem.Vault, file)
	news, err := rd.rem.news(s, rd.run.Force)
	if err != nil || news.through == 0 {
		return err
	}
	mark := func(ts, loop int64) error {
		if rd.run.DryRun || ts == 0 || !s.Exists() {
			return nil
		}
		values := map[string]any{Marker: ts}
		if loop != 0 || news.inLoop {
			values[loopKey] = loop
		}
		return s.Set(values)
	}
	if !slices.ContainsFunc(news.messages, message.quotable) {
		if news.rows < maxUnmarked {
			return nil
		}
		return mark(news.through, news.loop)
	}
	if err := cmp.Or(rd.err, down); err != nil {
		return err
	}
	rd.tally.read++
	from := source{Path: file, Session: rd.agent + "/" + s.ID}
	series := review.Series{Name: fmt.Sprintf(rd.rem.words.memoriesOf, rd.agent), Intro: rd.rem.words.intro}
	all := parts(news.messages, rd.room)
	for i, part := range all {
		if err := rd.read(ctx, series, from, part); err != nil {
			return fmt.Errorf("%s: %w", s.ID, err)
		}
		ts, loop := part[len(part)-1].through, int64(0)
		if i == len(all)-1 {
			ts, loop = news.through, news.loop
		}
		if err := mark(ts, loop); err != nil {
			return err
		}
	}
	return nil
}

// news is what a session holds past its marker, after the exchange before that.
type news struct {
	messages []message
	through  int64 // 0 if there is nothing to read
	rows     int
	inLoop   bool  // a review loop was open at the marker
	loop     int64 // see loopKey
}

// news reads backwards, and so no more than is new. A private session has none.
func (r *REM) news(s *session.Session, again bool) (n news, err error) {
	meta, err := s.Meta()
	if err != nil {
		return news{}, err
	}
	marker, private := session.Value[int64](meta, Marker), meta.Compaction().Private
	n.loop = session.Value[int64](meta, loopKey)
	if n.inLoop = n.loop != 0; again {
		marker, n.loop = 0, 0
	}
	sources, edges := map[string]bool{s.Path: true}, loopEdges{}
	err = s.Backward(func(row vault.SessionRow) bool {
		old := marker > 0 && row.TS <= marker
		if private = private || row.Private; private || old && n.through == 0 {
			return false
		}
		n.through, n.rows = max(n.through, row.TS, 1), n.rows+1
		for _, file := range row.Sources {
			sources[file] = true
		}
		if edge := edges.of(row); !old && (edge == "start" || edge == "end") {
			n.messages = append(n.messages, message{loop: edge, through: row.TS})
		} else if m, ok := messageOf(row); ok {
			m.old = old
			n.messages = append(n.messages, m)
		}
		return !old || row.Kind != vault.RowUser
	})
	if err != nil || private || n.through == 0 {
		return news{}, err
	}
	if r.privacy.Any(slices.Collect(maps.Keys(sources))) {
		return news{}, nil
	}
	slices.Reverse(n.messages)
	n.messages, n.loop = outsideLoops(n.messages, n.loop)
	return n, nil
}

// messageOf keeps the user's own words, and the answers that give them their
// sense. What others wrote, and answers in sight of it, the model never sees.
func messageOf(row vault.SessionRow) (m message, ok bool) {
	m = message{at: time.UnixMilli(row.TS), through: row.TS}
	switch {
	case row.Kind == vault.RowAssistant && !row.Untrusted && !row.NoRecall:
		m.text = dreams.Clip(row.Text, maxAnswer)
	case row.Kind == vault.RowUser && typed(row):
		m.text, m.user, m.trusted = ownWords(row.Text), true, !row.Untrusted
		if row.Origin != nil {
			m.note = row.Origin.Path
		}
	}
	return m, strings.TrimSpace(m.text) != ""
}

// typed tells whether the user wrote a message. A door that is not named here is not theirs.
func typed(row vault.SessionRow) bool {
	o := cmp.Or(row.Origin, &vault.Origin{Kind: "human"})
	if o.Kind != "human" || o.Parent != "" || row.FromAgent != "" {
		return false
	}
	// A request in a clipping runs only if it was typed there later.
	return o.Door == inbox.OriginNote || !row.Untrusted && slices.Contains([]string{"", inbox.OriginCLI, inbox.OriginHTTP, inbox.OriginQueue}, o.Door)
}
