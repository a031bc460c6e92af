// Package server is somora's one HTTP handler. The commands, MCP and other
// programs all go through it, so each piece of logic exists once.
//
// Every route wants the bearer key, a loopback Host and no foreign Origin; see
// [Guard]. A failure is {"error": "cause and remedy"}. A 503 promises that the
// request is safe to send again.
//
// Each feature keeps its routes and their types in a file of its own, and has
// one line in [New].
package server

import (
	"context"
	"net/http"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/mail"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/role"
	"github.com/somora/somora/agents/skill"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool/files"
	"github.com/somora/somora/agents/tool/mcp"
	"github.com/somora/somora/agents/tool/shell"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/lucid"
	"github.com/somora/somora/dreams/rem"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki"
	"github.com/somora/somora/wiki/migrate"
)

// Parts are the open packages that routes call.
type Parts struct {
	Vault  *vault.Vault
	Index  *recall.Index
	Wiki   *wiki.Wiki
	Team   *agents.Team
	Crew   *team.Crew
	Inbox  *inbox.Inbox
	Review *review.Board
	Dreams *dreams.Dreams
	REM    *rem.REM
	Loop   *lucid.Loop // nil while the wiki is off

	Changes  *Changes
	Tasks    *task.List
	Mates    *mate.Mates
	Mail     *mail.Post
	Roles    *role.Roles
	Builders *builder.Shop

	Files     *files.Files
	Shell     *shell.Shell
	MCPClient *mcp.Client
	Skills    *skill.Library
	Migrator  *migrate.Migrator
}

// Owner is the process behind the handler.
type Owner interface {
	// Searchable waits until the index has caught up with the disk as it was
	// at the start. With vectors, a command's owner also readies the model.
	Searchable(ctx context.Context, vectors bool) error
	// CatchUp reads the vault again and waits for keywords and vectors.
	CatchUp(ctx context.Context, rebuild bool) error
	IndexStatus() recall.Status
	Status(context.Context) (Status, error)
	SetUp(language string) (created []string, err error)
	// Resolve finds an agent by its name in any case.
	Resolve(name string) (agent string, ok bool)
	// Busy marks work that cannot be sent again, such as a turn, until done is
	// called: a command keeps the home for it, and new settings wait for it.
	// It fails with ErrStopping, ErrPaused or [vault.ErrReadOnly].
	Busy() (done func(), err error)
	// Ask runs a turn, as busy work.
	Ask(context.Context, inbox.Job) (string, error)
	// StartDream runs a phase beyond the request, as busy work.
	StartDream(phase string, req dreams.Request) error
	// Reloaded says what became of the last change to the settings.
	Reloaded() (Reloaded, error)
	// Release begins to stop, and reports false if the owner is too busy to.
	Release() bool
	// TakeOver makes this machine the one that acts.
	TakeOver(confirmed bool) (TakenOver, error)
	// Examine checks all that somora depends on.
	Examine(context.Context) (Checks, error)
}

// Options are what the handler serves.
type Options struct {
	Parts
	Version string
	Serving bool
	Owner   Owner
	Life    context.Context // ends when the parts begin to close
	MCP     http.Handler

	WikiEnabled bool
}

type server struct{ Options }

// New returns the handler, which belongs behind [Guard].
func New(opts Options) http.Handler {
	s, m := &server{opts}, newMux(opts.Life)
	s.ownerRoutes(m)
	s.hostRoutes(m)
	s.memoryRoutes(m)
	s.historyRoutes(m)
	s.reviewRoutes(m)
	s.migrationRoutes(m)
	s.dreamRoutes(m)
	m.json("GET /dream/loop-state", s.loopState)
	s.toolRoutes(m)
	s.abilityRoutes(m)
	s.fileRoutes(m)
	s.sendRoutes(m)
	s.teamRoutes(m)
	s.wikiRoutes(m)
	m.json("GET /spend", s.spend)
	m.stream("GET /changes/stream", s.Changes.serve)
	s.taskRoutes(m)
	m.raw("/mcp", MaxBody, opts.MCP.ServeHTTP)
	return m
}
