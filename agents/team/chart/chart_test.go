package chart

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/somora/somora/templates"
)

const sample = `version: 1
principal: {name: Me, title: Owner, about: "Likes\nshort answers"}
rules: Ask before buying.
agents:
  Lead: {reports_to: me, title: Chief}
  gone: {reports_to: lead}
  scout:
    reports_to: Gone
    involve_for: [maps, trails]
    not_for: cooking
    notes: Slow on Mondays
  cook: {reports_to: lead}
  helper: {reports_to: scout}
`

func TestRender(t *testing.T) {
	const want = `# Team

The user: Me, Owner. Likes short answers
You report to lead. Your peers: cook. Reporting to you: helper.

- lead (Chief)
  - scout (you): for maps, trails. Not for cooking. Slow on Mondays
    - helper
  - cook (takes no work from you): Feeds all
- guest

Rules:
- Ask before buying.`
	members := []Member{{Name: "lead"}, {Name: "scout"}, {Name: "cook", Description: "Feeds all", Closed: true}, {Name: "helper"}, {Name: "guest"}}
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "---\n\n" + sample + "\n\n"} {
		c, err := Parse([]byte(text))
		if got := c.Render("scout", members); err != nil || got != want {
			t.Errorf("%v\n%s", err, got)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"agents: {a: {reports_to: b}, b: {reports_to: a}}": "circle (a → b → a)",
		"agents: {a: {reports_to: a}}":                     "circle (a → a)",
		"agents: {a: {reports_to: z}}":                     `names "z"`,
		"agents:\n  a:\n    boss: b":                       "line 3: field boss not found",
		"agents: {a: {}, A: {}}":                           "a twice",
		"agents: [a, b]":                                   "line 1",
		"version: 2":                                       "newer somora",
		strings.Repeat("#", maxBytes+1):                    "larger than",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %s", text, err, want)
		}
	}
}

func TestSparseFilesAreValid(t *testing.T) {
	starter, _ := fs.ReadFile(templates.Team(), "team.yaml")
	for text, agents := range map[string]int{"": 0, "# nothing yet\n": 0, "agents:\n  a:\nrules:\n": 1, string(starter): 6} {
		if c, err := Parse([]byte(text)); err != nil || len(c.Agents) != agents {
			t.Errorf("%.40q gave %v, %v", text, c, err)
		}
	}
}
