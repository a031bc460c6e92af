package wiki

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// The defaults of [Snapshot.Overview].
const (
	OverviewMaxChars = 4000
	OverviewSections = 30
)

const recentUpdates = 10

// An Entry is a line of the monthly log.
type Entry struct {
	Slug     string
	Summary  string
	Promoted bool // the page is new
}

// Record ends a run. It logs the entries and brings the structure file and the
// index up to date. With nothing new it writes nothing.
func (w *Wiki) Record(run vault.Run, entries ...Entry) error {
	return w.write(func(s *Snapshot) error { return w.record(run, s, entries) })
}

func (w *Wiki) record(run vault.Run, s *Snapshot, entries []Entry) (err error) {
	if len(s.Pages) > 0 {
		if err = cmp.Or(w.log(run, s.Public(), entries), w.saveStructure(run, s)); err == nil {
			s, err = w.Snapshot()
		}
	}
	if err != nil {
		return err
	}
	file := s.ownFile("index", "_index")
	if len(s.Pages) == 0 && s.parsed[file] == nil {
		return nil
	}
	body := s.Public().listing(160) + s.Public().recent()
	return w.put(run, file, func(old []byte) []byte {
		own, listed := splitIndex(old)
		if old != nil && listed == body {
			return old
		}
		now := s.options.Now().UTC().Format("2006-01-02 15:04")
		return fmt.Appendf(nil, "%s\n\n%s: %s UTC\n%s", cmp.Or(own, "# "+s.Wording.IndexTitle), s.Wording.LastUpdate, now, body)
	})
}

// splitIndex returns what somora has listed below the time of the last update,
// and all else: what stands above it, and any other line from below.
func splitIndex(src []byte) (own, listed string) {
	var above, strays, below strings.Builder
	stamped := false
	for text := range strings.Lines(string(src)) {
		bare := strings.TrimSpace(text)
		isStamp := func(w *Wording) bool {
			return strings.HasPrefix(bare, w.LastUpdate+": ") && strings.Contains(bare, " UTC")
		}
		switch {
		case !stamped && (isStamp(wordings()[0]) || isStamp(wordings()[1])):
			stamped = true
		case !stamped:
			above.WriteString(text)
		case bare == "" || patterns().listed.MatchString(bare):
			below.WriteString(bare + "\n")
		default:
			strays.WriteString(text)
		}
	}
	return strings.Trim(strings.TrimRight(above.String(), "\r\n")+"\n\n"+strays.String(), "\r\n"), below.String()
}

func (w *Wiki) log(run vault.Run, s *Snapshot, entries []Entry) error {
	lists := map[bool][]line{}
	for _, e := range entries {
		if p, err := s.Page(e.Slug); err == nil {
			lists[e.Promoted] = append(lists[e.Promoted], line{text: "- " + s.Link(p) + " — " + oneLine(note.Shorten(cmp.Or(e.Summary, p.Title), 300))})
		}
	}
	if len(lists) == 0 {
		return nil
	}
	now := s.options.Now().UTC()
	month := now.Format("2006-01")
	return w.put(run, s.ownFile("logs/"+month, "logs/"+month+"-wiki"), func(old []byte) []byte {
		if old == nil {
			old = fmt.Appendf(nil, "# %s %s %d\n", s.Wording.LogTitle, s.Wording.Months[now.Month()-1], now.Year())
		}
		d := parseDocument(old)
		d.insertBlock(len(d.lines), line{text: "## " + now.Format(time.DateOnly)})
		for i, heading := range []string{"### Promoted", "### Updated"} {
			if list := lists[i == 0]; len(list) > 0 {
				d.insertBlock(len(d.lines), append([]line{{text: heading}}, list...)...)
			}
		}
		return d.bytes()
	})
}

// recent returns the index's last section, from the monthly logs.
func (s *Snapshot) recent() string {
	var entries []string
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(s.parsed))) {
		if vault.Parent(file) != s.Dir+"/logs" || len(entries) >= recentUpdates {
			continue
		}
		var month []string
		day := ""
		for text := range strings.Lines(s.parsed[file].Body()) {
			if date, ok := strings.CutPrefix(text, "## "); ok {
				day = strings.TrimSpace(date)
			} else if entry, ok := strings.CutPrefix(text, "- "); ok && day != "" {
				month = append(month, day+": "+strings.TrimSpace(entry))
			}
		}
		for _, entry := range slices.Backward(month) {
			if len(entries) == recentUpdates {
				break
			}
			if refs := links.Refs(file, []byte(entry)); len(refs) > 0 {
				if target, _ := s.resolver.Follow(refs[0], file, s.Dir); s.byPath[target] != nil {
					entries = append(entries, "- "+entry+"\n")
				}
			}
		}
	}
	if len(entries) == 0 {
		return ""
	}
	return "\n## " + s.Wording.Recent + "\n" + strings.Join(entries, "")
}

type indexSection struct {
	name  string
	pages []*Page
}

// sections groups the pages by their top folder.
func (s *Snapshot) sections() (sections []indexSection) {
	byTop := map[string][]*Page{}
	for _, p := range s.Pages {
		top, _, _ := strings.Cut(p.Folder(), "/")
		byTop[top] = append(byTop[top], p)
	}
	for _, top := range slices.Sorted(maps.Keys(byTop)) {
		if first, width := utf8.DecodeRuneInString(top); top != "" {
			sections = append(sections, indexSection{oneLine(string(unicode.ToUpper(first)) + top[width:]), byTop[top]})
		}
	}
	if pages := byTop[""]; pages != nil {
		sections = append(sections, indexSection{s.Wording.Other, pages})
	}
	return sections
}

// listing names every page, with a description of that length unless it is 0.
func (s *Snapshot) listing(length int) string {
	var b strings.Builder
	unlink := strings.NewReplacer("[", "(", "]", ")")
	for _, section := range s.sections() {
		b.WriteString("\n## " + section.name + "\n")
		for _, p := range section.pages {
			b.WriteString("- " + s.Link(p))
			if text := p.Description(); length > 0 && text != "" {
				b.WriteString(" — " + oneLine(unlink.Replace(note.Shorten(text, length))))
			}
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// Overview says which topics the wiki holds, in at most maxChars characters: the
// whole index, else shorter descriptions, else bare links, else the largest
// sections with their counts. It never lists only some of the pages. Zero
// arguments mean the defaults; an empty wiki gives "". For a remote model, call
// it on [Snapshot.Public].
func (s *Snapshot) Overview(maxChars, maxSections int) string {
	maxChars, maxSections = cmp.Or(maxChars, OverviewMaxChars), cmp.Or(maxSections, OverviewSections)
	fits := func(text string) bool { return utf8.RuneCountInString(text) <= maxChars }
	if len(s.Pages) == 0 {
		return ""
	}
	if len(s.Pages)*len("- [[a]]\n") <= maxChars {
		for _, text := range []string{s.listing(160) + s.recent(), s.listing(60), s.listing(0)} {
			if text = strings.TrimSpace(text); fits(text) {
				return text
			}
		}
	}
	sections := s.sections()
	slices.SortStableFunc(sections, func(a, b indexSection) int { return len(b.pages) - len(a.pages) })
	for shown := min(len(sections), maxSections); shown >= 0; shown-- {
		text, rest := "", len(s.Pages)
		for _, section := range sections[:shown] {
			text, rest = text+fmt.Sprintf("- %s (%d)\n", section.name, len(section.pages)), rest-len(section.pages)
		}
		if rest > 0 {
			text += fmt.Sprintf("- … (%d)", rest)
		}
		if text = strings.TrimSpace(text); fits(text) {
			return text
		}
	}
	return ""
}
