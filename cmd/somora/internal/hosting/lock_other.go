//go:build !linux

package hosting

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lock takes a name that is the same for all of the user's processes. It gives
// no unlock if that fails; taken says that another somora has the name. On macOS
// and Windows the temporary folder is the user's own, and the system cleans it.
func lock(name, _ string) (unlock func() error, taken bool) {
	file := flock.New(filepath.Join(os.TempDir(), name+".lock"))
	if won, err := file.TryLock(); !won {
		return nil, err == nil
	}
	return func() error {
		_ = os.Remove(file.Path()) // Windows keeps an open file, which does no harm
		return file.Unlock()
	}, false
}
