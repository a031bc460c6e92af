package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/somora/somora/agents/engine"
)

// ErrUndecided means that a model did not give a usable decision, though asked
// again. The provider works, so a batch can go on with its next item.
var ErrUndecided = errors.New("the model gave no usable JSON")

// Decide asks for one JSON object that follows schema, and decodes it into out.
// The schema is anything that encodes as a JSON Schema, a json.RawMessage
// included. JSON in a fence or amid prose is found, and slips that have one
// reading are mended; a reply that is cut off or
// breaks the schema is asked for once more, and never reaches out. The Reply
// says who decided, and sums the usage.
func (g *Gate) Decide(ctx context.Context, call Call, system, prompt string, schema, out any) (Reply, error) {
	return g.DecideWith(ctx, call, engine.Request{System: system, Messages: []engine.Message{{Role: engine.User, Text: prompt}}}, schema, out)
}

// DecideWith is [Gate.Decide] for a request with a thinking level, sampling or images.
func (g *Gate) DecideWith(ctx context.Context, call Call, req engine.Request, schema, out any) (Reply, error) {
	text, err := json.Marshal(schema)
	var parsed jsonschema.Schema
	if err = errors.Join(err, json.Unmarshal(text, &parsed), json.Unmarshal(text, &req.Schema)); err != nil {
		return Reply{}, fmt.Errorf("schema: %w", err)
	}
	rules, err := parsed.Resolve(nil)
	if err != nil {
		return Reply{}, fmt.Errorf("schema: %w", err)
	}
	// Servers that enforce a schema do not all show it to the model.
	req.System = strings.TrimSpace(req.System + "\n\nReply with one JSON object and nothing else. It must follow this JSON Schema:\n" + string(text))
	var spent engine.Usage
	for again := false; ; again = true {
		reply, err := g.Chat(ctx, call, req, nil)
		spent = spent.Plus(reply.Usage)
		if reply.Usage = spent; err != nil {
			return reply, err
		}
		object, fault := decision(reply.Reply, rules, out)
		if fault == nil {
			if fault = json.Unmarshal(object, out); fault == nil {
				return reply, nil
			}
		}
		if again {
			return reply, fmt.Errorf("%s: %w: %w", reply.Model, ErrUndecided, fault)
		}
		// The bad reply is not sent back: it may fill a small window, and invites a copy.
		req.Messages = append([]engine.Message(nil), req.Messages...)
		req.Messages[len(req.Messages)-1].Text += fmt.Sprintf("\n\nAn earlier reply could not be used: %.300v. Reply with one complete, short JSON object that follows the schema.", fault)
	}
}

// decision finds the one object in a reply that follows the rules.
func decision(reply engine.Reply, rules *jsonschema.Resolved, out any) (found json.RawMessage, fault error) {
	objects, cut := engine.JSONObjects(wrapList(reply.Text, rules.Schema()))
	if cut || reply.Cut != "" {
		return nil, errors.New("it was cut off")
	}
	fault = errors.New("it held no valid JSON object")
	for _, object := range objects {
		var value map[string]any
		err := json.Unmarshal(object, &value)
		if renamer, ok := out.(Renamer); ok && err == nil {
			renamer.Rename(value)
		}
		if err = cmp.Or(err, rules.Validate(conform(value, rules.Schema()))); err == nil {
			object, err = json.Marshal(value)
		}
		switch {
		case err != nil:
			fault = err
		case found != nil && !bytes.Equal(found, object):
			return nil, errors.New("it held several different answers")
		default:
			found = object
		}
	}
	if found == nil {
		return nil, fault
	}
	return found, nil
}
