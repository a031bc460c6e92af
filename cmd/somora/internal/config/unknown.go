package config

import (
	"reflect"
	"slices"
	"strings"
)

type field struct {
	name  string
	index []int
	typ   reflect.Type
}

// fields lists the keys of a struct, those of its inline parts included.
func fields(t reflect.Type) []field {
	var all []field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if options == "inline" {
			for _, inner := range fields(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				all = append(all, inner)
			}
		} else if name != "" && name != "-" {
			all = append(all, field{name, f.Index, f.Type})
		}
	}
	return all
}

// unknown deals with a key that nothing reads. A slip of the finger is an
// error, and so is anything that may have been meant to keep notes private.
// Other keys are only reported, so that a file from another version loads.
func (d *decoder) unknown(in reflect.Type, parent, name string, line int) error {
	key := join(parent, name)
	var known []string
	for _, f := range fields(in) {
		if resembles(name, f.name) {
			return d.errorf(line, "unknown key %s; did you mean %s?", key, join(parent, f.name))
		}
		known = append(known, f.name)
	}
	hint := "the keys here are " + strings.Join(known, ", ")
	if before, _, dotted := strings.Cut(name, "."); dotted && slices.Contains(known, before) {
		return d.errorf(line, "unknown key %s; write `%s:` on a line of its own and indent the rest under it", key, before)
	}
	if strings.Contains(name, ":") {
		return d.errorf(line, "unknown key %s; put a space after the colon", key)
	}
	elsewhere := locate(reflect.TypeFor[Config](), "", name)
	if strings.HasPrefix(elsewhere, "privacy") || strings.HasSuffix("."+elsewhere, "."+name) { // a near miss in another section is chance
		hint = "did you mean " + elsewhere + "?"
	}
	if strings.HasPrefix(parent, "privacy") || strings.HasPrefix(elsewhere, "privacy") {
		return d.errorf(line, "unknown key %s; %s", key, hint)
	}
	if len(d.problems) == maxUnknown {
		return d.errorf(line, "over %d keys are unknown; remove what is not somora's settings", maxUnknown)
	}
	d.problems = append(d.problems, d.errorf(line, "unknown key %s is ignored; %s", key, hint).Error())
	return nil
}

// locate finds where under t a key of this name belongs.
func locate(t reflect.Type, parent, name string) string {
	for _, f := range fields(t) {
		key := join(parent, f.name)
		if resembles(name, f.name) {
			return key
		}
		if f.typ.Kind() == reflect.Struct {
			if found := locate(f.typ, key, name); found != "" {
				return found
			}
		}
	}
	return ""
}

// resembles tells whether typed is probably a misspelling of known.
func resembles(typed, known string) bool {
	typed = strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(typed))
	known = strings.ToLower(known)
	slips := 1
	if len(known) > 6 {
		slips = 2
	}
	return within(typed, known, slips)
}

// within tells whether n insertions, deletions, changes or swaps turn a into b.
func within(a, b string, n int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || n == 0 {
		return max(len(a), len(b)) <= n
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return swapped && within(a[2:], b[2:], n-1) ||
		within(a[1:], b, n-1) || within(a, b[1:], n-1) || within(a[1:], b[1:], n-1)
}
