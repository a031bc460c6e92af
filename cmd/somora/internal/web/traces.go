package web

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"time"

	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web/markdown"
)

type tracesView struct {
	List []team.Trace

	Trace *team.Trace
	Rows  []spanRow
	Axis  []string
}

// A spanRow is a turn on the timeline.
type spanRow struct {
	*team.Span
	Indent        []struct{}
	Waited, Ran   bar
	Bars          []bar // of the tool calls
	Took          string
	Asked, Answer template.HTML
}

// A bar lies at a share of a chart's width or height.
type bar struct {
	Start, Size string
	Title       string
	Failed      bool
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func (s *site) traces(r *http.Request) (view, error) {
	data := &tracesView{}
	v := view{Name: "traces", Nav: "traces", Title: "Traces", Data: data}
	id := r.FormValue("id")
	if id == "" {
		list, err := get[server.Traces](s, r, "/traces?limit=100")
		data.List = list.Traces
		return v, err
	}
	trace, err := get[team.Trace](s, r, client.Path("traces", id))
	if err == nil {
		v.Title, data.Trace = trace.Title, &trace
		data.layOut(s.files(), time.Now().UnixMilli())
	}
	return v, err
}

func (v *tracesView) layOut(f files, now int64) {
	start, end := v.Trace.Began, cmp.Or(v.Trace.Ended, now)
	for span := range v.Trace.Root.All {
		start, end = min(start, cmp.Or(span.Queued, start)), max(end, span.Ended)
	}
	length := max(1, end-start)
	between := func(from, to int64, title string) bar {
		const thinnest = 0.004
		size := max(float64(to-from)/float64(length), thinnest)
		return bar{Start: percent(min(float64(from-start)/float64(length), 1-size)), Size: percent(size), Title: title + ": " + team.Seconds(to-from)}
	}
	for span, depth := range v.Trace.Root.All {
		ended := cmp.Or(span.Ended, end)
		began := cmp.Or(span.Began, ended)
		row := spanRow{
			Span: span, Indent: make([]struct{}, depth), Took: team.Seconds(ended - began),
			Waited: between(cmp.Or(span.Queued, began), began, "In the queue"), Ran: between(began, ended, span.Agent),
			Asked: markdown.Text(f, v.Trace.Note, span.Text), Answer: markdown.Text(f, v.Trace.Note, span.Answer),
		}
		for _, call := range span.Calls {
			used := between(call.Began, call.Ended, call.Tool)
			used.Failed = call.Failed
			row.Bars = append(row.Bars, used)
		}
		v.Rows = append(v.Rows, row)
	}
	v.Axis = []string{"0", team.Seconds(length)}
}
