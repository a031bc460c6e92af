package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
)

type canvasNode struct {
	Text, File, Subpath, Label string
	X, Y                       float64
}

// Canvas reads a JSON Canvas as a note: its cards and the labels of its groups
// from top to bottom, then the labels of its edges. Cards that show a file are
// links. Only Lines, Links and Tags are set. A canvas has no lines to point at,
// so they are numbered as if the cards stood under one another, and links have
// no spans.
func Canvas(data []byte) (*note.Note, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	var canvas struct{ Nodes, Edges []canvasNode }
	if strings.TrimSpace(text) != "" { // a new canvas is an empty file
		if err := json.Unmarshal([]byte(text), &canvas); err != nil {
			return nil, fmt.Errorf("the canvas is damaged (%w): open it in Obsidian and save it again", err)
		}
	}
	slices.SortStableFunc(canvas.Nodes, func(a, b canvasNode) int {
		return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X))
	})
	whole := &note.Note{}
	line, block := 0, 0
	for _, node := range slices.Concat(canvas.Nodes, canvas.Edges) {
		if node.File != "" {
			line++
			whole.Links = append(whole.Links, note.Link{
				Target: node.File, Anchor: strings.TrimPrefix(node.Subpath, "#"), Embed: true, Line: line,
			})
		}
		source := cmp.Or(node.Text, node.Label)
		if source == "" {
			continue
		}
		// Each by itself, so that a fence left open on one cannot take in the next.
		card := note.Parse([]byte(source))
		for _, l := range card.Lines {
			l.No, l.Block = l.No+line, l.Block+block
			whole.Lines = append(whole.Lines, l)
		}
		for _, l := range card.Links {
			l.Line, l.Span, l.TargetSpan = l.Line+line, note.Span{}, note.Span{}
			whole.Links = append(whole.Links, l)
		}
		whole.Tags = append(whole.Tags, card.Tags...)
		line += card.LineAt(len(source)) + 1
		if len(card.Lines) > 0 {
			block += card.Lines[len(card.Lines)-1].Block
		}
	}
	slices.Sort(whole.Tags)
	whole.Tags = slices.Compact(whole.Tags)
	return whole, nil
}
