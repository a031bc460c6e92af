package migrate

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file reads and resolves links by Obsidian's rules with none of somora's
// code, so that a fault in its parser, resolver or rewriter cannot hide itself.

var (
	anyLink = regexp.MustCompile(`\[\[([^\[\]\n]+)\]\]` +
		`|\]\((?:<([^>\n]+)>|((?:[^()\s]|\([^()\s]*\))+))(?: "[^"\n]*")?\)` +
		`|(?m:^\[[^\]^\n][^\]\n]*\]: +(\S*[./]\S*)\r?$)`)
	fenceLine   = regexp.MustCompile("^[ \t>]*(?:[-*] )?(```+|~~~+)(.*)")
	codeSpan    = regexp.MustCompile("``[^\n]+?``|`[^`\n]+`")
	relatedList = regexp.MustCompile(`(?s)^---\r?\n(?:.*?\n)??related:\r?\n((?: *- [^\n]*\n)+)`)
)

// prose blanks out code.
func prose(text string) string {
	var out strings.Builder
	open := ""
	for line := range strings.Lines(text) {
		switch m := fenceLine.FindStringSubmatch(line); {
		case open == "" && m != nil && !strings.Contains(m[2], "`"):
			open = m[1]
		case open == "":
			out.WriteString(codeSpan.ReplaceAllStringFunc(line, func(string) string { return "code" }))
		case m != nil && strings.HasPrefix(m[1], open) && strings.TrimSpace(m[2]) == "":
			open = ""
		}
	}
	return out.String()
}

type oracle struct {
	byPath map[string]string
	byName map[string][]string
}

func key(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func newOracle(files tree) oracle {
	o := oracle{map[string]string{}, map[string][]string{}}
	for file := range files {
		if !strings.HasSuffix(file, "/") {
			o.byPath[key(file)], o.byName[key(path.Base(file))] = file, append(o.byName[key(path.Base(file))], file)
		}
	}
	for _, same := range o.byName {
		slices.SortFunc(same, func(a, b string) int {
			return cmp.Or(utf8.RuneCountInString(a)-utf8.RuneCountInString(b), cmp.Compare(a, b))
		})
	}
	return o
}

// resolve tries the path from the top, from the note's folder, and then the shortest that ends so.
func (o oracle) resolve(target, from string) string {
	for _, name := range []string{target, target + ".md"} {
		top, near := o.byPath[key(strings.TrimPrefix(name, "/"))], o.byPath[key(path.Join(path.Dir(from), name))]
		found := cmp.Or(top, near)
		if name[0] == '/' {
			found = top
		}
		for _, file := range o.byName[key(path.Base(name))] {
			if found == "" && strings.HasSuffix(key(file), "/"+key(name)) {
				found = file
			}
		}
		if found != "" {
			return found
		}
	}
	return ""
}

// An edge is a link that leads to a file.
type edge struct{ to, anchor string }

func (o oracle) edges(file, text string) (edges []edge) {
	add := func(link string) bool {
		target, anchor, _ := strings.Cut(link, "#")
		if target = strings.TrimSpace(target); target == "" || o.resolve(target, file) == "" {
			return false
		}
		edges = append(edges, edge{o.resolve(target, file), strings.TrimSpace(anchor)})
		return true
	}
	switch strings.ToLower(path.Ext(file)) {
	case ".canvas":
		var canvas struct{ Nodes []struct{ File, Text string } }
		check0(json.Unmarshal([]byte(text), &canvas))
		text = ""
		for _, node := range canvas.Nodes {
			add("/" + node.File)
			text += node.Text + "\n"
		}
	case ".md":
	default:
		return nil
	}
	if m := relatedList.FindStringSubmatch(text); m != nil && strings.HasPrefix(file, "somora/") {
		for item := range strings.Lines(m[1]) {
			if slug := strings.Trim(item, " -\"'\r\n"); !add("/somora/" + slug) {
				add(slug)
			}
		}
	}
	for _, m := range anyLink.FindAllStringSubmatch(prose(text), -1) {
		if link, _, _ := strings.Cut(m[1], "|"); m[1] != "" {
			add(strings.TrimSuffix(link, `\`))
		} else if link, err := url.PathUnescape(m[2] + m[3] + m[4]); err == nil {
			add(link)
		}
	}
	return edges
}

// sameGraph fails unless each link that reached a file before reaches it, or the
// page that took it in, afterwards. It returns how many links it has followed.
func (r *rig) sameGraph(before tree, report *Report) (followed int) {
	r.t.Helper()
	after := r.files()
	was, now := newOracle(before), newOracle(after)
	place, lead, grown := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, m := range report.Moves {
		place[m.From], lead[m.From], grown[m.Into] = m.To, cmp.Or(m.Into, m.To), true
	}
	for file, text := range before {
		to := cmp.Or(place[file], file)
		if _, there := after[to]; !there && !strings.HasSuffix(file, "/") {
			r.t.Fatalf("%s is not at %s", file, to)
		}
		if file == "somora/index.md" {
			continue // it is written anew
		}
		want, got := was.edges(file, text), now.edges(to, after[to])
		for i := range want {
			want[i].to = cmp.Or(lead[want[i].to], want[i].to)
		}
		if grown[to] { // it has gained links
			got = slices.DeleteFunc(slices.Clone(want), func(e edge) bool { return !slices.Contains(got, e) })
		}
		if followed += len(want); !slices.Equal(got, want) {
			for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
				got, want = got[1:], want[1:]
			}
			r.t.Fatalf("%s, now %s: links lead to %v, and not to %v\n%.2000s\nbecame\n%.2000s", file, to, got[:min(3, len(got))], want[:min(3, len(want))], text, after[to])
		}
	}
	return followed
}
