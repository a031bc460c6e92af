package attach

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/somora/somora/vault"
)

// unusedFor is as long as undo can bring a deleted agent's sessions back.
const unusedFor = vault.HistoryAge

func (s Store) touch(hash string) error { return os.Chtimes(s.Path(hash), time.Time{}, time.Now()) }

// Prune deletes the files that were last sent over 90 days ago, and that no
// session holds. Those that one holds count as sent now, so that sessions are
// seldom read for it.
func (s Store) Prune(v *vault.Vault) error {
	files, _ := os.ReadDir(filepath.Join(string(s), "attachments")) // it appears with the first file
	old, expired := map[string]bool{}, vault.Expired(v.Home(), time.Now(), unusedFor)
	for _, file := range files {
		if info, err := file.Info(); err == nil && s.Path(file.Name()) != "" && expired(info.ModTime()) {
			old[file.Name()] = true
		}
	}
	if len(old) == 0 {
		return nil
	}
	agents := os.DirFS(v.Abs(v.AgentsDir()))
	live, _ := fs.Glob(agents, "*/sessions/*") // the patterns are valid
	deleted, _ := fs.Glob(agents, ".trash/*/sessions/*")
	var errs []error
	for _, name := range slices.Concat(live, deleted) {
		if path.Ext(name) == ".icloud" {
			return nil // what that session holds is not known
		}
		if path.Ext(name) != ".jsonl" {
			continue
		}
		file, err := agents.Open(name)
		if err != nil {
			return err
		}
		for _, row := range vault.Rows[struct{ Attachments []vault.Attachment }](file) {
			for _, held := range row.Attachments {
				if old[held.Hash] {
					delete(old, held.Hash)
					errs = append(errs, s.touch(held.Hash))
				}
			}
		}
		_ = file.Close() // it was only read
	}
	if err := v.Check(); err != nil {
		return err
	}
	for hash := range old {
		errs = append(errs, os.Remove(s.Path(hash)))
	}
	return errors.Join(errs...)
}
