package config

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// settlePrivacy reads private folders and tags as people write them, and refuses a pattern,
// which would look safe, and keep nothing back.
func (c *Config) settlePrivacy() (key, remedy string) {
	for i, written := range c.Privacy.LocalOnly.Folders {
		folder := strings.TrimSpace(written)
		if rel, inside := vault.Under(c.Obsidian.Vault, vault.ExpandTilde(folder)); inside && filepath.IsAbs(vault.ExpandTilde(folder)) {
			folder = filepath.ToSlash(rel)
		}
		folder = strings.TrimSuffix(strings.TrimSuffix(folder, "/**"), "/*")
		if strings.Contains(folder, "*") && !c.hasFolder(folder) {
			return "privacy.localOnly.folders", fmt.Sprintf("takes no pattern such as %q; name each folder, and all beneath it is private too", written)
		}
		c.Privacy.LocalOnly.Folders[i] = folder
	}
	var tags []string
	for _, list := range c.Privacy.LocalOnly.Tags { // no tag holds a comma or a space
		tags = append(tags, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	c.Privacy.LocalOnly.Tags = tags
	return "", ""
}

// MissingFolders reports the private folders that the vault lacks, as after a slip or a rename.
func (c *Config) MissingFolders() (problems []string) {
	if _, err := os.Stat(c.Obsidian.Vault); err != nil {
		return nil
	}
	for _, folder := range c.Privacy.LocalOnly.Folders {
		if !c.hasFolder(folder) {
			problems = append(problems, fmt.Sprintf("privacy.localOnly.folders names %q, which is not in the vault and so keeps nothing private; correct config.yaml", folder))
		}
	}
	return problems
}

// hasFolder follows a path step by step, and matches names as privacy does.
func (c *Config) hasFolder(folder string) bool {
	found, wanted := "", ""
	for _, step := range strings.FieldsFunc(strings.TrimPrefix(folder, "./"), func(r rune) bool { return r == '/' || r == '\\' }) {
		wanted = path.Join(wanted, step)
		entries, _ := os.ReadDir(filepath.Join(c.Obsidian.Vault, found)) // then it is not there
		at := slices.IndexFunc(entries, func(entry os.DirEntry) bool {
			return recall.LocalOnly{Folders: []string{wanted}}.Covers(path.Join(found, entry.Name()), nil)
		})
		if at < 0 {
			return false
		}
		found = path.Join(found, entries[at].Name())
	}
	return true
}

// AsksOtherPrivacy tells whether a text that cannot be read as settings has a
// privacy section that differs from c's. It goes by lines, as nothing else can.
func (c *Config) AsksOtherPrivacy(source string) bool {
	asked := privacyLines(source)
	return asked != nil && !slices.Equal(asked, privacyLines(c.Source()))
}

func privacyLines(source string) (lines []string) {
	depth := -1 // of the section's key, while inside it
	for line := range strings.Lines(strings.TrimPrefix(source, bom)) {
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		indent := strings.Index(line, text)
		if indent <= depth && text[0] != '-' {
			depth = -1
		}
		if key, _, _ := strings.Cut(text, ":"); depth < 0 && (resembles(key, "privacy") || strings.Contains(strings.ToLower(key), "localonly")) {
			depth = indent
		}
		if depth >= 0 {
			lines = append(lines, text)
		}
	}
	return lines
}
