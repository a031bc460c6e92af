package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/watch"
)

// Examine implements [server.Owner]. It runs in the owner, because that is
// whose keys and PATH count.
func (s *Service) Examine(ctx context.Context) (server.Checks, error) {
	var c, providers server.Checks
	var slow sync.WaitGroup
	slow.Go(func() { s.examineProviders(ctx, &providers) })
	slow.Go(func() {
		if s.Searchable(ctx, false) != nil { // until then any note may be private, and servers are held
			return
		}
		s.MCPClient.Check(ctx) // each within its own time limit; the status then tells
	})
	err := s.Searchable(ctx, true)
	slow.Wait()
	if err != nil {
		return c, err
	}
	status, err := s.Status(ctx)
	if err != nil {
		return c, err
	}
	for _, problem := range status.ConfigProblems {
		c.Add("Settings", server.CheckProblem, problem)
	}
	if listing, err := s.Vault.Scan(); err != nil {
		c.Add("Vault", server.CheckProblem, err.Error())
	} else {
		s.examineVault(&c, listing, status)
		examineWatcher(&c, status.Watch, len(listing.Folders))
		s.examineSync(&c)
		examineAgents(&c, status)
	}
	s.examineModel(&c, status.Index)
	c.Checks = append(c.Checks, providers.Checks...)
	for _, section := range status.Sections {
		for _, line := range section.Lines {
			if section.Problem {
				c.Add(section.Title, server.CheckProblem, line)
			} else if section.Title == "MCP servers" || section.Title == "Routines" {
				c.Add(section.Title, server.CheckOK, line)
			}
		}
	}
	return c, nil
}

func (s *Service) examineVault(c *server.Checks, listing *vault.Listing, status server.Status) {
	c.Add("Vault", server.CheckOK, fmt.Sprintf("%s, with %d files", s.Vault.Root(), len(listing.Files)))
	if s.Vault.Writable() == nil {
		if probe, err := os.CreateTemp(s.Vault.Root(), ".somora-*.tmp"); err != nil {
			c.Add("Vault", server.CheckProblem, fmt.Sprintf("somora cannot write answers (%v); give this user the right to write there", err))
		} else if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
			c.Add("Vault", server.CheckProblem, err.Error())
		}
	}
	if n := len(listing.Unsure); n > 0 {
		c.Add("Vault", server.CheckProblem, fmt.Sprintf("%d files or folders cannot be read, such as %s; check their rights, or have the cloud keep them on this machine", n, listing.Unsure[0]))
	}
	conflicts := slices.DeleteFunc(slices.Clone(listing.Files), func(f vault.File) bool { return !s.Vault.Classify(f.Path).Conflict })
	if len(conflicts) > 0 {
		c.Add("Vault", server.CheckNote, fmt.Sprintf("conflict copies (%d), such as %s, are left alone; merge and delete them", len(conflicts), conflicts[0].Path))
	}
	if n := len(status.Index.Skipped); n > 0 {
		c.Add("Vault", server.CheckNote, fmt.Sprintf("some files (%d) are not indexed; `somora status` says why", n))
	}
	if s.role.idle != nil {
		c.Add("Host", server.CheckNote, s.role.idle.Error())
	} else {
		c.Add("Host", server.CheckOK, "this machine acts")
	}
}

func examineWatcher(c *server.Checks, status watch.Status, folders int) {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // Linux alone has it
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case limit > 0 && folders > limit/2: // Obsidian and a sync service need as many
		c.Add("Watcher", server.CheckProblem, fmt.Sprintf("the vault's %d folders need a watch each, and all programs share %d; run `sudo sysctl fs.inotify.max_user_watches=%d`", folders, limit, max(524288, 4*folders)))
	case status.Mode == watch.Polling && runtime.GOOS == "linux":
		c.Add("Watcher", server.CheckNote, "changes are found by polling, which is slower: "+status.Reason)
	case status.Mode == watch.Polling:
		c.Add("Watcher", server.CheckOK, "polling: "+status.Reason)
	default:
		c.Add("Watcher", server.CheckOK, fmt.Sprintf("file events in %d folders", folders))
	}
}

func (s *Service) examineSync(c *server.Checks) {
	if s.role.standby != nil {
		for _, warning := range s.unsynced() {
			c.Add("Sync", server.CheckNote, warning)
		}
	}
	// The file is a list of the plugins that are on, or a map of them all. What
	// Sync carries is set inside the app, out of sight.
	files, _ := filepath.Glob(filepath.Join(globEscape(s.Vault.Root()), ".*", "core-plugins.json"))
	for _, file := range files {
		plugins, _ := os.ReadFile(file)
		if gjson.GetBytes(plugins, "sync").Bool() || gjson.GetBytes(plugins, `#(=="sync")`).Exists() {
			c.Add("Sync", server.CheckNote, syncRemedy+". Requests, answers and ticks sync without it; sessions, agent.yaml and drops such as .txt or .docx do not")
			return
		}
	}
}

func globEscape(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

func examineAgents(c *server.Checks, status server.Status) {
	if len(status.Agents) == 0 {
		c.Add("Agents", server.CheckProblem, "there are none; `somora init` writes the starter team")
	} else {
		c.Add("Agents", server.CheckOK, strings.Join(status.Agents, ", "))
	}
	for _, problem := range status.AgentProblems {
		c.Add("Agents", server.CheckProblem, problem.Error())
	}
}

func (s *Service) examineModel(c *server.Checks, index recall.Status) {
	switch {
	case index.Vectors == recall.VectorsOff && (index.Model == "" || s.model.withheld()):
		c.Add("Search", server.CheckNote, "by keywords only: "+index.Reason)
	case index.Vectors == recall.VectorsOff:
		c.Add("Search", server.CheckProblem, "by keywords only: "+index.Reason)
	case index.Runtime == "":
		c.Add("Search", server.CheckNote, "the model "+index.Model+" is still being fetched or loaded; run this again in a moment")
	case index.Reason != "":
		c.Add("Search", server.CheckProblem, fmt.Sprintf("%s on %s: %s", index.Model, index.Runtime, index.Reason))
	default:
		c.Add("Search", server.CheckOK, fmt.Sprintf("%s on %s; %d of %d passages have vectors", index.Model, index.Runtime, index.Embedded, index.Embedded+index.Unembedded))
	}
}

func (s *Service) examineProviders(ctx context.Context, c *server.Checks) {
	g := s.Team.Gate()
	names := slices.Sorted(maps.Keys(g.Config().Providers))
	if len(names) == 0 {
		c.Add("Providers", server.CheckNote, "there are none, so answers quote the best passages; `somora init` offers those that it finds")
		return
	}
	checks := make([]server.Check, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() {
			check := server.Check{Topic: "Providers", Result: server.CheckOK, Text: name + " is there"}
			if unlisted, err := g.Check(ctx, name); err != nil {
				check.Result, check.Text = server.CheckProblem, err.Error()
			} else if len(unlisted) > 0 {
				check.Result = server.CheckNote
				check.Text = fmt.Sprintf("%s answers, but lists no chat model %s; check the id under providers.%s.models, or load that model", name, strings.Join(unlisted, ", "), name)
			}
			checks[i] = check
		})
	}
	all.Wait()
	c.Checks = append(c.Checks, checks...)
	if _, err := g.Resolve(""); err != nil {
		c.Add("Providers", server.CheckNote, "agents that name no model only quote passages; set defaultModel in config.yaml")
	}
}
