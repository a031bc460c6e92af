package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/watch"
)

// ReloadPath is the route that reads the settings again.
const ReloadPath = "/config/reload"

func (s *server) ownerRoutes(m mux) {
	m.json("GET /healthz", func(*http.Request) (any, error) { return map[string]bool{"ok": true}, nil })
	m.json("GET /version", func(*http.Request) (any, error) { return map[string]string{"version": s.Version}, nil })
	m.json("GET /health", s.health)
	m.json("GET /status", func(r *http.Request) (any, error) { return s.Owner.Status(r.Context()) })
	m.json("POST /index", withBody(s.index))
	m.json("POST /init", withBody(s.init))
	m.json("POST "+ReloadPath, s.reloaded)
	m.json("POST /release", func(*http.Request) (any, error) { return Released{s.Owner.Release()}, nil })
}

// Health is what can be said at once, at any time.
type Health struct {
	OK      bool          `json:"ok"`
	Version string        `json:"version"`
	Vault   string        `json:"vault"`
	Serving bool          `json:"serving"` // the owner is `serve`, not a command
	Index   recall.Status `json:"index"`
}

// Status is all that `somora status` shows.
type Status struct {
	Version string `json:"version"`
	Home    string `json:"home"`
	Vault   string `json:"vault"`
	// Serving says that `serve` runs, at URL; otherwise a command owns the home.
	Serving bool   `json:"serving"`
	URL     string `json:"url,omitempty"`
	// Idle says why no work is done: a pause, or another machine that acts.
	Idle string `json:"idle,omitempty"`
	// Away says that the vault cannot be reached, so its agents are not known.
	Away bool `json:"away,omitempty"`
	// Model answers for agents that name none; empty if they only quote recall.
	Model string `json:"model,omitempty"`

	Index          recall.Status    `json:"index"`
	Watch          watch.Status     `json:"watch"`
	Inbox          inbox.Status     `json:"inbox"`
	Agents         []string         `json:"agents"`
	AgentProblems  []agents.Problem `json:"agentProblems,omitempty"`
	ConfigProblems []string         `json:"configProblems,omitempty"`

	Rows     []StatusRow     `json:"rows,omitempty"`
	Sections []StatusSection `json:"sections,omitempty"`

	// Phrases translates English phrases, formats and time layouts. It may be nil.
	Phrases map[string]string `json:"-"`
}

// Say returns a phrase in the language of the status.
func (s *Status) Say(english string) string { return cmp.Or(s.Phrases[english], english) }

// When words a time.
func (s *Status) When(t time.Time) string { return t.Local().Format(s.Say("2 Jan 15:04")) }

// A StatusRow is one line of the summary, with a name of up to eight letters.
type StatusRow struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A StatusSection is a list under the summary.
type StatusSection struct {
	Title   string   `json:"title"`
	Lines   []string `json:"lines"`
	Problem bool     `json:"problem,omitempty"` // each line is a fault, with its remedy
}

// AddRow adds a line to the summary.
func (s *Status) AddRow(name, text string) { s.Rows = append(s.Rows, StatusRow{name, text}) }

// AddSection adds a list, unless it is empty.
func (s *Status) AddSection(title string, lines ...string) { s.add(StatusSection{title, lines, false}) }

// AddProblems adds a list of faults with their remedies, unless it is empty.
func (s *Status) AddProblems(title string, lines ...string) { s.add(StatusSection{title, lines, true}) }

func (s *Status) add(section StatusSection) {
	if len(section.Lines) > 0 {
		s.Sections = append(s.Sections, section)
	}
}

type (
	// Index asks for a complete index.
	Index struct {
		Rebuild bool `json:"rebuild"`
	}
	// Init asks for what is missing of the starter team.
	Init struct {
		Language string `json:"language,omitempty"`
	}
	// Created lists the files that Init wrote.
	Created struct {
		Created []string `json:"created"`
	}
	// Reloaded says that the settings are valid.
	Reloaded struct {
		OK bool `json:"ok"`
		// Waiting lists the keys that take effect when the running work ends.
		Waiting  []string `json:"waiting,omitempty"`
		Problems []string `json:"problems,omitempty"`
	}
	// Released says whether the owner is stopping.
	Released struct {
		Released bool `json:"released"`
	}
)

func (s *server) health(*http.Request) (any, error) {
	return Health{OK: true, Version: s.Version, Vault: s.Vault.Root(), Serving: s.Serving, Index: s.Owner.IndexStatus()}, nil
}

func (s *server) index(r *http.Request, body Index) (any, error) {
	if err := s.Owner.CatchUp(r.Context(), body.Rebuild); err != nil {
		return nil, err
	}
	return s.Owner.IndexStatus(), nil
}

func (s *server) init(_ *http.Request, body Init) (any, error) {
	created, err := s.Owner.SetUp(body.Language)
	return Created{orEmpty(created)}, err
}

// reloaded only reports: the owner reads the settings before it passes a
// request on, because new ones can replace this very handler.
func (s *server) reloaded(*http.Request) (any, error) {
	result, err := s.Owner.Reloaded()
	if err != nil {
		return nil, errorf(http.StatusBadRequest, "%v", err)
	}
	return result, nil
}
