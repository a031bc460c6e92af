// Package tool says what a tool is, what it may know of the turn that calls it,
// and what the home's config allows. The tools live in the packages below it.
//
// A turn asks its sources for tools, keeps those that [Offer] lets through, gets
// the user's consent where [Tool.Consent] asks for it, and runs each call with
// [Tool.Call]. An error is text for the model: it says what to do instead.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// A Tool is something that a model may call.
type Tool struct {
	Name        string
	Toolset     string
	Description string
	Parameters  map[string]any // a JSON Schema

	// Parallel lets its calls run beside the others of one step.
	Parallel bool
	// Timeout replaces the loop's limit for one call, if it is not zero.
	Timeout time.Duration
	// Offered says whether the turn may use the tool. Nil means always.
	Offered func(*Turn) bool
	// Risk describes a call that the user may want to stop, such as "run `make`".
	// It is nil, or returns "", for a harmless one.
	Risk func(*Turn, json.RawMessage) string
	// Run does the work. Turns use [Tool.Call].
	Run func(context.Context, *Turn, json.RawMessage) (Result, error)
}

// A Result is what a call gives the model.
type Result struct {
	Text   string
	Images []Image

	Private   bool     // only local models may see it
	Untrusted bool     // strangers wrote it
	Sources   []string // the vault paths that it draws on
	Files     []string // what the call wrote: vault paths, or absolute ones
	Addresses []string // the web addresses in it that no model can have written
}

// An Image is a picture for a model with vision.
type Image struct {
	MIME string
	Data []byte
}

// ErrPrivate stands in for text that the turn's model may not see.
var ErrPrivate = errors.New("this is private, and only a local model may see it")

// Consent returns what the user must agree to before the call runs, or "".
func (t Tool) Consent(turn *Turn, input json.RawMessage) string {
	if t.Risk == nil || turn.Mode == Auto && !turn.Untrusted() {
		return ""
	}
	return t.Risk(turn, input)
}

// Call runs the tool and passes the result's marks on to the turn, also with an
// error. It withholds a private result from a model that is not local.
func (t Tool) Call(ctx context.Context, turn *Turn, input json.RawMessage) (Result, error) {
	if t.Offered != nil && !t.Offered(turn) {
		return Result{}, errors.New(t.Name + " is not available in this conversation")
	}
	turn.wrote(input)
	result, err := t.Run(ctx, turn, input)
	if result.Private && !turn.Local {
		return Result{}, ErrPrivate
	}
	turn.Mark(result.Private, result.Untrusted)
	turn.given(result.Addresses, true)
	return result, err
}

// A Source gives the tools that it has just now. It is asked once in each turn.
type Source interface {
	Tools(ctx context.Context, turn *Turn) []Tool
}

// A List is a source whose tools never change.
type List []Tool

// Tools implements [Source].
func (l List) Tools(context.Context, *Turn) []Tool { return l }

// SourceFunc makes a function a [Source].
type SourceFunc func(ctx context.Context, turn *Turn) []Tool

// Tools implements [Source].
func (f SourceFunc) Tools(ctx context.Context, turn *Turn) []Tool { return f(ctx, turn) }

// Offer returns the tools that the turn may use, sorted by name so that
// providers can cache the prompt. Of two with one name, the first counts.
func Offer(ctx context.Context, turn *Turn, sources ...Source) []Tool {
	var tools []Tool
	for _, source := range sources {
		for _, t := range source.Tools(ctx, turn) {
			if turn.Tools.Allows(t.Name, t.Toolset) && (t.Offered == nil || t.Offered(turn)) {
				tools = append(tools, t)
			}
		}
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b Tool) bool { return a.Name == b.Name })
}
