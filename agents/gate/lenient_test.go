package gate

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/somora/somora/agents/engine"
)

func TestSlipsWithOneReadingAreMended(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(`{"type":"object","required":["items"],"properties":{"items":{"type":"array","items":{"type":"object",
		"required":["do"],"properties":{"do":{"type":"string","enum":["keep"]},"n":{"type":"integer"},"isNew":{"type":"boolean"}}}}}}`), &schema); err != nil {
		t.Fatal(err)
	}
	rules, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for reply, want := range map[string]string{
		`{"Items":{"DO":" Keep","n":"3","is_new":"True"}}`: `{"items":[{"do":"keep","isNew":true,"n":3}]}`,
		"```json\n[{\"do\":\"keep\",\"n\":null}]\n```":     `{"items":[{"do":"keep"}]}`,
		`{"items":[{"do":"keep","Do":"drop"}]}`:            `{"items":[{"do":"keep"}]}`,
		`[]`:                                               `{"items":[]}`,
		`{"items":null}`:                                   "",
		`{"items":[{"do":"kee"}]}`:                         "",
		`{"items":[{"do":"keep","n":"three"}]}`:            "",
		`[{"do":"keep"}`:                                   "",
	} {
		if got, _ := decision(engine.Reply{Text: reply}, rules, nil); string(got) != want {
			t.Errorf("%s gave %s, want %s", reply, got, want)
		}
	}
}
