package persona

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/somora/somora/agents/engine"
)

// setSampling sets one key, by the name that [engine.Sampling] gives it.
func setSampling(sampling *engine.Sampling, name string, node ast.Node) error {
	var text string
	var value any
	if err := decode(node, &text); err != nil {
		var list []string
		if err := decode(node, &list); err != nil {
			return err
		}
		value = list
	} else if number, err := strconv.ParseFloat(text, 64); err == nil && name != "stop" {
		value = number
	} else {
		value = []string{text}
	}
	data, err := json.Marshal(map[string]any{name: value})
	if err != nil {
		return errors.New("must be a number")
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(sampling)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("must be a number (%s), with a dot for decimals", wrong.Type)
	} else if err != nil {
		return errNoEffect
	}
	return nil
}
