package tool

import (
	"path"
	"slices"
	"strings"
)

// A Filter picks tools or skills. A pattern is a name, "toolset:NAME" or a glob,
// in any letter case. The zero Filter allows everything.
//
// A name in Deny wins over Allow, and Allow over a toolset or glob in Deny. If
// Allow is not empty, nothing else is allowed.
type Filter struct {
	Allow []string
	Deny  []string
	// Only holds further lists, each of which must match. An empty one allows
	// nothing, as `allowed_tools: []` does.
	Only [][]string
	// Within is a filter that must agree, such as that of a sub-agent's caller.
	Within *Filter
}

// Allows reports whether the filter lets a tool through. A skill has no toolset.
func (f Filter) Allows(name, toolset string) bool {
	matches := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(p string) bool { return Match(p, name, toolset) })
	}
	switch {
	case f.Within != nil && !f.Within.Allows(name, toolset),
		slices.ContainsFunc(f.Only, func(list []string) bool { return !matches(list) }),
		slices.ContainsFunc(f.Deny, func(p string) bool { return strings.EqualFold(strings.TrimSpace(p), name) }):
		return false
	case len(f.Allow) > 0:
		return matches(f.Allow)
	}
	return !matches(f.Deny)
}

// And returns a filter that allows what both do.
func (f Filter) And(limit Filter) Filter {
	if f.Within != nil {
		limit = f.Within.And(limit)
	}
	f.Within = &limit
	return f
}

// Match reports whether one pattern covers a tool.
func Match(pattern, name, toolset string) bool {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	if set, ok := strings.CutPrefix(pattern, "toolset:"); ok {
		return toolset != "" && strings.EqualFold(strings.TrimSpace(set), toolset)
	}
	ok, _ := path.Match(pattern, strings.ToLower(name)) // a malformed glob matches nothing
	return ok
}
