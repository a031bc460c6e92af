package gate

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/agents/engine"
)

// Surroundings are where [Discover] looks.
type Surroundings struct {
	Servers  []string // base URLs; only those on loopback are asked
	Getenv   func(name string) string
	LookPath func(program string) (string, error)
}

var usualServers = []struct{ name, port string }{{"ollama", "11434"}, {"lmstudio", "1234"}, {"llamacpp", "8080"}}

// ThisMachine returns the process's environment and PATH, and the usual ports
// of local servers, unless SOMORA_LOCAL_SERVERS lists other base URLs.
func ThisMachine() Surroundings {
	s := Surroundings{Getenv: os.Getenv, LookPath: exec.LookPath}
	if listed, ok := os.LookupEnv("SOMORA_LOCAL_SERVERS"); ok {
		s.Servers = strings.Fields(strings.ReplaceAll(listed, ",", " "))
		return s
	}
	for _, server := range usualServers {
		s.Servers = append(s.Servers, "http://127.0.0.1:"+server.port+"/v1")
	}
	return s
}

// An Offer is a provider that the user could choose.
type Offer struct {
	Name     string
	Label    string   // what it is, and where notes would go
	Provider Provider // with a key as ${VARIABLE}

	key string
}

// Discover finds providers. It asks servers on loopback for their models, but
// sends no key anywhere and starts no program.
func Discover(ctx context.Context, in Surroundings) []Offer {
	offers := make([]Offer, len(in.Servers))
	var asked sync.WaitGroup
	for i, address := range in.Servers {
		asked.Go(func() { offers[i] = localOffer(ctx, address) })
	}
	asked.Wait()
	offers = slices.DeleteFunc(offers, func(o Offer) bool { return len(o.Provider.Models) == 0 })

	for _, vendor := range []struct{ name, engine, address string }{
		{"anthropic", Anthropic, engine.AnthropicURL},
		{"openai", OpenAICompatible, "https://api.openai.com/v1"},
		{"openrouter", OpenAICompatible, "https://openrouter.ai/api/v1"},
	} {
		prefix := strings.ToUpper(vendor.name)
		p := Provider{Engine: vendor.engine, BaseURL: cmp.Or(in.Getenv(prefix+"_BASE_URL"), vendor.address), APIKey: "${" + prefix + "_API_KEY}"}
		if key := strings.TrimSpace(in.Getenv(prefix + "_API_KEY")); key != "" && p.validate() == nil {
			u, _ := url.Parse(p.BaseURL) // validated
			offers = append(offers, Offer{vendor.name, fmt.Sprintf("with the key in %s_API_KEY; notes go to %s", prefix, u.Host), p, key})
		}
	}
	for _, cli := range []struct {
		name, engine, vendor string
		models               []ModelConfig
	}{
		{"claude", ClaudeCLI, "Anthropic", []ModelConfig{{ID: "sonnet"}, {ID: "opus"}, {ID: "haiku"}}},
		{"codex", CodexCLI, "OpenAI", []ModelConfig{{ID: engine.DefaultModel}}},
	} {
		if path, err := in.LookPath(cli.name); err == nil { // in full, as a service has another PATH
			p := Provider{Engine: cli.engine, Command: path, Models: cli.models}
			offers = append(offers, Offer{Name: cli.name, Label: "the program, with its own login; notes go to " + cli.vendor, Provider: p})
		}
	}
	return offers
}

func localOffer(ctx context.Context, address string) Offer {
	u, err := url.Parse(address)
	if err != nil {
		return Offer{}
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); !ip.IsLoopback() && u.Hostname() != "localhost" {
		return Offer{}
	}
	o := Offer{Name: "local", Label: "the server at " + u.Host + "; it gets private notes too, which stay on this machine unless it is a relay", Provider: Provider{Engine: OpenAICompatible, BaseURL: address, Local: true}}
	for _, server := range usualServers {
		if server.port == u.Port() {
			o.Name = server.name
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	o.Provider.Models, _ = o.Models(ctx) // nothing there, or not a model server
	return o
}

// Models returns the offer's models. For an offer with a key that means sending
// the key to its vendor, so ask only once the user has chosen it.
func (o Offer) Models(ctx context.Context) ([]ModelConfig, error) {
	p := o.Provider
	p.APIKey = o.key
	lister, ok := p.open(o.Name).(engine.Lister)
	if len(p.Models) > 0 || !ok {
		return p.Models, nil
	}
	listed, err := lister.List(ctx)
	var models []ModelConfig
	for _, l := range listed {
		if l.Remote && p.Local {
			continue
		}
		m := ModelConfig{ID: l.ID, ContextWindow: l.Window}
		if l.Vision {
			m.Capabilities = append(m.Capabilities, "image")
		}
		if l.Thinks {
			m.Capabilities = append(m.Capabilities, "reasoning")
		}
		models = append(models, m)
	}
	return models, err
}
