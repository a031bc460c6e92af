package watch

import (
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/somora/somora/vault"
)

// How many of the most recently changed files and folders are checked at every tick.
const (
	hotFiles   = 64
	hotFolders = 64
)

// coarseClock is the step of the coarsest file times in use, those of FAT.
const coarseClock = 2 * time.Second

// A poller gives hints by comparing the likeliest places with what is known.
type poller struct {
	vault *vault.Vault
	known *known
	hints *hints

	recent   []string      // files that changed during this session, newest last
	coarse   []vault.File  // files that could change again and keep their stamp
	linked   vault.PathSet // files whose events go to some other folder
	files    []string      // to check at each tick; nil when it must be chosen again
	folders  []string
	settings map[string]uint64
}

// notice takes in what has changed.
func (p *poller) notice(news *vault.Listing) {
	p.files = nil
	if p.linked == nil {
		p.linked = vault.PathSet{}
		for _, f := range p.known.files {
			p.noticeFile(f)
		}
		return
	}
	for _, f := range news.Files {
		p.noticeFile(f)
	}
	maps.DeleteFunc(p.linked, func(path string, _ bool) bool { return !p.known.files[path].Linked })
	// A file's own time may be old, or come from another machine's clock.
	if len(news.Files) <= hotFiles/4 {
		for _, f := range news.Files {
			p.recent = append(slices.DeleteFunc(p.recent, func(path string) bool { return path == f.Path }), f.Path)
		}
		p.recent = p.recent[max(0, len(p.recent)-hotFiles/2):]
	}
}

func (p *poller) noticeFile(f vault.File) {
	if f.Linked {
		p.linked[f.Path] = true
	}
	if !f.Touched && f.ModTime.Nanosecond() == 0 && time.Since(f.ModTime).Abs() < coarseClock {
		p.coarse = append(p.coarse, f)
	}
}

// needed reports whether there is something that events do not cover.
func (p *poller) needed() bool { return len(p.linked) > 0 || p.known.unsure[p.vault.AgentsDir()] }

// tick checks the places that events cannot reach, and if polling, those where a
// change is likely.
func (p *poller) tick(polling bool) error {
	if err := p.vault.Check(); err != nil {
		return err
	}
	changed := p.changed(slices.Collect(maps.Keys(p.linked)), p.known.files)
	if agents := p.vault.AgentsDir(); p.known.unsure[agents] && p.stamp(agents) != 0 {
		changed = append(changed, agents)
	}
	if polling {
		if p.files == nil {
			p.choose()
		}
		changed = append(changed, p.changed(p.files, p.known.files)...)
		changed = append(changed, p.inFolders(p.changed(p.folders, p.known.folders))...)
		for path, old := range p.settings {
			if p.settings[path] = p.stamp(path); p.settings[path] != old {
				changed = append(changed, path)
			}
		}
		p.coarse = slices.DeleteFunc(p.coarse, func(f vault.File) bool {
			due := time.Since(f.ModTime) > coarseClock
			if due {
				p.hints.touch(f.Path)
			}
			return due
		})
	}
	if len(changed) > 0 {
		p.hints.add(func(b *batch) { maps.Copy(b.scopes, vault.NewPathSet(changed)) })
	}
	return nil
}

// choose picks what to check at each tick.
func (p *poller) choose() {
	files := vault.NewPathSet(append(newest(p.known.files, hotFiles), p.recent...))
	folders := vault.NewPathSet(append(newest(p.known.folders, hotFolders), "", p.vault.AgentsDir()))
	for file := range files {
		folders[vault.Parent(file)] = true
	}
	for _, agent := range p.vault.Agents() {
		dir := path.Join(p.vault.AgentsDir(), agent)
		folders[dir], folders[dir+"/inbox"], files[dir+"/queue.jsonl"] = true, true, true
	}
	p.files, p.folders = slices.AppendSeq([]string{}, maps.Keys(files)), slices.Collect(maps.Keys(folders))
	old := p.settings
	p.settings = map[string]uint64{}
	for _, path := range p.vault.SettingsPaths() {
		p.settings[path] = old[path]
	}
}

// newest returns the paths of the n entries modified last.
func newest(entries map[string]vault.File, n int) []string {
	top := make([]vault.File, 0, n+1)
	for _, f := range entries {
		if len(top) < n || f.ModTime.After(top[n-1].ModTime) {
			i, _ := slices.BinarySearchFunc(top, f, func(a, b vault.File) int { return b.ModTime.Compare(a.ModTime) })
			top = slices.Insert(top, i, f)
			top = top[:min(len(top), n)]
		}
	}
	paths := make([]string, len(top))
	for i, f := range top {
		paths[i] = f.Path
	}
	return paths
}

// changed returns those of the paths that differ from what is known of them.
func (p *poller) changed(paths []string, known map[string]vault.File) []string {
	var changed []string
	for _, path := range paths {
		// Leave out what a scan would not list, or it would be scanned at every tick.
		if old, ok := known[path]; ok && p.stamp(path) != old.Stamp {
			changed = append(changed, path)
		}
	}
	return changed
}

func (p *poller) stamp(path string) uint64 {
	info, err := os.Stat(p.vault.Abs(path))
	if err != nil {
		return 0
	}
	return vault.Describe(path, info).Stamp
}

// inFolders returns the places to look at when folders have changed: all their
// entries but the subfolders that are still there.
func (p *poller) inFolders(folders []string) []string {
	if len(folders) == 0 {
		return nil
	}
	var scopes []string
	read, stays := vault.PathSet{}, vault.PathSet{}
	for _, dir := range folders {
		info, statErr := os.Stat(p.vault.Abs(dir))
		entries, err := os.ReadDir(p.vault.Abs(dir))
		if statErr != nil || err != nil {
			scopes = append(scopes, dir)
			continue
		}
		read[dir], p.known.folders[dir] = true, vault.Describe(dir, info)
		for _, entry := range entries {
			if child := path.Join(dir, entry.Name()); entry.IsDir() && p.known.isFolder(child) {
				stays[child] = true
			} else {
				scopes = append(scopes, child)
			}
		}
	}
	for _, known := range []map[string]vault.File{p.known.files, p.known.folders} {
		for child := range known {
			if child != "" && read[vault.Parent(child)] && !stays[child] {
				scopes = append(scopes, child)
			}
		}
	}
	p.files = nil // a new settings folder may be among them
	return scopes
}
