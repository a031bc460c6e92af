// Package files gives agents the file tools, and decides what any tool may read
// and write.
//
// They read the workspace, the vault and the agent's own oversized results, but
// no secret, and private text only for a local model. They write the workspace
// and, through package vault, agents' persona, settings and memory files. What a
// path is depends only on where it really leads: the home and the vault keep
// their rules even if they overlap the workspace.
package files

import (
	"cmp"
	_ "embed" // for the descriptions
	"fmt"
	"path/filepath"
	"sync"

	"github.com/somora/somora/agents/privacy"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

var (
	//go:embed file_read.md
	readDescription string
	//go:embed file_write.md
	writeDescription string
	//go:embed file_patch.md
	patchDescription string
	//go:embed file_search.md
	searchDescription string
	//go:embed file_list.md
	listDescription string
)

// Options are what Files needs.
type Options struct {
	Vault      *vault.Vault
	Config     tool.Config
	LocalOnly  recall.LocalOnly
	Secrets    tool.Secrets
	HasPrivate func() bool   // whether the vault has private notes
	Review     *review.Board // takes the changes that wait for a tick
}

// Files is safe for concurrent use.
type Files struct {
	opts    Options
	privacy *privacy.Judge
	marks   ledger

	writing sync.Mutex // in the workspace
}

// New registers its kind of finding with the board. It reads nothing.
func New(opts Options) *Files {
	f := &Files{opts: opts, privacy: privacy.New(opts.Vault, opts.LocalOnly), marks: ledger{path: tool.Absolute(opts.Vault.Home(), ledgerFile)}}
	opts.Review.Register(findingKind, review.Kind{Apply: f.applyTick})
	return f
}

// Tools returns the file tools.
func (f *Files) Tools() tool.List {
	return tool.List{
		tool.New("file_read", "file", readDescription, f.read).Reading(),
		tool.New("file_write", "file", writeDescription, f.write).Choose("mode", "overwrite", "append", "create"),
		tool.New("file_patch", "file", patchDescription, f.patch),
		tool.New("file_search", "file", searchDescription, f.search).Reading(),
		tool.New("file_list", "file", listDescription, f.list).Reading(),
	}
}

// Confide makes private every file in a turn's workspace that changes until done
// is called. It is for programs that know private text.
func (f *Files) Confide(turn *tool.Turn) (done func(), err error) { return f.watch(turn, false) }

// Distrust is like Confide for programs that know outside text: the files become untrusted.
func (f *Files) Distrust(turn *tool.Turn) (done func(), err error) { return f.watch(turn, true) }

func (f *Files) watch(turn *tool.Turn, untrusted bool) (done func(), err error) {
	v := f.view(turn)
	if v.workErr != nil {
		return nil, v.workErr
	}
	return f.marks.watch(v.work, untrusted)
}

// Distrusted reports whether abs is a file that holds outside text by the ledger.
func (f *Files) Distrusted(abs string) bool {
	if !f.marks.distrusts() {
		return false
	}
	data, err := place{abs: abs, root: filepath.Dir(abs)}.bytes()
	if err != nil {
		return false
	}
	_, untrusted, _ := f.marks.of(abs, data) // true, if it cannot tell
	return untrusted
}

// Problems says which of the config's folders agents cannot write in, and why.
func (f *Files) Problems() (problems []string) {
	for _, dir := range append([]string{f.opts.Config.Workspace.Default}, f.opts.Config.Workspace.Allow...) {
		v := f.view(&tool.Turn{Workspace: tool.Absolute(f.opts.Vault.Home(), cmp.Or(dir, tool.WorkspaceDir))})
		if p, err := v.place(v.work); err != nil || p.area != inWorkspace {
			problems = append(problems, fmt.Sprintf("the workspace %s lies in the vault, in somora's home or among keys, where agents "+
				"cannot write; name another folder under workspace in config.yaml", v.work))
		}
	}
	return problems
}
