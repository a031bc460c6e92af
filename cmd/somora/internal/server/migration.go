package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/somora/somora/wiki/migrate"
)

// Refine asks for a migration's verdicts.
type Refine struct {
	ID   string `json:"id"`
	Wait bool   `json:"wait"`
	migrate.JudgeOptions
}

// Names is a list of which JSON may also give the one entry alone. As `true`, it is all.
type Names []string

const allNames = "*"

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Names) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 't':
		*n = Names{allNames}
	case 'f':
	case '"':
		*n = Names{""}
		return json.Unmarshal(data, &(*n)[0])
	default:
		return json.Unmarshal(data, (*[]string)(n))
	}
	return nil
}

// Approve marks groups of a migration.
type Approve struct {
	Groups  Names  `json:"groups,omitempty"`
	Action  Names  `json:"action,omitempty"`
	Twins   Names  `json:"twins,omitempty"`
	Status  string `json:"status,omitempty"` // approved if empty
	Strike  Names  `json:"strike,omitempty"`
	Restore Names  `json:"restore,omitempty"`
}

func (a Approve) choice() (migrate.Choice, error) {
	c := migrate.Choice{Groups: a.Groups, Actions: a.Action, Dismiss: a.Status == migrate.Dismissed, Strike: a.Strike, Restore: a.Restore}
	for _, name := range a.Twins {
		if name == allNames || name == "all" {
			c.Actions = append(c.Actions, migrate.Unite)
		} else {
			c.Groups = append(c.Groups, migrate.Unite+":"+name)
		}
	}
	if !slices.Contains([]string{"", migrate.Approved, migrate.Dismissed}, a.Status) {
		return c, errorf(http.StatusBadRequest, "status must be approved or dismissed")
	}
	return c, nil
}

// Execute asks for a dry run, unless DryRun is false.
type Execute struct {
	DryRun  *bool  `json:"dryRun,omitempty"`
	Confirm string `json:"confirm,omitempty"`
}

// MigrationStatus adds to a migration why judging stopped, if nobody waited for it.
type MigrationStatus struct {
	*migrate.Status
	Failure string `json:"failure,omitempty"`
}

type migrations struct {
	*server
	judging  sync.Mutex
	failures sync.Map // of judging in the background, by id
}

func (s *server) migrationRoutes(m mux) {
	const plans = "/wiki/migration/plans/{id}"
	g := &migrations{server: s}
	m.json("POST /wiki/migration/plan", func(*http.Request) (any, error) { return s.Migrator.Plan() })
	m.json("POST /wiki/migration/refine", withBody(g.refine))
	m.json("GET /wiki/migration/progress", func(*http.Request) (any, error) { return s.Migrator.Progress(), nil })
	m.json("GET "+plans, func(r *http.Request) (any, error) {
		st, err := s.Migrator.Status(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		failure, _ := g.failures.Load(st.ID)
		text, _ := failure.(string)
		return MigrationStatus{st, text}, nil
	})
	m.json("POST "+plans+"/estimate", withBody(func(r *http.Request, o migrate.JudgeOptions) (any, error) {
		return s.Migrator.Estimate(r.PathValue("id"), o)
	}))
	m.json("POST "+plans+"/approve", withBody(func(r *http.Request, body Approve) (any, error) {
		choice, err := body.choice()
		if err != nil {
			return nil, err
		}
		return g.busy(r.Context(), func(ctx context.Context) (any, error) { return s.Migrator.Approve(ctx, r.PathValue("id"), choice) })
	}))
	m.json("POST "+plans+"/execute", withBody(func(r *http.Request, body Execute) (any, error) {
		return g.busy(r.Context(), func(ctx context.Context) (any, error) {
			if body.DryRun == nil || *body.DryRun {
				return s.Migrator.DryRun(ctx, r.PathValue("id"))
			}
			return s.Migrator.Run(ctx, r.PathValue("id"), body.Confirm)
		})
	}))
	m.json("POST "+plans+"/undo", func(r *http.Request) (any, error) {
		return g.busy(r.Context(), func(ctx context.Context) (any, error) { return s.Migrator.Undo(ctx, r.PathValue("id")) })
	})
	m.json("POST "+plans+"/relink", func(r *http.Request) (any, error) {
		return g.busy(r.Context(), func(ctx context.Context) (any, error) { return s.Migrator.Relink(ctx, r.PathValue("id")) })
	})
}

func (g *migrations) busy(ctx context.Context, do func(context.Context) (any, error)) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.Life, cancel)()
	return busy(g.server, func() (any, error) { return do(ctx) })
}

func (g *migrations) refine(r *http.Request, body Refine) (any, error) {
	st, err := g.Migrator.Status(body.ID)
	if err == nil && !body.Rules && !body.Wait {
		_, err = g.Migrator.Estimate(st.ID, body.JudgeOptions) // it fails as judging would
	}
	if err != nil {
		return nil, err
	}
	if !g.judging.TryLock() {
		return nil, migrate.ErrBusy
	}
	g.failures.Delete(st.ID)
	judge := func(ctx context.Context) (any, error) {
		if !body.Rules { // recall offers each page its likely targets
			if err := g.Owner.Searchable(ctx, false); err != nil {
				return nil, err
			}
		}
		return g.Migrator.Refine(ctx, st.ID, body.JudgeOptions)
	}
	if body.Wait || body.Rules {
		defer g.judging.Unlock()
		return g.busy(r.Context(), judge)
	}
	go func() {
		defer g.judging.Unlock()
		if _, err := g.busy(g.Life, judge); err != nil && !errors.Is(err, context.Canceled) {
			g.failures.Store(st.ID, err.Error())
		}
	}()
	return accepted{map[string]any{"id": st.ID, "started": true}}, nil
}
