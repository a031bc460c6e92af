package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/config"
)

// An interview is the part of init that asks. An empty answer never chooses a
// provider, and nothing is saved if the input ends early.
type interview struct {
	in     *bufio.Reader
	out    *console
	around gate.Surroundings
}

// mostListed keeps a vendor's catalogue off the screen and out of the config.
const mostListed = 15

func (v interview) ask(ctx context.Context, question string) (string, error) {
	v.out.printf("%s ", question)
	answer, err := interruptible(ctx, func() (string, error) { return v.in.ReadString('\n') })
	if err != nil {
		v.out.printf("\n")
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the questions were not answered, so nothing was changed; --yes sets up without them")
	}
	return strings.TrimSpace(answer), err
}

// run returns cfg with the user's choices, if it has no provider yet.
func (v interview) run(ctx context.Context, home config.Home, cfg *config.Config) (*config.Config, error) {
	if len(cfg.Team.Providers) > 0 {
		return cfg, nil
	}
	offer, err := v.provider(ctx)
	if err == nil && offer != nil {
		cfg, err = cfg.WithProvider(home, offer.Name, offer.Provider)
	}
	if err != nil || len(cfg.Privacy.LocalOnly.Folders) > 0 {
		return cfg, err
	}
	folders, err := v.private(ctx, cfg)
	if err != nil || len(folders) == 0 {
		return cfg, err
	}
	return cfg.WithPrivate(home, folders)
}

// provider returns the chosen offer, with the chosen model first, or nil.
func (v interview) provider(ctx context.Context) (*gate.Offer, error) {
	offers := gate.Discover(ctx, v.around)
	if len(offers) == 0 {
		v.out.printf("Found no model server, API key or CLI. Start Ollama, LM Studio or llama-server,\nor set ANTHROPIC_API_KEY or OPENAI_API_KEY, and run init again to choose one.\n\n")
		return nil, nil
	}
	v.out.printf("Who should write the answers?\n\n")
	for i, o := range offers {
		v.out.printf("  %d  %-10s %s\n", i+1, o.Name, o.Label)
	}
	v.out.printf("  0  %-10s answers quote your notes\n\n", "none")
	for {
		answer, err := v.ask(ctx, "Provider [0]:")
		if err != nil || slices.Contains([]string{"", "0", "none"}, strings.ToLower(answer)) {
			v.out.printf("\n")
			return nil, err
		}
		at := pick(answer, offers, func(o gate.Offer) string { return o.Name })
		if at < 0 {
			v.out.printf("Type a number from 0 to %d.\n", len(offers))
			continue
		}
		offer := offers[at]
		asking, cancel := context.WithTimeout(ctx, 20*time.Second)
		models, err := offer.Models(asking)
		cancel()
		if err != nil {
			v.out.printf("%v\n", err)
		}
		if offer.Provider.Models, err = v.model(ctx, models); err != nil || len(offer.Provider.Models) > 0 {
			return &offer, err
		}
	}
}

// model returns the models to write, the default first; none to go back.
func (v interview) model(ctx context.Context, all []gate.ModelConfig) ([]gate.ModelConfig, error) {
	shown := slices.Clone(all[:min(len(all), mostListed)])
	if len(all) == 1 {
		v.out.printf("Its model is %s.\n\n", all[0].ID)
		return shown, nil
	}
	v.out.printf("\n")
	for i, m := range shown {
		v.out.printf("  %2d  %s\n", i+1, m.ID)
	}
	question := "\nModel, by number or id [1]:"
	if len(all) == 0 {
		question = "Type a model's id to use this provider anyway, or nothing to go back:"
	} else if len(all) > len(shown) {
		v.out.printf("      and %d more\n", len(all)-len(shown))
	}
	for {
		answer, err := v.ask(ctx, question)
		v.out.printf("\n")
		if err != nil || answer == "" {
			return shown, err
		}
		if len(all) == 0 {
			return []gate.ModelConfig{{ID: answer}}, nil
		}
		if at := pick(answer, all, func(m gate.ModelConfig) string { return m.ID }); at >= 0 {
			return append([]gate.ModelConfig{all[at]}, slices.DeleteFunc(shown, func(m gate.ModelConfig) bool { return m.ID == all[at].ID })...), nil
		}
		v.out.printf("There is no model %q.", answer)
	}
}

// private asks until every folder named exists: a slip would leave one open.
func (v interview) private(ctx context.Context, cfg *config.Config) ([]string, error) {
	top := subfolders(cfg.Obsidian.Vault)
	top = slices.DeleteFunc(top, func(name string) bool { return name == cfg.Agents.Dir || name == cfg.Wiki.VaultSubfolder })
	if len(top) == 0 {
		return nil, nil
	}
	v.out.printf("Which folders are private? Their notes only ever reach a model on this machine.\n\n")
	for i, name := range top {
		v.out.printf("  %2d  %s\n", i+1, name)
	}
	for {
		answer, err := v.ask(ctx, "\nNumbers or paths, separated by commas [none]:")
		if err != nil {
			return nil, err
		}
		folders, unknown := findFolders(cfg.Obsidian.Vault, top, answer)
		if unknown == "" {
			v.out.printf("Private: %s.\n\n", cmp.Or(strings.Join(folders, ", "), "no folder"))
			return folders, nil
		}
		v.out.printf("The vault has no folder %q.", unknown)
	}
}

// findFolders reads a list of numbers and paths, or names its first unknown entry.
func findFolders(vaultDir string, top []string, answer string) (folders []string, unknown string) {
	entries := strings.Split(answer, ",")
	if strings.Trim(answer, "0123456789, ") == "" {
		entries = strings.Fields(strings.ReplaceAll(answer, ",", " "))
	}
	for _, entry := range entries {
		entry = strings.Trim(strings.ReplaceAll(entry, `\`, "/"), ` /"'`)
		names, path := top, ""
		for part := range strings.SplitSeq(entry, "/") {
			at := pick(part, names, func(name string) string { return name })
			if at < 0 && entry != "" && !strings.EqualFold(answer, "none") {
				return nil, entry
			} else if at >= 0 {
				path = strings.TrimPrefix(path+"/"+names[at], "/")
				names = subfolders(filepath.Join(vaultDir, path))
			}
		}
		if path != "" && !slices.Contains(folders, path) {
			folders = append(folders, path)
		}
	}
	return folders, ""
}

func subfolders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be offered
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// pick finds an item by its name in any case, or else by its number from 1. It
// returns -1 for none.
func pick[T any](answer string, items []T, name func(T) string) int {
	at := slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(norm.NFC.String(name(item)), norm.NFC.String(answer)) })
	if n, err := strconv.Atoi(answer); at < 0 && err == nil && 1 <= n && n <= len(items) {
		return n - 1
	}
	return at
}
