// Package rem finds what is worth remembering in conversations and notes, and
// proposes it in a review note. A tick writes it to an agent's memory.
//
// The model only proposes. Code sees to it that:
//
//   - a finding quotes the user's own words, and its names, numbers and dates
//     stand in what was read;
//   - a private session is never read, and a private note only by a local model;
//   - what is known, open or dismissed is not proposed again, while a
//     correction always is;
//   - text counts as read only once its findings are on record.
//
// How far a session has been read is kept beside it, so it moves with the vault.
package rem

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/privacy"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// The names of the two phases, and the kind of their findings.
const (
	Phase      = "rem"
	LearnPhase = "learn"
	Kind       = "memory"
)

// Settings are the top-level keys of agent.yaml that dreams act on.
func Settings() []string { return []string{"rem", "dreams"} }

// Options are what REM needs.
type Options struct {
	Config    dreams.REMConfig
	Dreams    *dreams.Dreams
	Vault     *vault.Vault
	Review    *review.Board
	Index     dreams.Searcher
	LocalOnly recall.LocalOnly
	Language  string // of review notes: "de", or else English
}

// REM is safe for concurrent use.
type REM struct {
	Options
	privacy *privacy.Judge
	words   *words

	mu       sync.Mutex
	sessions map[string]*watched // by path
	files    vault.Mirror        // their paths, to find those that are gone
	agents   map[string]settings // until one of an agent's files changes
}

// Open adds the phases and the kind of finding. It reads nothing.
func Open(opts Options) *REM {
	r := &REM{
		Options: opts, privacy: privacy.New(opts.Vault, opts.LocalOnly), words: wordsIn(opts.Language),
		sessions: map[string]*watched{}, agents: map[string]settings{},
	}
	opts.Review.Register(Kind, review.Kind{Apply: r.store, Repeatable: true})
	opts.Dreams.Add(dreams.Phase{Name: Phase, Title: "REM", Due: r.due, Run: r.run})
	opts.Dreams.Add(dreams.Phase{Name: LearnPhase, Title: "Learning", Run: r.learn})
	return r
}

// settings are those of config.yaml, as one agent has changed them.
type settings struct {
	dreams.REMConfig
	unasked bool // its findings need no tick
	err     error
}

func (r *REM) settingsOf(agent string) settings {
	s := settings{REMConfig: r.Config}
	s.unasked = slices.ContainsFunc(s.AutoApply, func(name string) bool { return strings.EqualFold(name, agent) })
	folder := persona.Load(r.Vault, agent, Settings())
	dreaming, idle := true, -1
	s.Fallback = slices.Clone(s.Fallback)
	s.err = cmp.Or(folder.Err(), errors.Join(
		folder.Decode("dreams", &dreaming), folder.Decode("rem", &s.Enabled), folder.Decode("rem.enabled", &s.Enabled),
		folder.Decode("rem.model", &s.Model), folder.Decode("rem.fallback", &s.Fallback), folder.Decode("rem.thinking", &s.Thinking),
		folder.Decode("rem.idleMinutes", &idle), folder.Decode("rem.chunkTokens", &s.ChunkTokens), folder.Decode("rem.chunkTimeoutMs", &s.ChunkTimeoutMs),
	))
	if s.Enabled = s.Enabled && dreaming && folder.Kind != persona.Builder; idle >= 0 {
		s.IdleMinutes = float64(idle)
	}
	return s
}

func (s settings) idle() time.Duration { return dreams.Interval(s.IdleMinutes, time.Minute) }

// room is how many bytes of text go into one question.
func (s settings) room(call gate.Call) int {
	const instructions, least, bytesPerToken = 1500, 800, 4
	return max(least, min(dreams.Room(call)-instructions, cmp.Or(s.ChunkTokens, dreams.DefaultREM().ChunkTokens)*bytesPerToken))
}
