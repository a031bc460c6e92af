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
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/somora/somora/vault/extract"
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
	// Idle says that the tool can do nothing just now, as one that fetches results
	// while no work is out. It can be called, but takes no room in the request.
	// It is asked again after each step, so it must be quick.
	Idle func(*Turn) bool
	// Exposes says that a call could take private text to where no mark follows it.
	// A risky call then asks in any mode.
	Exposes func(*Turn) bool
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

// ErrNoImage marks data that is no picture of a kind that providers take.
var ErrNoImage = errors.New("it is no PNG, JPEG, GIF or WebP image")

// NewImage returns a picture that providers take. Any other would fail the turn.
// A photo is turned upright and made small enough; a screenshot needs neither.
func NewImage(ctx context.Context, data []byte) (image Image, err error) {
	const largeScreenshot = 3 << 20
	image = Image{http.DetectContentType(data), data}
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIME) {
		return Image{}, ErrNoImage
	} else if image.MIME != "image/png" || len(data) > largeScreenshot {
		image.Data, image.MIME, err = extract.Picture(ctx, data, image.MIME)
	}
	return image, err
}

var (
	// ErrPrivate stands in for text that the turn's model may not see.
	ErrPrivate = errors.New("this is private, and only a local model may see it")
	// ErrRefused marks a request that is the caller's to correct.
	ErrRefused = errors.New("not done")
)

// Consent returns what the user must agree to before the call runs, or "", and
// whether private text is at stake.
func (t Tool) Consent(turn *Turn, input json.RawMessage) (risk string, exposes bool) {
	exposes = t.Exposes != nil && t.Exposes(turn)
	if t.Risk == nil || turn.Mode == Auto && !turn.Untrusted() && !exposes {
		return "", false
	}
	if risk = t.Risk(turn, input); risk != "" && exposes {
		return risk + " (which could send private notes anywhere, or save them where any model can read)", true
	}
	return risk, false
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

// Lazy returns a source whose tools are made when they are first asked for, so
// that a process with no turn derives no schema.
func Lazy(build func() List) Source {
	tools := sync.OnceValue(build)
	return SourceFunc(func(context.Context, *Turn) []Tool { return tools() })
}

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
