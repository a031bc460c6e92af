// Package basics gives agents the tools that need nothing of the user's: the
// clock and the manual.
package basics

import (
	"context"
	_ "embed" // for the descriptions
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone files

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/docs"
)

var (
	//go:embed time_now.md
	timeDescription string
	//go:embed somora_docs_list.md
	listDescription string
	//go:embed somora_docs_read.md
	readDescription string
)

// Tools returns time_now, somora_docs_list and somora_docs_read.
func Tools() tool.List {
	return tool.List{
		tool.New("time_now", "time", timeDescription, now).Reading(),
		tool.New("somora_docs_list", "docs", listDescription, list).Reading(),
		tool.New("somora_docs_read", "docs", readDescription, read).Reading(),
	}
}

type timeInput struct {
	Zone string `json:"timezone,omitempty" jsonschema:"such as Asia/Tokyo"`
}

func now(_ context.Context, _ *tool.Turn, in timeInput) (tool.Result, error) {
	t := time.Now()
	if in.Zone != "" && !strings.EqualFold(in.Zone, "local") {
		zone, err := time.LoadLocation(in.Zone)
		if err != nil {
			return tool.Result{}, fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin or UTC", in.Zone)
		}
		t = t.In(zone)
	}
	_, week := t.ISOWeek()
	return tool.Result{Text: fmt.Sprintf("%s, week %d", t.Format("Monday, 2006-01-02 15:04:05 MST (-07:00)"), week)}, nil
}

func list(context.Context, *tool.Turn, struct{}) (tool.Result, error) {
	pages, err := fs.Glob(docs.FS, "*.md")
	for i, page := range pages {
		text, _ := docs.FS.ReadFile(page) // it was just listed
		var headings []string
		for line := range strings.Lines(string(text)) {
			if heading, ok := strings.CutPrefix(line, "## "); ok {
				headings = append(headings, strings.TrimSpace(heading))
			}
		}
		pages[i] = strings.TrimSuffix(page, ".md") + ": " + strings.Join(headings, "; ")
	}
	return tool.Result{Text: strings.Join(pages, "\n")}, err
}

type readInput struct {
	Page   string `json:"page"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line"`
}

func read(_ context.Context, turn *tool.Turn, in readInput) (result tool.Result, err error) {
	text, err := docs.FS.ReadFile(strings.TrimSuffix(path.Base(strings.ToLower(in.Page)), ".md") + ".md")
	if err != nil {
		return result, fmt.Errorf("the manual has no page %q; somora_docs_list shows them", in.Page)
	}
	result.Text, err = tool.Page{Line: in.Offset}.Of(turn, string(text))
	return result, err
}
