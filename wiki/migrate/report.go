package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki"
)

// code shows a path or a link's target as it is.
func code(text string) string {
	if text = strings.ReplaceAll(text, "\n", " "); strings.Contains(text, "`") {
		return "`` " + strings.ReplaceAll(text, "``", "` `") + " ``"
	}
	return "`" + text + "`"
}

func (m Member) markdown() string {
	text := code(m.Page)
	if m.Name != "" {
		text += " → " + code(m.Name)
	}
	if m.Reason != "" {
		text += strings.TrimPrefix(strings.TrimSpace(note.Inert("a — "+m.Reason)), "a") // so that it starts no line
	}
	return text
}

type itemKind struct{ kind, heading, summary string }

func itemKinds() []itemKind {
	return []itemKind{
		{MoveFolder, "Pages that a rule would move", "with a place in the template by a rule"},
		{UniteTwins, "Names in several folders", "sharing a name with another"},
		{FoldReport, "Dated reports", "named for a day, perhaps for a project's timeline"},
		{DescribeFolder, "Folders with no purpose", "in a folder that has no purpose yet"},
		{ReviewPages, "Catch-all folders", "in a catch-all folder"},
		{Unclear, "Pages in no folder", "in no folder"},
	}
}

// Lines sums the plan up, and names no page.
func (p *Plan) Lines() []string {
	if p.Advice != "" {
		return strings.Split(p.Advice, "\n")
	}
	lines := []string{fmt.Sprintf("The wiki in %s/ has %s in %s:", p.Wiki, count(p.Pages, "page"), count(p.Folders, "folder"))}
	for _, k := range itemKinds() {
		n := 0
		for _, item := range p.Items {
			if item.Kind == k.kind {
				n += len(item.Pages)
			}
		}
		if n > 0 {
			lines = append(lines, fmt.Sprintf("- %s %s", count(n, "page"), k.summary))
		}
	}
	if p.Outside.Links > 0 {
		lines = append(lines, fmt.Sprintf("The rules' moves would break %s outside the wiki,", p.Outside), "unless you approve updating those too.")
	}
	return lines
}

func (p *Plan) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Plan %s\n\n%s\n", p.ID, strings.ReplaceAll(strings.Join(p.Lines(), "\n"), "\nThe ", "\n\nThe "))
	for _, k := range itemKinds() {
		heading := "\n## " + k.heading + "\n\n"
		for _, item := range p.Items {
			if item.Kind != k.kind {
				continue
			}
			fmt.Fprintf(&b, "%s- %s", heading, count(len(item.Pages), "page"))
			if heading = ""; item.Name != "" {
				b.WriteString(": " + code(item.Name))
			}
			if item.Target != "" {
				b.WriteString(" → " + code(item.Target))
			}
			b.WriteByte('\n')
			for _, page := range item.Pages {
				b.WriteString("\t- " + code(page) + "\n")
			}
		}
	}
	return b.String()
}

func (f *refined) markdown(id string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Verdicts %s\n\nNothing here happens until it is approved and run.\n", id)
	for _, g := range f.Groups {
		fmt.Fprintf(&b, "\n## %s\n\nGroup %s\n\n", english.title(g.Action, len(g.Members), code(g.Target)), code(g.Key))
		if g.Action == Relink {
			fmt.Fprintf(&b, "If all other groups run without this one, %s would break or turn ambiguous.\n\n", f.Outside)
		}
		for _, m := range g.Members {
			b.WriteString("- " + m.markdown() + "\n")
		}
	}
	return b.String()
}

// Skipped returns the steps that are not taken.
func (r *Report) Skipped() []Step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(st Step) bool { return st.Skipped == "" })
}

// Lines sums the report up, and names no page.
func (r *Report) Lines() (lines []string) {
	taken := map[string]int{}
	for _, st := range r.Steps {
		if st.Skipped == "" {
			taken[st.Action]++
		}
	}
	add := func(n int, would, did, rest string) {
		if n > 0 {
			lines = append(lines, "- "+map[bool]string{true: would, false: did}[r.DryRun]+" "+rest)
		}
	}
	add(taken[Move], "move", "moved", count(taken[Move], "page"))
	add(taken[Fold], "fold", "folded", count(taken[Fold], "page")+" into others, with the originals kept in the archive")
	add(taken[Unite], "unite", "united", count(taken[Unite], "page")+" with a twin, with the originals kept in the archive")
	add(r.Inside.Links, "update", "updated", r.Inside.String()+" of the wiki")
	add(r.Outside.Links, "update", "updated", r.Outside.String()+" outside the wiki")
	add(r.Left.Links, "NOT update", "did NOT update", r.Left.String()+" outside the wiki, which may then lead nowhere")
	add(len(r.Skipped()), "skip", "skipped", count(len(r.Skipped()), "page"))
	return lines
}

func (e *effect) markdown(r *Report) string {
	var b strings.Builder
	s := e.before
	if r.DryRun {
		fmt.Fprintf(&b, "# Dry run %s\n\nNothing has been changed. After backing up the wiki, the run would:\n\n", r.ID)
	} else {
		fmt.Fprintf(&b, "# Run %s\n\nThe backup is in %s. The run:\n\n", r.ID, code(r.Backup))
	}
	b.WriteString(strings.Join(r.Lines(), "\n") + "\n\nA run also removes empty folders, stamps " + code(s.Structure.Path) +
		", adds to the monthly log and writes the wiki's index anew.\n")
	var moved, skipped []string
	for _, m := range e.plan.Moves {
		line := code(slugAt(s, m.From)) + " → " + code(slugAt(s, m.To))
		if m.Into != "" {
			line += ", with its text and links in " + code(slugAt(s, m.Into))
		}
		moved = append(moved, line)
	}
	for _, st := range r.Skipped() {
		skipped = append(skipped, fmt.Sprintf("%s (%s to %s): %s", code(st.Page), st.Action, code(st.To), code(st.Skipped)))
	}
	writeList(&b, "Problems", r.Problems)
	writeList(&b, "Skipped", skipped)
	writeList(&b, "Pages", moved)
	for _, file := range slices.Sorted(maps.Keys(e.texts)) {
		fmt.Fprintf(&b, "\n## New text in %s\n\n%s\n", code(slugAt(s, file)), review.Diff(string(s.PageAt(file).Source), string(e.texts[file])))
	}
	e.writeLinks(&b)
	return b.String()
}

func (e *effect) writeLinks(b *strings.Builder) {
	for i, edits := range [][]wiki.FileEdit{e.left, e.plan.Outside, e.plan.Inside} {
		var files []string
		for _, file := range edits {
			var lines strings.Builder
			for _, edit := range file.Edits {
				fmt.Fprintf(&lines, "\n\t- %s → %s", code(edit.Old), code(edit.New))
				if edit.Line > 0 {
					fmt.Fprintf(&lines, " (line %d)", edit.Line)
				}
			}
			files = append(files, code(cmp.Or(file.NewPath, file.Path))+lines.String())
		}
		writeList(b, []string{"Links outside the wiki that are not approved", "Links outside the wiki", "Links and slugs in the wiki"}[i], files)
	}
}

func writeList(b *strings.Builder, heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(b, "\n## %s\n\n- %s\n", heading, strings.Join(lines, "\n- "))
	}
}

// Outline draws folders as a tree of two levels, with the pages in and under each.
func Outline(folders map[string]int) (lines []string) {
	sums := map[string]int{}
	for folder, n := range folders {
		parts := strings.Split(folder, "/")
		if sums[parts[0]] += n; len(parts) > 1 {
			sums[parts[0]+"/"+parts[1]] += n
		}
	}
	names := slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	for i, name := range names {
		label := name + "/"
		switch top := vault.Parent(name); {
		case name == "":
			label = "no folder"
		case top != "" && i+1 < len(names) && vault.Parent(names[i+1]) == top:
			label = "├ " + label[len(top)+1:]
		case top != "":
			label = "└ " + label[len(top)+1:]
		}
		lines = append(lines, fmt.Sprintf("%s (%d)", label, sums[name]))
	}
	return lines
}
