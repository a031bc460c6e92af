package convert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"
)

const maxHeader = 16 << 20

// checkpoint reads a safetensors file piece by piece: the length of a JSON
// header, the header, and then the values.
type checkpoint struct {
	values  *io.SectionReader
	tensors map[string]stored
}

type stored struct {
	DType   string
	Shape   []int
	Offsets [2]int64 `json:"data_offsets"`
}

func openCheckpoint(r io.ReaderAt, size int64) (*checkpoint, error) {
	var length uint64
	var header map[string]json.RawMessage
	file := io.NewSectionReader(r, 0, size)
	if binary.Read(file, binary.LittleEndian, &length) != nil || length > maxHeader ||
		json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&header) != nil {
		return nil, errors.New("it is not a safetensors file (a clone made without Git LFS holds only a pointer)")
	}
	delete(header, "__metadata__")
	start := 8 + int64(length)
	c := &checkpoint{io.NewSectionReader(r, start, size-start), map[string]stored{}}
	// Checkpoints saved with a task head, or by early libraries, use other names.
	modern := strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")
	for name, raw := range header {
		var t stored
		if err := json.Unmarshal(raw, &t); err != nil {
			return nil, fmt.Errorf("tensor %s: %w", name, err)
		}
		c.tensors[modern.Replace(strings.TrimPrefix(name, "bert."))] = t
	}
	return c, nil
}

// eachRow hands the rows of a tensor, which must have the given shape, to use.
// A vector is one row. The row is valid only in use.
func (c *checkpoint) eachRow(name string, shape []int, use func(row []float32) error) error {
	t, ok := c.tensors[name]
	if !ok {
		return fmt.Errorf("tensor %s is missing", name)
	}
	if !slices.Equal(t.Shape, shape) {
		return fmt.Errorf("tensor %s has shape %v, but config.json implies %v", name, t.Shape, shape)
	}
	width, decode := 2, func(b []byte) float32 { return float16.Frombits(binary.LittleEndian.Uint16(b)).Float32() }
	switch t.DType {
	case "F16":
	case "BF16":
		decode = func(b []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16) }
	case "F32":
		width, decode = 4, func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }
	default:
		return fmt.Errorf("tensor %s holds %s, not F32, F16 or BF16", name, t.DType)
	}
	rows, columns := 1, shape[len(shape)-1]
	if len(shape) == 2 {
		rows = shape[0]
	}
	start, end := t.Offsets[0], t.Offsets[1]
	if start < 0 || end > c.values.Size() || end-start != int64(rows)*int64(columns*width) {
		return fmt.Errorf("tensor %s is cut short; download the file again", name)
	}
	raw, row := make([]byte, columns*width), make([]float32, columns)
	for at := start; at < end; at += int64(len(raw)) {
		if _, err := c.values.ReadAt(raw, at); err != nil {
			return err
		}
		for i := range row {
			row[i] = decode(raw[i*width:])
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}
