package config

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

// ObsidianVaults returns the vaults that the app has opened on this machine.
func ObsidianVaults() (vaults []string) {
	settings, _ := os.UserConfigDir() // without either, nothing is found there
	user, _ := os.UserHomeDir()
	flatpak, snap := filepath.Join(user, ".var/app/md.obsidian.Obsidian/config"), filepath.Join(user, "snap/obsidian/current/.config")
	for _, dir := range []string{settings, flatpak, snap} {
		list, _ := os.ReadFile(filepath.Join(dir, "obsidian", "obsidian.json"))
		for _, entry := range gjson.GetBytes(list, "vaults").ForEach {
			if path := entry.Get("path").Str; filepath.IsAbs(path) {
				if found, err := findVault(path); err == nil {
					vaults = append(vaults, found)
				}
			}
		}
	}
	slices.Sort(vaults)
	return slices.Compact(vaults)
}
