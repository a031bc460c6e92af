package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/somora/somora/vault"
)

func TestPollingTakesOverWhenWatchesRunOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{}, "a.md")
	r.timing.tick = 20 * time.Millisecond
	r.listen = func(v *vault.Vault, h *hints) (source, error) {
		events, err := listen(v, h)
		if n, ok := events.(*inotify); ok {
			n.add = func(abs string) error {
				if filepath.Base(abs) == "one too many" {
					return unix.ENOSPC
				}
				return n.watcher.Add(abs)
			}
		}
		return events, err
	}
	r.start().write("one too many/b.md", "new")
	r.awaitStatus(Polling, "fs.inotify.max_user_")
	r.write("one too many/b.md", "edited")
	r.awaitFiles("a.md", "old", "one too many/b.md", "edited")
}

func TestLinkedNoteIsWatched(t *testing.T) {
	target := filepath.Join(t.TempDir(), "a.md")
	inBothModes(t, func(r *rig) {
		r.must(os.WriteFile(target, []byte("old"), 0o666), os.Symlink(target, r.abs("a.md")))
		r.awaitFiles("a.md", "old")
		r.must(os.WriteFile(target, []byte("edited elsewhere"), 0o666))
		r.awaitFiles("a.md", "edited elsewhere")
	})
}
