package files

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault"
)

type area int

const (
	inWorkspace area = iota
	inVault
	inOutput // the agent's oversized results
)

// A place is a path that a turn may read.
type place struct {
	area area
	abs  string // as it is on disk
	root string // the folder that confines it
	rel  string // its vault path, in the vault
}

// A view is the disk as one call may see it. Its paths are as they are on disk.
type view struct {
	*Files
	turn                     *tool.Turn
	work, vault, agents      string
	home, scratch, out, user string
	keys                     []string
	workErr                  error // why the turn has no workspace
}

func (f *Files) view(turn *tool.Turn) *view {
	store := f.opts.Vault
	v := &view{Files: f, turn: turn, vault: onDisk(store.Root()), agents: onDisk(store.Abs(store.AgentsDir())), home: onDisk(store.Home())}
	v.scratch, v.out = filepath.Join(v.home, tool.WorkspaceDir), filepath.Join(v.home, tool.OutputDir, turn.Agent)
	// Either may be a link to a place that is open otherwise.
	v.keys = []string{onDisk(filepath.Join(v.home, "config.yaml")), onDisk(filepath.Join(v.home, "server.key"))}
	if user, err := os.UserHomeDir(); err == nil {
		v.user = onDisk(user)
	}
	if v.work, v.workErr = f.opts.Config.Folder(v.home, cmp.Or(turn.Project, turn.Workspace)); v.workErr == nil {
		v.work = onDisk(v.work)
	}
	return v
}

// onDisk returns a path without links and, on a disk that ignores letter case,
// spelled as it is stored, so that equal places have equal paths.
func onDisk(abs string) string { return stored(tool.Resolve("", abs)) }

func stored(abs string) string {
	parent, name := filepath.Dir(abs), filepath.Base(abs)
	if parent == abs {
		return abs
	}
	parent = stored(parent)
	abs = filepath.Join(parent, name)
	info, err := os.Lstat(abs)
	if err != nil {
		return abs
	}
	// A Linux disk that ignores case finds the name in both cases; the others need no look.
	if runtime.GOOS == "linux" && (strings.ToLower(name) == strings.ToUpper(name) ||
		!exists(filepath.Join(parent, strings.ToLower(name))) || !exists(filepath.Join(parent, strings.ToUpper(name)))) {
		return abs
	}
	entries, _ := os.ReadDir(parent)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name }) {
		return abs
	}
	for _, entry := range entries {
		if other, err := entry.Info(); err == nil && os.SameFile(info, other) {
			return filepath.Join(parent, entry.Name())
		}
	}
	return abs
}

func exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}

// locate finds what a model means by a path. A relative one is in the workspace,
// unless only the vault has it.
func (v *view) locate(name string) (place, error) {
	if strings.ContainsRune(name, 0) {
		return place{}, errors.New("a path cannot hold a NUL character")
	}
	abs := tool.Absolute(v.work, name)
	if relative := abs == filepath.Join(v.work, name) && !filepath.IsAbs(name); relative && (v.workErr != nil || !exists(abs)) {
		if rel, ok := v.meansVault(path.Clean(filepath.ToSlash(name))); ok {
			abs = v.opts.Vault.Abs(rel)
		} else if v.workErr != nil {
			return place{}, v.workErr
		}
	}
	abs = onDisk(abs)
	for at := abs; at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Lstat(at); err == nil && info.Mode()&os.ModeSymlink != 0 {
			return place{}, errors.New("a link in the path leads nowhere")
		} else if err == nil {
			break
		}
	}
	return v.place(abs)
}

func (v *view) meansVault(name string) (rel string, ok bool) {
	store := v.opts.Vault
	if v.turn.Project != "" || name == "." || !filepath.IsLocal(name) {
		return "", false
	}
	ofAgent := slices.ContainsFunc(store.Agents(), func(agent string) bool { return vault.Within(name, store.AgentsDir()+"/"+agent) })
	if name != "vault" && (ofAgent || store.Exists(name)) {
		return name, true
	}
	return strings.TrimPrefix(name[min(len(name), len("vault")):], "/"), vault.Within(name, "vault")
}

// place judges a path as it is on disk. It does no I/O.
func (v *view) place(abs string) (place, error) {
	store := v.opts.Vault
	p := place{area: inVault, abs: abs}
	// Of the home and the vault, the inner one counts.
	inHome := vault.Holds(v.home, abs) && (!vault.Holds(v.vault, abs) || !vault.Holds(v.home, v.vault))
	switch {
	case slices.Contains(v.keys, abs):
		return p, errors.New("somora's settings and key are closed to tools; to change config.yaml, tell the user what to write there")
	case v.secret(abs):
		return p, errors.New("this may hold secrets, so tools leave it alone")
	case vault.Holds(v.agents, abs):
		rel, _ := vault.Under(v.agents, abs)
		p.root, p.rel = v.agents, path.Join(store.AgentsDir(), rel)
	case vault.Holds(v.out, abs):
		return place{area: inOutput, abs: abs, root: v.out}, nil
	case inHome && !vault.Holds(v.scratch, abs):
		return p, errors.New("somora's own records are closed to tools")
	case !inHome && vault.Holds(v.vault, abs):
		p.root = v.vault
		p.rel, _ = vault.Under(v.vault, abs)
	case vault.Holds(v.work, abs):
		return place{area: inWorkspace, abs: abs, root: v.work}, nil
	default:
		return p, cmp.Or(v.workErr, fmt.Errorf("the path, or a link in it, leads out of the vault and the workspace (%s); work in there, or tell the user, who can choose another folder", v.work))
	}
	if class := store.Classify(p.rel); class.Zone == vault.Hidden || class.Excluded {
		return p, errors.New("this part of the vault is hidden or excluded, so tools leave it alone")
	}
	return p, nil
}

// shown returns the name by which the model finds a place again.
func (v *view) shown(p place) string {
	switch {
	case p.area == inWorkspace:
		rel, _ := vault.Under(p.root, p.abs)
		return cmp.Or(rel, ".")
	case p.area == inVault && v.turn.Project == "":
		return path.Join("vault", p.rel)
	}
	return p.abs
}

// secret knows the places where people and systems keep keys.
func (v *view) secret(abs string) bool {
	lower := strings.ToLower(filepath.ToSlash(abs))
	if system(lower, "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/sudoers", "/etc/sudoers.d", "/etc/ssh", "/boot", "/sys", "/proc") {
		return true
	}
	for part := range strings.SplitSeq(lower, "/") {
		switch part {
		case ".ssh", ".gnupg", ".aws", ".kube", ".azure", ".docker", ".password-store", ".secrets", ".netrc", ".npmrc", ".pypirc", ".pgpass",
			".git-credentials", ".env", ".envrc", "credentials.json", ".credentials.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519":
			return true
		}
	}
	name, ext := path.Base(lower), path.Ext(lower)
	if slices.Contains([]string{".pem", ".key", ".p12", ".pfx", ".kdbx", ".env"}, ext) || strings.HasPrefix(name, ".somora-") ||
		strings.HasPrefix(name, ".env.") && !slices.Contains([]string{".example", ".sample", ".template"}, ext) {
		return true
	}
	// Programs keep logins, and what they run at start, in the user's hidden folders.
	rel, ok := vault.Under(v.user, abs)
	top, _, _ := strings.Cut(rel, "/")
	if !ok || !strings.HasPrefix(top, ".") && top != "Library" && top != "AppData" {
		return false
	}
	return !slices.ContainsFunc([]string{v.work, v.vault, v.agents, v.home}, func(root string) bool {
		return vault.Holds(filepath.Join(v.user, top), root) && vault.Holds(root, abs)
	})
}

// system reports whether a path is in one of the system's folders, which macOS
// keeps under /private.
func system(abs string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return vault.Within(strings.TrimPrefix(abs, "/private"), dir) })
}
