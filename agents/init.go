package agents

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

const startHere = "Start here.md"

// A setupRow of <home>/setup.jsonl says that an agents folder has had its
// starter team.
type setupRow struct {
	TS     int64  `json:"ts"`
	Agents string `json:"agents"`
}

// Init is for every start. It gives each agent its folders and, on the first
// run only, writes the starter team and "Start here", so that an agent which
// the user deleted stays deleted. It never overwrites, and returns the files
// that it created.
func Init(v *vault.Vault, language string) (created []string, err error) {
	return setUp(v, language, false)
}

// InitFor is Init for a command that is about to ask an agent. It does nothing
// unless that is one of the starter team, and missing.
func InitFor(v *vault.Vault, language, agent string) (created []string, err error) {
	if agent = strings.ToLower(agent); agent == Somora {
		agent = coordinator
	}
	if _, unknown := fs.Stat(templates.Team(), path.Join(agent, "AGENTS.md")); unknown != nil {
		return nil, nil //nolint:nilerr // it is not a starter
	}
	if _, err := v.Scan(v.AgentsDir()); err != nil {
		return nil, err
	}
	if _, found := persona.Find(v, agent); found {
		return nil, nil
	}
	return Init(v, language)
}

// Restore is Init for a user who asked: it also brings back what is missing of
// the starter team.
func Restore(v *vault.Vault, language string) (created []string, err error) {
	return setUp(v, language, true)
}

func setUp(v *vault.Vault, language string, restore bool) (created []string, err error) {
	if err := v.Check(); err != nil {
		return nil, err
	}
	record, dir := filepath.Join(v.Home(), "setup.jsonl"), v.Abs(v.AgentsDir())
	rows, err := vault.ReadRows[setupRow](record)
	if err != nil {
		return nil, err
	}
	recorded := slices.ContainsFunc(rows, func(row setupRow) bool { return row.Agents == dir })
	// The greeting is written last, so it also tells a second machine, with a
	// new home, that the vault has been set up.
	_, greeting := os.Stat(filepath.Join(dir, startHere))
	if restore || !recorded && greeting != nil {
		if created, err = writeStarters(v, language); err != nil {
			return created, err
		}
	}
	if _, err := v.Scan(v.AgentsDir()); err != nil {
		return created, err
	}
	for _, agent := range v.Agents() {
		if err := persona.MakeFolders(v, agent); err != nil {
			return created, err
		}
	}
	if recorded {
		return created, nil
	}
	return created, vault.AppendRecord(record, setupRow{TS: time.Now().UnixMilli(), Agents: dir})
}

func writeStarters(v *vault.Vault, language string) (created []string, err error) {
	run := vault.NewRun("Set up the starter team")
	create := func(name string, data []byte) error {
		name = path.Join(v.AgentsDir(), name)
		err := v.Create(run, name, data)
		if err == nil {
			created = append(created, name)
		}
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	}
	if _, err := v.Scan(v.AgentsDir()); err != nil {
		return nil, err
	}
	_, led := persona.Find(v, coordinator)
	team := templates.Team()
	err = fs.WalkDir(team, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			// An agent of this name is the user's: even a file added to it
			// would change its character.
			if _, exists := persona.Find(v, name); exists {
				return fs.SkipDir
			}
			return nil
		}
		data, err := fs.ReadFile(team, name)
		if err != nil {
			return err
		}
		return create(name, data)
	})
	routines := templates.Routines(language)
	names, _ := fs.Glob(routines, "*.md") // the pattern is valid
	for _, name := range names {
		if data, _ := fs.ReadFile(routines, name); err == nil && !led { // it was just listed
			err = create(path.Join(coordinator, "routines", name), data)
		}
	}
	if err == nil {
		err = create(startHere, templates.StartHere(language))
	}
	return created, err
}
