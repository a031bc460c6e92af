// Package vault is the files: it lists and classifies what an Obsidian vault
// holds, and makes every write to the vault and to the home's records.
//
// Paths are slash-separated, relative to the vault and spelled as on disk; one
// that would leave the vault is refused. An agents folder outside the vault
// appears inside it, under [Vault.AgentsDir].
//
// Other programs write the same files at any moment, so the package promises:
//
//   - A listing never reports as gone what it merely could not see.
//   - A write never loses what another program saved, even at the same instant,
//     and a crash never leaves a torn note.
//   - What a run replaces is in the history first, so [Vault.Undo] can take it back.
//   - While the vault's drive is away nothing is listed and nothing is created.
//   - After [Vault.SetReadOnly], no write to the vault begins.
//
// A Vault is safe for concurrent use.
package vault

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// Config says where things are.
type Config struct {
	Root      string // the vault
	Home      string // somora's own folder
	AgentsDir string // relative to the vault, or absolute; "agents" if empty
	WikiDir   string // relative to the vault; "somora" if empty
	// Peek opens it only to read, beside the home's owner: Open writes nothing.
	Peek bool
}

// A Vault is an open vault together with its home.
type Vault struct {
	root, home    string
	agents, wiki  string // vault paths
	outsideAgents string // where the agents folder is, if not visibly in the vault

	rules    atomic.Pointer[rules]
	readOnly atomic.Pointer[error]
	edition  atomic.Uint64 // of the history
	runs     catalogue
	noted    time.Time // the last day of use; guarded by the lock of its record
	locks    pathLocks
	swap     func(temp, target, aside string) (displaced string, err error)

	followers sync.WaitGroup // of displaced files
	closed    chan struct{}

	mu     sync.Mutex
	rootID fileID            // the folder that was last known to be the vault
	linked map[string]string // followed folder links: vault path to target
	onUndo []func()
}

// Open opens a vault and finishes any write that a crash cut off. A vault that
// this home has seen before opens even while its drive is away; see [Vault.Check].
func Open(cfg Config) (*Vault, error) {
	if cfg.Root == "" || cfg.Home == "" {
		return nil, errors.New("no vault or no home folder is set; name the vault with --vault")
	}
	v := &Vault{swap: swap, closed: make(chan struct{}), linked: map[string]string{}}
	var err error
	if v.root, err = filepath.Abs(cfg.Root); err != nil {
		return nil, err
	}
	if v.home, err = filepath.Abs(cfg.Home); err != nil {
		return nil, err
	}
	if err := v.placeFolders(cfg); err != nil {
		return nil, err
	}
	v.rootID = v.recordedRoot()
	v.rules.Store(&rules{})
	if cfg.Peek {
		v.SetReadOnly(ErrReadOnly)
		v.rootID, err = folderID(v.root) // so that Check has nothing to record
		v.refreshRules()
		return v, err
	}
	if err := v.Check(); err != nil {
		if v.rootID == (fileID{}) {
			return nil, fmt.Errorf("vault %s is not a folder that can be read; check the path, or create the folder", v.root)
		}
		return v, nil
	}
	v.refreshRules()
	v.Recover()
	return v, nil
}

func (v *Vault) placeFolders(cfg Config) error {
	inVault := func(dir string) (abs, rel string, ok bool) {
		if abs = filepath.Clean(dir); !filepath.IsAbs(abs) {
			abs = filepath.Join(v.root, dir)
		}
		if rel, ok = Under(v.root, abs); !ok {
			rel, ok = Under(Resolved(v.root), Resolved(abs))
		}
		return abs, v.spelled(rel), ok && rel != "" && !hidden(rel)
	}
	if Resolved(v.home) == Resolved(v.root) {
		return fmt.Errorf("the home %s holds keys and cannot be the vault itself; set SOMORA_HOME to another folder", v.home)
	}
	var ok bool
	if _, v.wiki, ok = inVault(cmp.Or(cfg.WikiDir, "somora")); !ok {
		return fmt.Errorf("wiki folder %q must be a visible folder inside the vault; change wiki.vaultSubfolder", cfg.WikiDir)
	}
	abs, rel, ok := inVault(cmp.Or(cfg.AgentsDir, "agents"))
	if Holds(Resolved(abs), Resolved(v.root)) || ok && (Within(rel, v.wiki) || Within(v.wiki, rel)) {
		return fmt.Errorf("agents folder %s must not hold the vault or overlap the wiki; change agents.dir", abs)
	}
	if v.agents = rel; ok {
		return nil
	}
	// The stand-in name must not hide a folder of the user's.
	v.outsideAgents, v.agents = abs, "agents"
	for {
		own := filepath.Join(v.root, v.agents)
		if _, err := os.Lstat(own); (err != nil || Resolved(own) == Resolved(abs)) && !Within(v.wiki, v.agents) {
			return nil
		}
		v.agents = "_" + v.agents
	}
}

// Root returns the vault's absolute path.
func (v *Vault) Root() string { return v.root }

// Home returns the home's absolute path.
func (v *Vault) Home() string { return v.home }

// AgentsDir returns the vault path of the agents folder.
func (v *Vault) AgentsDir() string { return v.agents }

// WikiDir returns the vault path of the wiki.
func (v *Vault) WikiDir() string { return v.wiki }

// Read returns a file's bytes.
func (v *Vault) Read(path string) ([]byte, error) {
	f, err := v.Open(path)
	if err != nil {
		return nil, err
	}
	defer discard(f)
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = data.ReadFrom(f)
	return data.Bytes(), v.explain(err)
}

// Open opens a file for reading.
func (v *Vault) Open(path string) (*os.File, error) {
	abs, err := v.locate(path)
	if err != nil {
		return nil, err
	}
	f, err := openShared(abs)
	return f, v.explainRead(path, err)
}
