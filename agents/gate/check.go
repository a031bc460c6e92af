package gate

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/engine"
)

// checkPatience is how long a server gets to list its models.
const checkPatience = 10 * time.Second

// Check tries a provider without text and without spend: it asks a server for its
// list of models, and looks for a program. It returns the configured chat models
// that the server does not list, which some servers answer for all the same.
func (g *Gate) Check(ctx context.Context, name string) (unlisted []string, err error) {
	s := g.setup.Load()
	provider := s.Providers[name]
	lister, ok := s.engines[name].(engine.Lister)
	if !ok {
		command := cmp.Or(provider.Command, strings.TrimSuffix(provider.Engine, "-cli"))
		if _, err := exec.LookPath(command); err != nil {
			return nil, fmt.Errorf("provider %q needs the program %s; install it, or give its path as providers.%s.command in config.yaml", name, command, name)
		}
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	listed, err := lister.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range provider.Models {
		// Servers add a tag or a date to the name that they also answer to.
		if !slices.ContainsFunc(listed, func(l engine.Listing) bool {
			return l.ID == m.ID || l.ID == m.ID+":latest" || strings.HasPrefix(l.ID, m.ID+"-20")
		}) {
			unlisted = append(unlisted, m.ID)
		}
	}
	return unlisted, nil
}
