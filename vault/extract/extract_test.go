package extract_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/vault/extract"
)

func TestText(t *testing.T) {
	for data, want := range map[string]string{
		"":                      "",
		"é\r\n":                 "é\r\n",
		"\ufeffé":               "é",
		"\xff\xfe\xe9\x00a\x00": "éa",
		"\xfe\xff\x00\xe9\x00a": "éa",
		"caf\xe9":               "caf\ufffd",
		"\ufeffcaf\xe9":         "caf\ufffd",
	} {
		if got, err := extract.Text([]byte(data)); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", data, got, err, want)
		}
	}
	if _, err := extract.Text([]byte("\x89PNG\r\n\x1a\n\x00\x00")); !errors.Is(err, extract.ErrBinary) {
		t.Errorf("a picture gave %v", err)
	}
}

func TestCanvas(t *testing.T) {
	n, err := extract.Canvas([]byte("\ufeff" + `{"nodes": [
		{"type": "text", "x": 0, "y": 50, "text": "# Pump\nSee [[Boiler]] #Heat"},
		{"type": "text", "x": 0, "y": 10, "text": "~~~\nopen"},
		{"type": "group", "x": 0, "y": -5, "label": "Cellar"},
		{"type": "link", "x": 0, "y": 60, "url": "https://example.org"},
		{"type": "file", "x": 0, "y": 70, "file": "House/C# plan.md", "subpath": "#Costs"}
	], "edges": [{"fromNode": "a", "toNode": "b", "label": "feeds"}, {}]}`))
	if err != nil {
		t.Fatal(err)
	}
	got, blocks := n.Tags, map[int]bool{}
	for _, l := range n.Lines {
		got, blocks[l.Block] = append(got, fmt.Sprint(l.No, " ", l.Text)), true
	}
	for _, l := range n.Links {
		got = append(got, l.Target+">"+l.Anchor)
	}
	want := []string{"heat", "1 Cellar", "4 open", "6 Pump", "7 See Boiler #Heat", "10 feeds", "Boiler>", "House/C# plan.md>Costs"}
	if !slices.Equal(got, want) || len(blocks) != len(n.Lines) {
		t.Errorf("got %q in %d blocks, want %q", got, len(blocks), want)
	}
	if n, err := extract.Canvas(nil); err != nil || len(n.Lines) > 0 {
		t.Errorf("an empty canvas gave %v, %v", n, err)
	}
	if _, err := extract.Canvas([]byte(`{"nodes": [`)); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("a cut canvas gave %v", err)
	}
}
