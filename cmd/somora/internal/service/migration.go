package service

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/migration"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/wiki/migrate"
)

// openMigration comes before the team, which gets its tool. It uses the gate
// and the dreams only once they are open.
func (s *Service) openMigration() error {
	s.Migrator = migrate.New(migrate.Options{
		Vault: s.Vault, Wiki: s.Wiki, Review: s.Review, Judge: s.migrationJudge, Similar: s.similarPages,
		Hold: func(ctx context.Context) (func(), error) { return s.Dreams.HoldOff(ctx, "the wiki is being moved") },
	})
	if s.config().Wiki.Enabled {
		tools := sync.OnceValue(func() []tool.Tool { return []tool.Tool{migration.Tool(s.Migrator)} })
		s.teamOptions.Tools = append(s.teamOptions.Tools, tool.SourceFunc(func(context.Context, *tool.Turn) []tool.Tool { return tools() }))
	}
	if s.serving {
		// Half a migration has broken links, and the user has asked for the whole.
		s.run(func(ctx context.Context) error {
			if err := s.Migrator.Resume(ctx); err != nil && ctx.Err() == nil {
				s.Log.Warn("cannot finish the wiki migration that was cut off", "cause", err)
			}
			return nil
		})
	}
	s.onStatus(func(status *server.Status) {
		if id, _ := s.Migrator.Unfinished(); id != "" && s.Migrator.Progress().ID != id {
			status.AddProblems("Wiki migration", id+" was cut off, so some links are broken; `somora wiki migrate` finishes or undoes it")
		}
	})
	return nil
}

func (s *Service) similarPages(ctx context.Context, path string, publicOnly bool) (paths []string) {
	hits, _ := s.Index.Search(ctx, recall.Query{Like: path, Source: recall.SourceWiki, Limit: 4, PublicOnly: publicOnly}) // they are only hints
	for _, hit := range hits {
		paths = append(paths, hit.Path)
	}
	return paths
}

// A judge is Lucid's model, or else the default one.
type judge struct {
	gate     *gate.Gate
	call     gate.Call
	thinking engine.Thinking
}

func (s *Service) migrationJudge() (migrate.Judge, error) {
	models, j := s.config().Wiki.Lucid.Models, judge{gate: s.Team.Gate()}
	var errCall, errThinking error
	j.call, errCall = models.Call(j.gate.Config())
	j.thinking, errThinking = engine.ParseThinking(models.Thinking)
	j.call.Purpose = "migration"
	return j, errors.Join(errCall, errThinking)
}

func (j judge) Local() bool { return j.call.Model.Local }
func (j judge) Window() int { return dreams.Room(j.call) / 2 }

func (j judge) Price(calls, in, out int) string {
	return j.gate.Estimate(j.call, calls, in, out).String()
}

func (j judge) Decide(ctx context.Context, q migrate.Question, out any) error {
	call := j.call
	call.Private = q.Private
	req := engine.Request{System: q.System, Messages: []engine.Message{{Role: engine.User, Text: q.Prompt}}, Thinking: j.thinking}
	_, err := j.gate.DecideWith(ctx, call, req, q.Schema, out)
	if err != nil && !dreams.Fatal(err) {
		return fmt.Errorf("%w: %w", migrate.ErrUndecided, err)
	}
	return err
}
