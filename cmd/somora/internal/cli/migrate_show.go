package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/somora/somora/cmd/somora/internal/termtext"

	"github.com/somora/somora/wiki/migrate"
)

// mostShown keeps a long list from pushing the question off the screen.
const mostShown = 12

func (m *migration) printLines(lines []string) {
	for _, line := range lines {
		if strings.HasPrefix(line, "- ") {
			line = "  " + line
		}
		m.out.printf("%s\n", line)
	}
}

func box(status string) string {
	return map[string]string{migrate.Approved: "[x]", migrate.Dismissed: "[-]", migrate.Pending: "[ ]", "": "   "}[status]
}

func groupTitle(g migrate.Group) string {
	if struck := len(g.Members) - len(g.Active()); struck > 0 {
		return fmt.Sprintf("%s (%d left out)", g.Title(), struck)
	} else if len(g.Members) == 1 && g.Acts() && g.Action != migrate.Relink {
		return strings.NewReplacer("1 page of the same name", g.Members[0].Page, "1 page", g.Members[0].Page).Replace(g.Title())
	}
	return g.Title()
}

func memberLine(member migrate.Member) string {
	line := member.Page
	if member.Name != "" {
		line += ", renamed " + member.Name
	}
	if member.Struck {
		return line + " (left out)"
	} else if member.Reason != "" {
		line += " — " + member.Reason
	}
	return line
}

func (m *migration) showStatus(pages bool) func(*migrate.Status, error) error {
	return func(st *migrate.Status, err error) error {
		if err != nil {
			return err
		} else if m.asJSON {
			return m.out.json(st)
		}
		m.out.printf("Migration %s: %s\n", st.ID, st.Phase)
		if p := st.Progress; p.Stage != "" {
			m.out.printf("%s\n", step{p.Stage, "pages", int64(p.Done), int64(p.Total)}.text(false))
		}
		width := 0
		for _, g := range st.Groups {
			width = min(max(width, utf8.RuneCountInString(g.Key)), 36)
		}
		for _, g := range st.Groups {
			m.out.printf("  %-9s  %-*s  %s\n", g.Status, width, g.Key, groupTitle(g))
			for i := 0; pages && i < len(g.Members); i++ {
				m.out.printf("             - %s\n", memberLine(g.Members[i]))
			}
		}
		if st.Problem != "" {
			m.err.printf("%s\n", st.Problem)
		}
		m.advise(st)
		return nil
	}
}

func (m *migration) advise(st *migrate.Status) {
	next := func(command string) { m.err.printf("Next: somora wiki migrate "+command+"\n", st.ID) }
	switch {
	case st.Progress.Stage != "":
	case st.Phase == migrate.Planned:
		next("judge %s")
	case st.Phase == migrate.Running || st.Phase == migrate.Undoing:
		m.err.printf("It was cut off. `somora wiki migrate` finishes or undoes it.\n")
	case st.Phase == migrate.Migrated && st.Approvals[migrate.Relink+":"] == migrate.Approved:
		m.err.printf("If a link was left behind: somora wiki migrate relink %s\n", st.ID)
	case st.Phase != migrate.Judged:
	case len(st.Approvals) == 0:
		m.err.printf("%s\n", nothingToDo(st))
	case st.Approved():
		next("dry-run %s")
	default:
		m.err.printf("Tick the groups in %s, or use the flags.\n", st.Note)
		next("approve %s --action move --action fold --action relink --twins")
	}
}

func nothingToDo(st *migrate.Status) string {
	advice := "No page needs to move."
	for _, g := range st.Groups {
		if g.Action == migrate.Unclear {
			advice = fmt.Sprintf("No place was found for %s. To keep a folder as it is, give it a purpose\nin the wiki's structure file.", count(len(g.Members), "page"))
			if st.ByRules {
				advice += " A model can also judge the pages by their text."
			}
		}
	}
	return advice
}

func (m *migration) printOutcome(r *migrate.Report) {
	m.printLines(r.Lines())
	skipped := r.Skipped()
	for _, st := range skipped[:min(len(skipped), mostShown)] {
		m.out.printf("      %s: %s\n", st.Page, st.Skipped)
	}
	if len(skipped) > mostShown {
		m.out.printf("      and %d more\n", len(skipped)-mostShown)
	}
	for _, problem := range r.Problems[:min(len(r.Problems), mostShown)] {
		m.out.printf("Problem: %s\n", problem)
	}
}

func (m *migration) adviseRelink(r *migrate.Report) {
	if r.Left.Links > 0 {
		m.err.printf("To update the links outside the wiki:\n  somora wiki migrate approve %s --action relink\n", r.ID)
		if !r.DryRun {
			m.err.printf("  somora wiki migrate relink %s\n", r.ID)
		}
	}
}

func (m *migration) printReport(r *migrate.Report) {
	switch {
	case r.DryRun:
		m.out.printf("Nothing has changed. The run would back the wiki up, and then:\n")
	case r.Earlier:
		m.out.printf("Migration %s has run already. It:\n", r.ID)
	default:
		m.out.printf("The wiki has moved. The run:\n")
	}
	m.printOutcome(r)
	m.out.printf("Every step and link: %s\n", r.File)
	if !r.DryRun {
		m.out.printf("Backup: %s\n", r.Backup)
		m.adviseRelink(r)
		m.err.printf("To take it all back: somora wiki migrate undo %s\n", r.ID)
	}
}

func (m *migration) showReport(r *migrate.Report, err error) error {
	if err != nil {
		return err
	} else if m.asJSON {
		return m.out.json(r)
	}
	if m.printReport(r); r.DryRun {
		m.adviseRelink(r)
		m.err.printf("Next: somora wiki migrate run %s --confirm %q\n", r.ID, migrate.Phrase)
	}
	return nil
}

// printTrees shows the folders as they are, beside what the groups that count would make of them.
func (m *migration) printTrees(st *migrate.Status, heading string, most int, counts func(migrate.Group) bool) {
	const width = 36
	columns, same := outlines(st.Folders, migrate.After(st.Folders, st.Groups, counts), most)
	for i, lines := range columns {
		if len(lines) > most {
			lines = append(lines[:most-1], fmt.Sprintf("… %d more folders", len(lines)-most+1))
		}
		columns[i] = append([]string{[]string{"Now", heading}[i]}, lines...)
	}
	for row := range max(len(columns[0]), len(columns[1])) {
		var cells [2]string
		for i, lines := range columns {
			if row < len(lines) {
				cells[i] = lines[row]
			}
			if chars := []rune(cells[i]); len(chars) > width {
				cells[i] = string(chars[:width-9]) + "…" + string(chars[len(chars)-8:])
			}
		}
		line := strings.TrimRight(fmt.Sprintf("  %-*s  %s", width, cells[0], cells[1]), " ")
		m.out.styled(m.out.paint(map[bool]termtext.Style{true: termtext.Bold}[row == 0], line) + "\n")
	}
	if same > 0 {
		m.out.printf("  Folders that stay as they are: %d\n", same)
	}
}

// outlines returns two trees or, if one has too many lines, only the folders in
// which they differ, and the number of the others.
func outlines(before, after map[string]int, most int) (columns [2][]string, same int) {
	columns = [2][]string{migrate.Outline(before), migrate.Outline(after)}
	if max(len(columns[0]), len(columns[1])) <= most {
		return columns, 0
	}
	for i, folders := range []map[string]int{before, after} {
		columns[i], same = nil, 0
		for _, folder := range slices.Sorted(maps.Keys(folders)) {
			if before[folder] == after[folder] {
				same++
			} else if folders[folder] > 0 {
				columns[i] = append(columns[i], fmt.Sprintf("%s/ (%d)", folder, folders[folder]))
			}
		}
	}
	return columns, same
}
