package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
)

// A Member is an agent that has a folder.
type Member struct {
	Name        string
	Description string // stands in if the chart does not say what to involve it for
	Closed      bool   // it takes no work from the reader
}

// Render words the chart for one of the members. Those that it does not name
// report to the user, as do those whose superior is gone.
func (c Chart) Render(self string, members []Member) string {
	members = slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Name != self && !c.Active(m.Name) })
	superior := func(agent string) string {
		for at := c.Entry(agent).ReportsTo; at != ""; at = c.Agents[at].ReportsTo {
			if i := slices.IndexFunc(members, func(m Member) bool { return strings.EqualFold(m.Name, at) }); i >= 0 {
				return members[i].Name
			}
		}
		return ""
	}
	under := map[string][]Member{}
	for _, m := range members {
		under[superior(m.Name)] = append(under[superior(m.Name)], m)
	}
	others := func(boss string) (names []string) {
		for _, m := range under[boss] {
			if m.Name != self {
				names = append(names, m.Name)
			}
		}
		return names
	}

	var b strings.Builder
	b.WriteString("# Team\n\n")
	if user := join(", ", c.Principal.Name, c.Principal.Title); user+c.Principal.About != "" {
		fmt.Fprintf(&b, "The user: %s\n", join(". ", user, c.Principal.About))
	}
	fmt.Fprintf(&b, "%s.\n\n", join(". ", "You report to "+cmp.Or(superior(self), "the user"),
		labelled("Your peers: ", ", ", others(superior(self))), labelled("Reporting to you: ", ", ", others(self))))
	var list func(boss, indent string)
	list = func(boss, indent string) {
		for _, m := range under[boss] {
			fmt.Fprintf(&b, "%s- %s\n", indent, c.line(m, m.Name == self))
			list(m.Name, indent+"  ")
		}
	}
	list("", "")
	if rules := labelled("\nRules:\n- ", "\n- ", c.Rules); rules != "" {
		b.WriteString(rules + "\n")
	}
	return strings.TrimSpace(b.String())
}

func (c Chart) line(m Member, self bool) string {
	entry, marks := c.Entry(m.Name), []string{c.Entry(m.Name).Title}
	if self {
		marks = append(marks, "you")
	} else if m.Closed {
		marks = append(marks, "takes no work from you")
	}
	name := m.Name
	if marked := join(", ", marks...); marked != "" {
		name += " (" + marked + ")"
	}
	return join(": ", name, join(". ", cmp.Or(labelled("for ", ", ", entry.InvolveFor), m.Description), labelled("Not for ", ", ", entry.NotFor), entry.Notes))
}

// join puts the parts that are not blank on one line each.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = note.OneLine(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func labelled(label, separator string, parts []string) string {
	if text := join(separator, parts...); text != "" {
		return label + text
	}
	return ""
}
