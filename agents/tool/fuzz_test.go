package tool

import (
	"encoding/json"
	"strings"
	"testing"
)

// What the user is asked about is what runs, however the arguments are spelled.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"text":"a","count":"5"}`, `{"text":"a","text":"b"}`, `{"Text":"a"}`, `{"text":null}`, `{"text":"a","flag":"[1]"}`, `null`, `[`} {
		f.Add([]byte(seed))
	}
	tool := echo()
	f.Fuzz(func(t *testing.T, input []byte) {
		turn := &Turn{Local: true}
		risk, _ := tool.Consent(turn, input)
		result, err := tool.Call(t.Context(), turn, input)
		if (err == nil) != (risk != "") {
			t.Fatalf("asked %q, but the call gives %v", risk, err)
		} else if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		var shown string
		if json.Unmarshal(input, &fields) != nil || json.Unmarshal(fields["text"], &shown) != nil || risk != "say "+shown || !strings.HasPrefix(result.Text, "{"+shown+" ") {
			t.Fatalf("asked %q, shown %q, ran %q", risk, shown, result.Text)
		}
		for _, address := range Addresses(shown) {
			if turn.Saw(address) {
				t.Fatalf("%s was made up, and counts as given", address)
			}
		}
	})
}

func FuzzFilters(f *testing.F) {
	f.Add("file_*", "toolset:file", "*", "file_read")
	f.Add("[", " FILE_READ ", "mcp__*", "file_read")
	f.Fuzz(func(t *testing.T, allow, deny, only, name string) {
		a, b := Filter{Allow: strings.Fields(allow), Deny: []string{deny}}, Filter{Only: [][]string{{only}}, Within: &Filter{Deny: []string{allow}}}
		want := a.Allows(name, "file") && b.Allows(name, "file")
		if a.And(b).Allows(name, "file") != want || b.And(a).Allows(name, "file") != want {
			t.Fatal("two filters together allow another set than each does")
		}
	})
}
