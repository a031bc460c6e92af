package dreams

// Object returns the JSON Schema of an object.
func Object(fields map[string]any, required ...string) map[string]any {
	return map[string]any{"type": "object", "properties": fields, "required": required}
}

// Choice returns the JSON Schema of one of some texts or, with none, of any text.
func Choice(values ...string) map[string]any {
	if len(values) == 0 {
		return map[string]any{"type": "string"}
	}
	return map[string]any{"type": "string", "enum": values}
}
