package service

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki/migrate"
)

// A Peek lists names for the shell's completion. It reads the files itself, so
// it takes no lock, writes nothing and waits for no owner. What cannot be read
// is left out: a completion has no place for an error.
type Peek struct {
	Agent  string // whose sessions are meant; the coordinator's if empty
	Typed  string // the start of the name
	config *config.Config
	vault  *vault.Vault
}

// A Name comes with a few words about it.
type Name struct{ Name, About string }

// peekedRuns is how many of the latest runs are offered.
const peekedRuns = 50

// OpenPeek reads the settings.
func OpenPeek(home config.Home) (*Peek, error) {
	cfg, err := config.Load(home)
	if err != nil {
		return nil, err
	}
	place := vaultConfig(home, cfg)
	place.Peek = true
	v, err := vault.Open(place)
	return &Peek{config: cfg, vault: v}, err
}

// Agents lists the agents.
func (p *Peek) Agents() (names []Name) {
	for _, agent := range p.vault.Agents() {
		names = append(names, Name{agent, persona.Load(p.vault, agent, nil).Description})
	}
	return names
}

// Sessions lists an agent's sessions, the latest first.
func (p *Peek) Sessions() (names []Name) {
	team, err := agents.New(agents.Options{Vault: p.vault, Config: p.config.Team, Turns: p.config.Turns})
	if err != nil {
		return nil
	}
	all, _ := team.Sessions(cmp.Or(p.Agent, agents.Somora))
	for _, one := range all {
		names = append(names, Name{one.Name, one.Preview})
	}
	return names
}

// Models lists the models.
func (p *Peek) Models() (names []Name) {
	for _, model := range p.config.Team.Models() {
		names = append(names, Name{cmp.Or(model.Alias, model.String()), model.String()})
	}
	return names
}

// Providers lists the providers.
func (p *Peek) Providers() (names []Name) {
	for _, model := range p.config.Team.Models() {
		names = append(names, Name{model.Provider, model.Engine})
	}
	return slices.Compact(names)
}

// Runs lists the latest runs.
func (p *Peek) Runs() (names []Name) {
	runs, _ := p.vault.History(peekedRuns)
	for _, run := range runs {
		names = append(names, Name{run.ID, run.Title})
	}
	return names
}

// Findings lists the open review notes, each before its open findings.
func (p *Peek) Findings() (names []Name) {
	board, err := review.Open(review.Options{Vault: p.vault, Language: p.config.Wiki.Language})
	if err != nil {
		return nil
	}
	for _, n := range board.List(false) {
		names = append(names, Name{n.ID, n.Series.Name})
		for _, it := range n.Items {
			if !it.State.Closed() {
				names = append(names, Name{it.ID, it.Title})
			}
		}
	}
	return names
}

// Tasks lists the tasks.
func (p *Peek) Tasks() (names []Name) {
	dir := path.Join(p.vault.AgentsDir(), "_tasks")
	listing, err := p.vault.Scan(dir)
	if err != nil {
		return nil
	}
	for _, file := range listing.Files {
		if vault.IsMarkdown(file.Path) && !p.vault.Classify(file.Path).Conflict {
			names = append(names, Name{Name: strings.TrimSuffix(strings.TrimPrefix(file.Path, dir+"/"), path.Ext(file.Path))})
		}
	}
	return names
}

// Migrations lists the migrations, the newest first.
func (p *Peek) Migrations() (names []Name) {
	for _, id := range migrate.IDs(p.vault.Home()) {
		names = append(names, Name{Name: id})
	}
	return names
}

// Folders lists the vault's folders beside the one that is being typed.
func (p *Peek) Folders() (names []Name) {
	dir, _ := path.Split(p.Typed)
	entries, _ := os.ReadDir(p.vault.Abs(dir))
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' {
			names = append(names, Name{Name: dir + entry.Name()})
		}
	}
	return names
}
