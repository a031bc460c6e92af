package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/termtext"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/wiki/migrate"
)

// errLeft means that the user has stopped at a question.
var errLeft = errors.New("left")

// A guide leads through a migration. Each answer is recorded at once, so the
// user can leave anywhere and come back.
type guide struct {
	*migration
	questions interview
}

func (m *migration) guide(ctx context.Context) error {
	if !interactive() {
		p, err := m.newPlan(ctx)
		if err != nil {
			return err
		}
		if m.printLines(p.Lines()); p.Advice != "" {
			return nil
		}
		return usagef("the guided migration needs a terminal; go on with `somora wiki migrate judge %s`", p.ID)
	}
	err := guide{m, interview{in: bufio.NewReader(os.Stdin), out: m.err}}.run(ctx)
	if errors.Is(err, errLeft) {
		m.out.printf("Stopped here. `somora wiki migrate` goes on where you left off.\n")
		return nil
	}
	return err
}

func (g guide) ask(ctx context.Context, question string) (string, error) {
	answer, err := g.questions.ask(ctx, question)
	if answer = strings.ToLower(answer); err != nil || answer == "q" || answer == "quit" {
		return "", errLeft
	}
	return answer, nil
}

// choose asks until the answer is one of some options, by its number. Enter means the first.
func (g guide) choose(ctx context.Context, options ...string) (int, error) {
	g.out.printf("\n")
	for i, option := range options {
		g.out.printf("  %d  %s\n", i+1, option)
	}
	for g.out.printf("  q  Stop here\n\n"); ; g.out.printf("Type a number from 1 to %d, or q.\n", len(options)) {
		answer, err := g.ask(ctx, "Your choice [1]:")
		if err != nil || answer == "" {
			return 0, err
		}
		if at := pick(answer, options, func(option string) string { return option }); at >= 0 {
			return at, nil
		}
	}
}

func (g guide) heading(n int, title string) {
	g.out.styled("\n" + g.out.paint(termtext.Bold, fmt.Sprintf("Step %d of 5: %s", n, title)) + "\n")
}

func (g guide) run(ctx context.Context) error {
	st, err := g.status(ctx)
	if err != nil && exitCode(err) != exitNotFound {
		return err
	}
	if err == nil {
		g.id = st.ID
	}
	switch {
	case err == nil && st.Progress.Stage != "":
		return g.showStatus(false)(st, nil)
	case err == nil && (st.Phase == migrate.Running || st.Phase == migrate.Undoing):
		return g.mend(ctx, st)
	}
	g.out.printf("This moves the wiki's pages into folders by kind, and keeps every link.\nNothing moves before step 5, and that can be undone.\n")
	if st, err = g.begin(ctx, st); st == nil || err != nil {
		return err
	}
	if len(st.Approvals) == 0 {
		g.out.printf("\n%s\n", nothingToDo(st))
		return nil
	}
	for {
		if st, err = g.approveGroups(ctx, st); err != nil {
			return err
		}
		g.heading(4, "Dry run")
		g.printTrees(st, "Afterwards", mostShown, isApproved)
		g.out.printf("\n")
		report, err := g.execute(ctx, "")
		if err != nil {
			return err
		}
		g.printReport(report)
		if back, err := g.confirmRun(ctx); !back || err != nil {
			return err
		}
	}
}

// mend offers the ways out of a run or an undo that was cut off.
func (g guide) mend(ctx context.Context, st *migrate.Status) error {
	what, options := "run", []string{"Undo it", "Finish it"}
	if st.Phase == migrate.Undoing {
		what, options = "undo", []string{"Finish the undo"}
	}
	g.out.printf("The %s of migration %s was cut off, so some links are broken for now.\n", what, st.ID)
	choice, err := g.choose(ctx, options...)
	switch {
	case err != nil:
		return err
	case choice == 0:
		return g.undoRun(ctx)
	}
	return g.showReport(g.execute(ctx, migrate.Phrase)) // the user said the words when it began
}

// begin returns a judged migration, or nil if the wiki needs none.
func (g guide) begin(ctx context.Context, last *migrate.Status) (*migrate.Status, error) {
	if last != nil && last.Phase == migrate.Judged && len(last.Approvals) > 0 {
		g.out.printf("\nMigration %s is judged, and has not run.\n", last.ID)
		if choice, err := g.choose(ctx, "Go on with it", "Start afresh"); err != nil || choice == 0 {
			return last, err
		}
	}
	g.heading(1, "Plan")
	var plan *migrate.Plan
	if last != nil && last.Phase == migrate.Planned && last.Verdicts > 0 { // they have been paid for
		plan = last.Summary
	} else if fresh, err := g.newPlan(ctx); err != nil {
		return nil, err
	} else {
		plan = fresh
	}
	if g.printLines(plan.Lines()); plan.Advice != "" {
		return nil, nil
	}
	g.out.printf("Details: %s\n", plan.File)

	g.heading(2, "Judge")
	options := migrate.JudgeOptions{Rules: true}
	if err := g.estimate(ctx, migrate.JudgeOptions{}); exitCode(err) == exitUsage || exitCode(err) == exitConfig {
		g.out.printf("No model is set up, so the rules judge, by the names of folders.\n")
	} else if err != nil {
		return nil, err
	} else if choice, err := g.choose(ctx, "Let the model read each page, and say where it belongs",
		"Use the rules alone: free, but they only know the names of folders"); err != nil {
		return nil, err
	} else {
		options.Rules = choice == 1
	}
	return g.judge(ctx, options)
}

func isApproved(group migrate.Group) bool { return group.Status == migrate.Approved }

func (g guide) printGroups(st *migrate.Status, most int) {
	listed := map[string]int{}
	for i, group := range st.Groups {
		switch listed[group.Action]++; {
		case listed[group.Action] <= most:
			g.out.printf("%4d %s %s\n", i+1, box(group.Status), groupTitle(group))
		case i+1 == len(st.Groups) || st.Groups[i+1].Action != group.Action:
			g.out.printf("         … %d more of this kind; `list` shows them\n", listed[group.Action]-most)
		}
	}
}

const groupHelp = `
  all, or 1 3-5   approve         show 2   see its pages, leave some out
  no 2            dismiss         tree     see the folders afterwards
  Enter           go on           q        stop here
`

// approveGroups returns once the user goes on with something approved.
func (g guide) approveGroups(ctx context.Context, st *migrate.Status) (*migrate.Status, error) {
	g.heading(3, "Approve")
	g.printTrees(st, "If you approve all", mostShown, func(migrate.Group) bool { return true })
	g.out.printf("\nYou can also tick these in Obsidian: %s\n", st.Note)
	for list := true; ; {
		if list {
			g.out.printf("\n")
			g.printGroups(st, mostShown)
			g.out.printf("%s", groupHelp)
		}
		answer, err := g.ask(ctx, map[bool]string{false: "\nApprove:", true: "\nApprove more, or press Enter for the dry run:"}[st.Approved()])
		if err == nil {
			st, err = g.status(ctx) // with the ticks from Obsidian
		}
		if err != nil {
			return nil, err
		}
		verb, rest, _ := strings.Cut(answer, " ")
		switch list = false; verb {
		case "", "done":
			if st.Approved() {
				return g.offerRelink(ctx, st)
			}
			g.out.printf("Nothing is approved yet. Type all, or the numbers of some groups.\n")
		case "tree":
			g.printTrees(st, "With what is approved", 1000, isApproved)
		case "list":
			g.printGroups(st, len(st.Groups))
		case "show", "s":
			if at := numbers(rest, len(st.Groups)); len(at) != 1 {
				g.out.printf("Name one group, as in: show 1\n")
			} else if st, err = g.openGroup(ctx, st, st.Groups[at[0]]); err != nil {
				return nil, err
			} else {
				list = true
			}
		default:
			var body server.Approve
			if verb == "no" {
				answer, body.Status = rest, migrate.Dismissed
			}
			for _, at := range numbers(answer, len(st.Groups)) {
				if st.Groups[at].Acts() {
					body.Groups = append(body.Groups, st.Groups[at].Key)
				}
			}
			if list = len(body.Groups) > 0; !list {
				g.out.printf("That names no group with a box. You can type:\n%s", groupHelp)
			} else if st, err = g.approve(ctx, body); err != nil {
				return nil, err
			}
		}
	}
}

// offerRelink makes sure that links outside the wiki are not left behind by oversight.
func (g guide) offerRelink(ctx context.Context, st *migrate.Status) (*migrate.Status, error) {
	if st.Approvals[migrate.Relink+":"] != migrate.Pending {
		return st, nil
	}
	g.out.printf("\nYour own notes link to pages that may move: %s.\n", st.Outside)
	choice, err := g.choose(ctx, "Update those links too; nothing else in the notes changes", "Leave my notes alone, even if links break")
	if err != nil {
		return nil, err
	}
	return g.approve(ctx, server.Approve{Action: server.Names{migrate.Relink}, Status: []string{migrate.Approved, migrate.Dismissed}[choice]})
}

func (g guide) openGroup(ctx context.Context, st *migrate.Status, group migrate.Group) (*migrate.Status, error) {
	g.out.printf("\n%s:\n", groupTitle(group))
	for i, member := range group.Members {
		g.out.printf("%4d  %s\n", i+1, memberLine(member))
	}
	if !group.Acts() {
		_, err := g.ask(ctx, "\nThese stay where they are. Enter goes back.")
		return st, err
	}
	g.out.printf("\nNumbers leave those pages out, or take them back in, and approve the others.\n")
	for {
		answer, err := g.ask(ctx, "Leave out [Enter goes back]:")
		if err != nil || answer == "" {
			return st, err
		}
		body := server.Approve{Groups: server.Names{group.Key}}
		for _, at := range numbers(answer, len(group.Members)) {
			if member := group.Members[at]; member.Struck {
				body.Restore = append(body.Restore, member.Page)
			} else {
				body.Strike = append(body.Strike, member.Page)
			}
		}
		if len(body.Strike)+len(body.Restore) > 0 {
			return g.approve(ctx, body)
		}
		g.out.printf("Type numbers from 1 to %d.\n", len(group.Members))
	}
}

// confirmRun runs the migration if the user says the words, or reports that they want to go back.
func (g guide) confirmRun(ctx context.Context) (back bool, err error) {
	g.heading(5, "Run")
	for {
		answer, err := g.ask(ctx, fmt.Sprintf("Type %q to start, b to go back, or q to stop:", migrate.Phrase))
		switch {
		case err != nil || answer == "b" || answer == "back":
			return err == nil, err
		case migrate.Confirms(answer):
			g.out.printf("\n")
			return false, g.showReport(g.execute(ctx, answer))
		}
		g.out.printf("Nothing has moved: it takes those three words.\n")
	}
}

// numbers reads "all" or "1 3-5, 8" as places in a list. A slip anywhere gives none.
func numbers(text string, length int) (places []int) {
	if text == "all" || text == "a" || text == "alle" {
		text = fmt.Sprint("1-", length)
	}
	for part := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil || first < 1 || last < first || last > length {
			return nil
		}
		for n := first; n <= last; n++ {
			places = append(places, n-1)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}
