package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Risky input describes its own risk; see [Tool.Risk].
type Risky interface{ Risk() string }

// New makes a tool whose input is the struct In. Its fields are named by their
// json tags and described by their jsonschema tags; those without omitempty are
// required. If In is [Risky], so is the tool.
func New[In any](name, toolset, description string, run func(context.Context, *Turn, In) (Result, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("input of tool %s: %v", name, err))
	}
	t := Tool{Name: name, Toolset: toolset, Description: strings.TrimSpace(description), Parameters: lean(schema)}
	t.Run = func(ctx context.Context, turn *Turn, input json.RawMessage) (Result, error) {
		in, err := decode[In](schema, input)
		if err != nil {
			return Result{}, err
		}
		return run(ctx, turn, in)
	}
	if _, ok := any(new(In)).(Risky); ok {
		t.Risk = func(_ *Turn, input json.RawMessage) string {
			in, err := decode[In](schema, input)
			if err != nil {
				return "" // it will not run
			}
			return any(&in).(Risky).Risk()
		}
	}
	return t
}

// Choose limits a parameter to some values, in the schema that the model sees.
func (t Tool) Choose(parameter string, values ...string) Tool {
	t.Parameters["properties"].(map[string]any)[parameter].(map[string]any)["enum"] = values
	return t
}

// Reading marks a tool that changes nothing, so that its calls may overlap.
func (t Tool) Reading() Tool {
	t.Parallel = true
	return t
}

// IdleIf sets [Tool.Idle].
func (t Tool) IdleIf(idle func(*Turn) bool) Tool {
	t.Idle = idle
	return t
}

// lean keeps the keywords that every model server understands.
func lean(s *jsonschema.Schema) map[string]any {
	out := map[string]any{}
	if kind := kindOf(s); kind != "" {
		out["type"] = kind
	}
	if s.Description != "" {
		out["description"] = s.Description
	}
	if s.Items != nil {
		out["items"] = lean(s.Items)
	}
	if kindOf(s) == "object" && (s.AdditionalProperties == nil || s.AdditionalProperties.Not == nil) {
		out["additionalProperties"] = true // a map, not a struct
	} else if kindOf(s) == "object" {
		properties := map[string]any{}
		for name, property := range s.Properties {
			properties[name] = lean(property)
		}
		out["properties"] = properties
	}
	if len(s.Required) > 0 {
		out["required"] = s.Required
	}
	return out
}

func kindOf(s *jsonschema.Schema) string {
	if len(s.Types) > 0 {
		return s.Types[len(s.Types)-1] // the first is "null"
	}
	return s.Type
}

// decode reads a call's arguments. Small models quote numbers, truth values and
// lists, and send null for what they leave out; all of that is understood.
func decode[In any](schema *jsonschema.Schema, input json.RawMessage) (in In, err error) {
	var fields map[string]json.RawMessage
	if len(bytes.TrimSpace(input)) > 0 && json.Unmarshal(input, &fields) != nil {
		return in, errors.New("the arguments must be one JSON object")
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		property, known := schema.Properties[name]
		if !known {
			return in, fmt.Errorf("there is no parameter %q; the parameters are: %s", name, strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "))
		}
		var quoted string
		if kind := kindOf(property); kind != "string" && kind != "" && json.Unmarshal(fields[name], &quoted) == nil {
			if quoted == "" {
				delete(fields, name)
			} else if json.Valid([]byte(quoted)) {
				fields[name] = json.RawMessage(quoted)
			}
		}
	}
	for _, name := range schema.Required {
		if fields[name] == nil {
			return in, fmt.Errorf("the parameter %q is missing", name)
		}
	}
	if input, err = json.Marshal(fields); err == nil {
		err = json.Unmarshal(input, &in)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && schema.Properties[wrong.Field] != nil {
		err = fmt.Errorf("the parameter %q must be of the type %s", wrong.Field, kindOf(schema.Properties[wrong.Field]))
	}
	return in, err
}
