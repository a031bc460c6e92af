package web

import (
	"cmp"
	"html/template"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/cmd/somora/internal/web/markdown"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// messagesAround is how many messages before and after a hit are shown.
const messagesAround = 100

// A noteView is any file of the vault, ready to read.
type noteView struct {
	Path, Title string
	Obsidian    template.URL
	Properties  []markdown.Property
	Problem     error // with the properties
	Body        template.HTML

	Plain     string // what is indexed of a file that is no note
	Chat      string // the address at which a session goes on
	Messages  []spoken
	Backlinks []namedLink
}

type spoken struct {
	Line int
	Who  string
	Time int64
	Body template.HTML
	text string
}

type namedLink struct{ Title, Href string }

// title returns a wiki page's own title, where recall knows it by its file's name.
func (f files) title(file, name string) string {
	if page := f.pageAt(file); page != nil {
		return page.Title
	}
	return name
}

func (f files) named(d recall.Document) namedLink {
	return namedLink{f.title(d.Path, d.Title), f.place(d.Path, 0)}
}

func memoryPath(agent, route string) string { return client.Path("agents", agent, "memory", route) }

func (f files) obsidian(file string) template.URL {
	return template.URL(links.Obsidian(f.Vault.Root(), strings.TrimSuffix(file, ".md")))
}

// note renders a note. A heading that opens it becomes the title of the view.
func (f files) note(file, title string, src []byte, n *note.Note) noteView {
	if len(n.Lines) > 0 && n.Lines[0].Kind == note.Heading && n.Lines[0].Level == 1 && (title == "" || title == n.Lines[0].Text) {
		lines := note.SplitLines(string(src))
		if heading := &lines[n.Lines[0].No-1]; strings.HasPrefix(*heading, "# ") && !strings.ContainsAny(*heading, "[%<") {
			title, *heading = n.Lines[0].Text, "\n"
			src = []byte(strings.Join(lines, ""))
		}
	}
	return noteView{
		Path: file, Title: cmp.Or(title, vault.BareName(file)), Obsidian: f.obsidian(file),
		Properties: markdown.Properties(f, file, n), Problem: n.PropsErr, Body: markdown.Note(f, file, src),
	}
}

func (s *site) reader(r *http.Request) (view, error) {
	f := s.files()
	file, err := f.listed(r.FormValue("path"))
	if err != nil {
		return view{}, err
	}
	if f.pageAt(file) != nil {
		return view{Redirect: f.Href(file)}, nil
	}
	place := s.Vault.Classify(file)
	agent := cmp.Or(place.Agent, agents.Somora)
	data := noteView{Path: file, Title: path.Base(file), Obsidian: f.obsidian(file)}
	if place.Zone != vault.Session && !vault.IsMarkdown(file) {
		document, _ := get[recall.Document](s, r, href(memoryPath(agent, "get"), "ref", file)) // not every file has text
		data.Plain = cmp.Or(document.Text, "somora has no text of this file.")
	} else if place.Zone == vault.Session {
		if data, err = f.session(file, agent, r.FormValue("line")); err != nil {
			return view{}, err
		}
	} else if src, err := f.Read(file); err != nil {
		return view{}, err
	} else {
		data = f.note(file, "", src, note.Parse(src))
		linking, _ := get[server.Documents](s, r, href(memoryPath(agent, "backlinks"), "ref", file)) // not every note is indexed
		for _, from := range linking.Notes {
			data.Backlinks = append(data.Backlinks, f.named(from))
		}
	}
	return view{Name: "note", Nav: "search", Title: data.Title, Data: data}, nil
}

// session shows the messages around a line, or else the last ones.
func (f files) session(file, agent, line string) (noteView, error) {
	id := strings.TrimSuffix(path.Base(file), ".jsonl")
	v := noteView{Path: file, Title: "Session with " + agent, Chat: href("chat", "agent", agent, "session", id)}
	opened, err := f.Vault.Open(file)
	if err != nil {
		return v, err
	}
	defer func() { _ = opened.Close() }() // it only read
	found := false
	for number, row := range vault.Rows[vault.SessionRow](opened) {
		who, ok := map[string]string{vault.RowUser: cmp.Or(row.FromAgent, "You"), vault.RowAssistant: agent}[row.Kind]
		if !ok {
			continue
		}
		v.Messages = append(v.Messages, spoken{Line: number, Who: who, Time: row.TS, text: row.Text})
		if found = found || strconv.Itoa(number) == line; !found {
			v.Messages = v.Messages[max(0, len(v.Messages)-messagesAround):]
		} else if len(v.Messages) == 2*messagesAround {
			break
		}
	}
	for i, message := range v.Messages {
		v.Messages[i].Body = markdown.Text(f, "", message.text)
	}
	return v, nil
}
