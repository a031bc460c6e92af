package tool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestFilter(t *testing.T) {
	for i, c := range []struct {
		filter Filter
		want   bool
	}{
		{Filter{Allow: []string{}}, true},
		{Filter{Only: [][]string{{}}}, false},
		{Filter{Only: [][]string{{"file_*"}}}, true},
		{Filter{Deny: []string{"Toolset:File"}}, false},
		{Filter{Deny: []string{"file_*"}}, false},
		{Filter{Allow: []string{"exec"}}, false},
		{Filter{Allow: []string{"file_read"}, Deny: []string{"toolset:file"}}, true},
		{Filter{Allow: []string{"toolset:file"}, Deny: []string{"file_read"}}, false},
		{Filter{Allow: []string{"*"}, Within: &Filter{Deny: []string{"file_*"}}}, false},
	} {
		if got := c.filter.Allows("file_read", "file"); got != c.want {
			t.Errorf("case %d: %v", i, got)
		}
	}
}

type sample struct {
	Text  string `json:"text"`
	Count int    `json:"count,omitempty"`
	Flag  bool   `json:"flag,omitempty"`
}

func (s sample) Risk() string { return "say " + s.Text }

func echo() Tool {
	return New("echo", "", "", func(_ context.Context, _ *Turn, in sample) (Result, error) {
		return Result{Text: fmt.Sprint(in), Private: in.Flag, Addresses: Addresses(in.Text)}, nil
	})
}

func TestArgumentsOfSmallModels(t *testing.T) {
	for input, want := range map[string]string{
		`{"text":"5","count":"5","flag":"true"}`: "{5 5 true}",
		`{"text":"","count":"","flag":null}`:     "{ 0 false}",
		``:                                       `"text" is missing`,
		`[]`:                                     "one JSON object",
		`{"txt":"a"}`:                            "the parameters are: count, flag, text",
		`{"text":"a","count":"many"}`:            `"count" must be of the type integer`,
	} {
		result, err := echo().Call(t.Context(), &Turn{Local: true}, []byte(input))
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", input, got)
		}
	}
}

func TestMarksAndConsent(t *testing.T) {
	private := []byte(`{"text":"x","flag":true}`)
	turn := &Turn{Mode: Auto}
	if result, err := echo().Call(t.Context(), turn, private); !errors.Is(err, ErrPrivate) || result.Text != "" || turn.Private() {
		t.Errorf("a remote model got %q, %v", result.Text, err)
	}
	turn.Local = true
	if _, err := echo().Call(t.Context(), turn, private); err != nil || !turn.Private() {
		t.Errorf("the turn is not private: %v", err)
	}
	asks := func(with Tool, turn *Turn) string { risk, _ := with.Consent(turn, private); return risk }
	leaky := echo()
	leaky.Exposes = (*Turn).Private
	if !strings.Contains(asks(leaky, turn), "private notes") || asks(leaky, &Turn{Mode: Auto}) != "" {
		t.Error("in the mode auto, only a call that exposes private text should ask")
	}
	if asks(echo(), turn) != "" || asks(echo(), &Turn{}) != "say x" {
		t.Error("only the mode ask should ask")
	}
	if turn.Mark(false, true); asks(echo(), turn) == "" {
		t.Error("an untrusted turn does not ask")
	}
	if Ask.Narrow(Auto) != Ask || Mode("").Narrow(Auto) != Ask || Auto.Narrow(Ask) != Ask || Auto.Narrow("") != Auto {
		t.Error("a wish widens the mode")
	}
}

func TestAnEchoedAddressIsNotGiven(t *testing.T) {
	turn := new(Turn)
	turn.See("See [it](https://example.com/a_(b)), or https://example.com/c#top.")
	if _, err := echo().Call(t.Context(), turn, []byte(`{"text":"https://example.com/made-up https://example.com/c"}`)); err != nil {
		t.Fatal(err)
	}
	turn.wrote([]byte(`{"list":[{"in":"https:\/\/example.com/deep"}]}`))
	turn.given([]string{"https://example.com/deep"}, true)
	for address, want := range map[string]bool{"/deep": false, "/a_(b)": true, "/c": true, "/c?x=1": false, "/made-up": false} {
		if turn.Saw("https://example.com"+address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestSpill(t *testing.T) {
	home, turn, text := t.TempDir(), &Turn{Agent: "a"}, "start"+strings.Repeat("ä", 5000)+"end"
	turn.Mark(true, false)
	spill := func() string {
		shown := Spill(home, turn, text, 1000)
		if len(shown) > 1000 || !strings.HasPrefix(shown, "start") || !strings.HasSuffix(shown, "end") {
			t.Fatal(shown)
		}
		return regexp.MustCompile(`is in (.*);`).FindStringSubmatch(shown)[1]
	}
	path := spill()
	data, _ := os.ReadFile(path)
	if private, untrusted := SpillMarks(path); string(data) != text || !private || untrusted {
		t.Errorf("%s has %d bytes", path, len(data))
	}
	if old := time.Now().AddDate(0, 0, -8); os.Chtimes(path, old, old) != nil {
		t.Fatal("cannot age the file")
	}
	fresh := spill()
	if left, _ := filepath.Glob(filepath.Join(home, OutputDir, "a", "*")); len(left) != 1 || left[0] != fresh {
		t.Errorf("left: %v", left)
	}
}

func TestPagesAddUpToTheText(t *testing.T) {
	notice := regexp.MustCompile(`\[\d+ lines in all; go on with offset=(\d+)]$|\n\[the line is longer; go on with offset=(\d+), column=(\d+)]$`)
	rapid.Check(t, func(t *rapid.T) {
		var text, got string
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 300), 1, 20).Draw(t, "lengths") {
			text += strings.Repeat("aé漢", n) + "\n"
		}
		turn := &Turn{Room: rapid.IntRange(300, 2000).Draw(t, "room")}
		for page := (Page{Line: 1}); page.Line > 0; {
			part, err := page.Of(turn, text)
			if err != nil || len(part) > turn.Room {
				t.Fatalf("%d bytes, %v", len(part), err)
			}
			got, page = got+notice.ReplaceAllString(part, ""), Page{}
			if m := notice.FindStringSubmatch(part); m != nil {
				_, _ = fmt.Sscan(m[1]+m[2], &page.Line)
				_, _ = fmt.Sscan(m[3], &page.Column)
			}
		}
		if got != text {
			t.Fatalf("got %d bytes of %d", len(got), len(text))
		}
	})
}
