package vault

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Zone says whose a file is and what it is for.
type Zone int

// The zones.
const (
	UserNote Zone = iota // the user's, of any file type; also their own notes under the agents folder
	Wiki                 // in the wiki
	Memory               // in an agent's memory/
	Session              // an agent's sessions/<id>.jsonl
	Queue                // an agent's queue.jsonl
	Drop                 // directly in an agent's inbox/
	Own                  // anything else that somora keeps under the agents folder
	Hidden               // dot paths, temporaries of editors and sync services, and what an undo set aside
)

func (z Zone) String() string {
	return [...]string{"note", "wiki", "memory", "session", "queue", "drop", "own", "hidden"}[z]
}

// A Place is what a path means.
type Place struct {
	Zone     Zone
	Agent    string // the agent whose folder holds it, if any
	Conflict bool   // a sync service's conflict copy, or inside one
	Excluded bool   // among Obsidian's excluded files; only ever a UserNote
	Template bool   // in a template folder; only ever a UserNote
}

// IsMarkdown reports whether path names a markdown note, in any letter case.
func IsMarkdown(p string) bool { return strings.EqualFold(path.Ext(p), ".md") }

// Classify says what a path means, by the settings and agents that the last
// scan found. It does no I/O.
func (v *Vault) Classify(p string) Place {
	if hidden(p) || temporary(path.Base(p)) || strings.HasPrefix(p, v.wiki+BeforeUndo) {
		return Place{Zone: Hidden}
	}
	r := v.rules.Load()
	place := Place{Conflict: conflictCopy(p)}
	if Within(p, v.wiki) {
		place.Zone = Wiki
	} else if rest, ok := strings.CutPrefix(p, v.agents+"/"); ok {
		place.Zone, place.Agent = r.agentZone(rest)
	}
	if place.Zone == UserNote {
		place.Excluded, place.Template = r.settings.covers(p)
	}
	return place
}

// Agents returns the sorted names of the folders that hold AGENTS.md or
// SOUL.md, as of the last scan that covered them.
func (v *Vault) Agents() []string { return slices.Clone(v.rules.Load().agents) }

// agentZone classifies a path relative to the agents folder.
func (r *rules) agentZone(p string) (zone Zone, agent string) {
	top, rest, _ := strings.Cut(p, "/")
	if _, ok := slices.BinarySearch(r.agents, top); !ok {
		if oneOf(original(top), "Status.md", "Host.md", "Start here.md", "team.yaml", "_review", "_tasks", "_traces", "_skills") {
			return Own, ""
		}
		return UserNote, ""
	}
	dir, name, nested := strings.Cut(rest, "/")
	direct := nested && !strings.Contains(name, "/")
	switch {
	case rest == "queue.jsonl":
		return Queue, top
	case nested && dir == "memory":
		return Memory, top
	case direct && dir == "inbox":
		return Drop, top
	case direct && dir == "sessions" && strings.HasSuffix(name, ".jsonl") && !strings.HasSuffix(name, ".meta.jsonl"):
		return Session, top
	case oneOf(dir, "inbox", "outbox", "routines", "sessions", "memory"),
		oneOf(original(rest), "AGENTS.md", "SOUL.md", "USER.md", "agent.yaml", "queue.jsonl"):
		return Own, top
	}
	return UserNote, top
}

func oneOf(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// conflictMark matches what Syncthing, Obsidian Sync, Dropbox, Nextcloud,
// Seafile, ownCloud and Synology Drive add to a name. iCloud and OneDrive add
// only a number or a device name, which a user may well have meant.
var conflictMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.sync-conflict-\d{8}-\d{6}(-\w+)?` +
		`| ?\([^/]*(conflicted copy|in konflikt stehende kopie|case conflict|sfconflict )[^/]*\)` +
		`|_conflict-\d{8}-\d{6}|_[^/_]+_[a-z]{3}-\d+-\d{6}-\d{4}_(case)?conflict`)
})

func conflictCopy(p string) bool {
	return strings.Contains(strings.ToLower(p), "onfli") && conflictMark().MatchString(p)
}

// original returns the name of the file that p is a conflict copy of, or else p.
func original(p string) string {
	if !conflictCopy(p) {
		return p
	}
	return conflictMark().ReplaceAllString(p, "")
}

// temporary recognises the visible files that exist only during a save or a download.
func temporary(name string) bool {
	return strings.HasPrefix(name, "~syncthing~") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") ||
		strings.HasSuffix(name, "___jb_tmp___") || strings.HasSuffix(name, "___jb_old___") ||
		oneOf(path.Ext(name), ".crswap", ".crdownload")
}
