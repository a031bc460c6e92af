package tool

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Validate checks the config and puts names in their one form. An error starts
// with the key at fault.
func (c *Config) Validate() error {
	c.Permissions.Mode = Mode(strings.ToLower(string(c.Permissions.Mode)))
	if !slices.Contains([]Mode{"", Ask, Auto}, c.Permissions.Mode) {
		return errors.New("permissions.mode must be ask or auto")
	}
	if min(c.Skills.MaxSkillsInPrompt, c.Skills.MaxPromptChars, c.Skills.MaxSkillFileBytes) < 0 {
		return errors.New("skills has a negative limit; write a positive number, or leave the key out")
	}
	search := &c.Web.Search
	search.Provider = strings.ToLower(search.Provider)
	switch {
	case search.Provider != "searxng" && search.Provider != "brave" && *search != (Search{}):
		return errors.New("web.search.provider must be searxng or brave")
	case (search.Provider == "searxng" || search.BaseURL != "") && !isWeb(search.BaseURL):
		return errors.New("web.search.baseUrl must be the service's address, such as http://127.0.0.1:8888")
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCP.Servers)) {
		switch server := c.MCP.Servers[name]; {
		case (server.Command == "") == (server.URL == ""):
			return fmt.Errorf("mcp.servers.%s needs either a command or a url", name)
		case server.URL != "" && !isWeb(server.URL):
			return fmt.Errorf("mcp.servers.%s.url must start with http:// or https://", name)
		case min(server.TimeoutMs, server.ConnectTimeoutMs) < 0 || max(server.TimeoutMs, server.ConnectTimeoutMs) > 24*3_600_000:
			return fmt.Errorf("mcp.servers.%s has a time that is negative or longer than a day; write milliseconds, or leave the key out", name)
		}
	}
	return nil
}

func isWeb(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
