package config

import (
	"cmp"
	"reflect"
	"slices"
)

// Read returns the text of the home's config.yaml, which is empty if there is none.
func Read(home Home) (source string, err error) {
	src, err := read(home)
	return string(src), err
}

// Source returns the text that c was read from.
func (c *Config) Source() string { return string(c.source) }

// Successor reads a later version of the file, for an owner that runs under c.
func (c *Config) Successor(home Home, source string) (*Config, error) {
	next, err := fromSource(home, []byte(source))
	if err != nil {
		return nil, err
	}
	if next.Obsidian.Vault == "" {
		return nil, Errorf("%s names no vault; write `obsidian: {vault: %q}`", home.File(), c.Obsidian.Vault)
	}
	if next.Obsidian.Vault != c.Obsidian.Vault {
		if _, err := findVault(next.Obsidian.Vault); err != nil {
			return nil, Errorf("%s:%d: %w", home.File(), next.lines["obsidian.vault"], err)
		}
	}
	next.Wiki.Language = cmp.Or(next.Wiki.Language, c.Wiki.Language)
	return next, nil
}

// Changed lists the keys whose values differ, such as server.port. A list or a
// map counts as one value.
func Changed(a, b *Config) (keys []string) {
	walk(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem(), "", func(key string, x, y reflect.Value) {
		if x.Kind() != reflect.Struct && !reflect.DeepEqual(x.Interface(), y.Interface()) {
			keys = append(keys, key)
		}
	})
	return keys
}

// With returns a copy of c that has other's values for the keys.
func (c *Config) With(other *Config, keys []string) *Config {
	mixed := *c
	walk(reflect.ValueOf(&mixed).Elem(), reflect.ValueOf(other).Elem(), "", func(key string, to, from reflect.Value) {
		if slices.Contains(keys, key) {
			to.Set(from)
		}
	})
	return &mixed
}

// walk visits each key of two structs of one type, sections before their keys.
func walk(a, b reflect.Value, parent string, visit func(key string, a, b reflect.Value)) {
	for _, f := range fields(a.Type()) {
		key, x, y := join(parent, f.name), a.FieldByIndex(f.index), b.FieldByIndex(f.index)
		visit(key, x, y)
		if x.Kind() == reflect.Struct {
			walk(x, y, key, visit)
		}
	}
}

// KeysOf lists the keys of a struct that [Config] holds inline.
func KeysOf[T any]() (keys []string) {
	for _, f := range fields(reflect.TypeFor[T]()) {
		keys = append(keys, f.name)
	}
	return keys
}

// Has reports whether the file holds a key, such as "web.search.provider".
func (c *Config) Has(key string) bool {
	_, ok := c.lines[key]
	return ok
}
