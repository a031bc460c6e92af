package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/vault"
)

// EnvironmentFile is in the home. It has a NAME=value on each line, with the
// value bare or in double quotes.
const EnvironmentFile = "service.env"

// ambient reports whether a variable changes where somora or its programs look
// for things. A service manager gives next to none of them.
func ambient(name string) bool {
	return strings.HasPrefix(name, "HF_") || slices.Contains([]string{
		"PATH", "LANG", "LC_ALL", "TZ", "XDG_CACHE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
	}, strings.ToUpper(name))
}

// Environment returns the variables that are saved for the service.
func Environment(home string) (map[string]string, error) {
	saved, file := map[string]string{}, filepath.Join(home, EnvironmentFile)
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		if value = strings.TrimSpace(value); strings.HasPrefix(value, `"`) {
			value, err = strconv.Unquote(value)
			ok = ok && err == nil
		} else if len(value) > 1 && value[0] == '\'' && value[len(value)-1] == '\'' {
			value = value[1 : len(value)-1]
		}
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf(`%s:%d is not NAME="value"; correct the line`, file, i+1)
		}
		saved[name] = value
	}
	return saved, nil
}

// SaveEnvironment saves the variables that are named, and with all the ambient
// ones too, as this process has them. Those that it lacks keep their saved values.
func SaveEnvironment(home string, names []string, all bool) error {
	saved, err := Environment(home)
	if err != nil {
		return err
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(names, name) || all && ambient(name) {
			saved[name] = value
		}
	}
	data := []byte("# The variables of somora's service. Keep this file to yourself: it holds keys.\n")
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		data = fmt.Appendf(data, "%s=%q\n", name, saved[name])
	}
	return vault.WriteRecord(filepath.Join(home, EnvironmentFile), data, 0o600)
}

// LoadEnvironment gives this process the saved variables. Without replace, those
// that it has already stay.
func LoadEnvironment(home string, replace bool) error {
	saved, err := Environment(home)
	for name, value := range saved {
		if _, set := os.LookupEnv(name); replace || !set {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}
