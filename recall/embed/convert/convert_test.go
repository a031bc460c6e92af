package convert

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

const smallConfig = `{"model_type": "bert", "vocab_size": 2, "max_position_embeddings": 2, "hidden_size": 2,
"intermediate_size": 2, "num_hidden_layers": 1, "num_attention_heads": 1}`

// smallHeader lays all tensors of that model over the same 16 bytes.
func smallHeader() string {
	var tensors []string
	add := func(name, shape string, size int) {
		tensors = append(tensors, fmt.Sprintf(`%q:{"dtype":"F32","shape":[%s],"data_offsets":[0,%d]}`, name, shape, size))
	}
	for _, name := range []string{"word", "position", "token_type"} {
		add("embeddings."+name+"_embeddings.weight", "2,2", 16)
	}
	const layer = "encoder.layer.0."
	for name := range strings.FieldsSeq("attention.self.query attention.self.key attention.self.value attention.output.dense intermediate.dense output.dense") {
		add(layer+name+".weight", "2,2", 16)
		add(layer+name+".bias", "2", 8)
	}
	for _, name := range []string{"embeddings", layer + "attention.output", layer + "output"} {
		add(name+".LayerNorm.weight", "2", 8)
		add(name+".LayerNorm.bias", "2", 8)
	}
	return "{" + strings.Join(tensors, ",") + "}"
}

// FuzzConvert wants a refusal, or a well-formed model with a byte for each weight of each word.
func FuzzConvert(f *testing.F) {
	f.Add(smallConfig, smallHeader(), make([]byte, 16))
	f.Add(smallConfig, smallHeader(), bytes.Repeat([]byte{0xff}, 16))
	f.Fuzz(func(t *testing.T, config, header string, values []byte) {
		file := append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), values...)
		var (
			weights *checkpoint
			words   bytes.Buffer
			model   []byte
		)
		cfg, err := ParseConfig([]byte(config))
		if err == nil {
			weights, err = openCheckpoint(bytes.NewReader(file), int64(len(file)))
		}
		if err == nil {
			model, err = (&bert{Config: cfg, weights: weights, stopped: t.Context().Err}).build(&words)
		}
		if err != nil {
			if config == smallConfig && header == smallHeader() && len(values) >= 16 {
				t.Fatalf("a sound file is refused: %v", err)
			}
			return
		}
		if words.Len() != cfg.Words*cfg.Hidden {
			t.Fatalf("%d words of %d weights take %d bytes", cfg.Words, cfg.Hidden, words.Len())
		}
		for len(model) > 0 {
			_, _, n := protowire.ConsumeField(model)
			if n < 0 {
				t.Fatal(protowire.ParseError(n))
			}
			model = model[n:]
		}
	})
}
