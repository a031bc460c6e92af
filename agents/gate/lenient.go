package gate

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Renamer is the target of a decision that knows other names for its fields,
// as small models give them. It changes the reply before that meets the schema.
type Renamer interface{ Rename(reply map[string]any) }

// conform mends the slips in a value that can be read in only one way: the case
// of a key or a choice, null for a field that is left out, a number or truth
// value in quotes, and one item for a list of them.
func conform(value any, schema *jsonschema.Schema) any {
	if schema == nil {
		return value
	}
	switch text, isText := value.(string); {
	case schema.Type == "array" && value != nil && value != "":
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for i := range list {
			list[i] = conform(list[i], schema.Items)
		}
		return list
	case isText && schema.Type == "string":
		for _, choice := range schema.Enum {
			if name, ok := choice.(string); ok && strings.EqualFold(name, strings.TrimSpace(text)) && !slices.Contains(schema.Enum, value) {
				return name
			}
		}
	case isText && slices.Contains([]string{"integer", "number", "boolean"}, schema.Type):
		var parsed any
		if json.Unmarshal([]byte(strings.ToLower(text)), &parsed) == nil {
			return parsed
		}
	}
	if fields, ok := value.(map[string]any); ok {
		conformFields(fields, schema)
	}
	return value
}

func conformFields(fields map[string]any, schema *jsonschema.Schema) {
	for name, field := range schema.Properties {
		var spellings []string
		for key := range fields {
			if strings.EqualFold(strings.ReplaceAll(key, "_", ""), strings.ReplaceAll(name, "_", "")) {
				spellings = append(spellings, key)
			}
		}
		if len(spellings) != 1 {
			// Decoding ignores case, and would take one that the schema has not checked.
			for _, key := range spellings {
				if key != name {
					delete(fields, key)
				}
			}
			spellings = []string{name}
		}
		value, given := fields[spellings[0]]
		delete(fields, spellings[0])
		switch {
		case value != nil:
			fields[name] = conform(value, field)
		case given && field.Type == "string" && field.Enum == nil:
			fields[name] = ""
		}
	}
}

// wrapList returns a reply that is a bare list as the object that the schema
// wants, if that needs only one field and it is a list.
func wrapList(reply string, schema *jsonschema.Schema) string {
	list := strings.Trim(strings.TrimPrefix(strings.TrimSpace(reply), "```json"), "` \r\n")
	if len(schema.Required) != 1 || !strings.HasPrefix(list, "[") || !json.Valid([]byte(list)) {
		return reply
	}
	name := schema.Required[0]
	if field := schema.Properties[name]; field == nil || field.Type != "array" {
		return reply
	}
	return `{"` + name + `":` + list + "}"
}
