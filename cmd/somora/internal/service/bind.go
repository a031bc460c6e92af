package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/hosting"
	"github.com/somora/somora/cmd/somora/internal/statusnote"
	"github.com/somora/somora/vault"
)

// boundFile names the vault that the home's records are about.
const boundFile = "vault.path"

// vaultRecords are true of one vault only: an undo or a recorded answer must
// never land in another vault's note of the same name.
var vaultRecords = []string{
	"vault.jsonl", "history", "writing", "index", hosting.RecordFile, statusnote.RecordFile,
	"work.jsonl", "work.taken.jsonl", "reviews.jsonl", "routines.jsonl",
	"tasks.jsonl", "teammates.jsonl", "messages.jsonl", "team.valid.yaml", "commands",
	"dreams.jsonl", "deep.jsonl", "lucid.jsonl", "lucid-loop.jsonl", "learned.jsonl", "wiki-migration",
}

// bind makes the home's records those of the configured vault, however the
// setting came to change. Another vault's records are set aside under vaults/,
// and come back with it. Each step can be repeated after a crash.
func (s *Service) bind() error {
	root := s.config().Obsidian.Vault
	data, err := os.ReadFile(s.Home.Path(boundFile))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	before := strings.TrimSuffix(string(data), "\n")
	if root = vault.Resolved(root); !exists(root) {
		return nil // a drive that is away, or a slip in the settings
	}
	if before != root {
		if before != "" && !config.SameFolder(before, root) && !s.moved(before, root) {
			if err := moveRecords(string(s.Home), s.shelf(before)); err != nil {
				return err
			}
			s.Log.Warn(fmt.Sprintf("this home now serves %s; the history and index of %s are set aside until you return to it", root, before))
		}
		if err := vault.WriteRecord(s.Home.Path(boundFile), []byte(root+"\n"), 0o600); err != nil {
			return err
		}
	}
	if !exists(s.shelf(root)) {
		return nil
	}
	if err := moveRecords(s.shelf(root), string(s.Home)); err != nil {
		return err
	}
	_ = os.Remove(s.shelf(root)) // stays if the user has put something there
	return nil
}

// moved tells whether root is the vault that was at before: that is gone, and
// this one has somora's agents without this home ever having served it.
func (s *Service) moved(before, root string) bool {
	agents := s.config().Agents.Dir
	return !exists(before) && !exists(s.shelf(root)) && (filepath.IsAbs(agents) || exists(filepath.Join(root, agents)))
}

func (s *Service) shelf(root string) string {
	return s.Home.Path("vaults", strings.Trim(filepath.Base(root), `/\`)+"-"+vault.Digest(root, 8))
}

func moveRecords(from, to string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, name := range vaultRecords {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !os.IsNotExist(err) {
			return fmt.Errorf("change vaults: %w", err)
		}
	}
	return nil
}

// linkAgents points <home>/agents at the agents' folder. It is a convenience,
// so it gives way to a real folder and to systems that allow no links.
func (s *Service) linkAgents() {
	link, target := s.Home.Path("agents"), s.Vault.Abs(s.Vault.AgentsDir())
	if old, err := os.Readlink(link); err == nil && old != target {
		_ = os.Remove(link)
	}
	if link != target {
		_ = os.Symlink(target, link)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
