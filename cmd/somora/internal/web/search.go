package web

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"github.com/somora/somora/cmd/somora/internal/termtext"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

const (
	hitsShown    = 30
	namesShown   = 6
	passageBytes = 480
)

type searchView struct {
	Query, Source, Agent string
	Passages             bool
	Agents               []string
	Incomplete           bool
	Problem              string
	Names                []namedLink
	Hits                 []hitView
}

// Sources lists the filter's values with their labels.
func (searchView) Sources() [][2]string {
	return [][2]string{{"", "All"}, {recall.SourceWiki, "Wiki"}, {recall.SourceVault, "Notes"}, {recall.SourceMemory, "Memory"}, {recall.SourceSession, "Sessions"}}
}

type hitView struct {
	recall.Hit
	Href    string
	Passage template.HTML
}

func (s *site) search(r *http.Request) (view, error) {
	data := searchView{
		Query: r.FormValue("q"), Source: r.FormValue("source"), Agent: r.FormValue("agent"),
		Passages: r.FormValue("passages") != "", Agents: s.Vault.Agents(),
	}
	title := "Search"
	if strings.TrimSpace(data.Query) != "" {
		title = data.Query + " · Search"
		if err := data.find(s, r); err != nil {
			data.Problem = err.Error()
		}
	}
	return view{Name: "search", Title: title, Data: data}, nil
}

func (v *searchView) find(s *site, r *http.Request) error {
	asker := cmp.Or(v.Agent, agents.Somora)
	found, err := get[server.Hits](s, r, href(memoryPath(asker, "search"), "q", v.Query, "source", v.Source,
		"limit", strconv.Itoa(hitsShown), "passages", r.FormValue("passages"), "everyone", strconv.FormatBool(v.Agent == "")))
	if err != nil {
		return err
	}
	v.Incomplete = found.Incomplete
	f, seen := s.files(), map[string]bool{}
	for _, hit := range found.Hits {
		seen[hit.Path], hit.Title = true, f.title(hit.Path, hit.Title)
		v.Hits = append(v.Hits, hitView{hit, f.place(hit.Path, hit.Line), passage(hit)})
	}
	if strings.ContainsAny(v.Query, `":[`) || v.Source == recall.SourceSession {
		return nil
	}
	// A word that is half typed matches no passage, but may be part of a name.
	named, err := get[server.Documents](s, r, href(memoryPath(asker, "list"),
		"q", `file:"`+strings.TrimSpace(v.Query)+`"`, "source", v.Source, "limit", strconv.Itoa(namesShown)))
	for _, document := range named.Notes {
		if !seen[document.Path] && document.Source != recall.SourceSession {
			v.Names = append(v.Names, f.named(document))
		}
	}
	return err
}

// place returns the address at which a file is read, at a line unless that is 0.
func (f files) place(file string, line int) string {
	address := href("note", "path", file)
	if f.pageAt(file) != nil {
		address = f.Href(file)
	}
	if line == 0 {
		return address
	}
	if f.Vault.Classify(file).Zone == vault.Session {
		address += "&line=" + strconv.Itoa(line)
	}
	return fmt.Sprintf("%s#L%d", address, line)
}

// passage marks the matches, and starts close enough to the first for it to be seen.
func passage(hit recall.Hit) template.HTML {
	marked := termtext.Excerpt(hit.Text, hit.Matches, passageBytes, func(piece string, match bool) string {
		if match {
			return "<mark>" + template.HTMLEscapeString(piece) + "</mark>"
		}
		return template.HTMLEscapeString(piece)
	})
	// Rows and list items would run into each other.
	lines := strings.FieldsFunc(marked, func(r rune) bool { return r == '\n' })
	return template.HTML(strings.Join(lines, ` <span class="muted">·</span> `))
}
