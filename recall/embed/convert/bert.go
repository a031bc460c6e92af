package convert

import (
	"fmt"
	"io"
	"math"
)

// maxWeight keeps products exact on x86 without VNNI, which adds two of them in
// a saturating 16 bits: 2 × 255 × 64 fits. Unsigned weights would be safe at
// full range, but run at half the speed.
const maxWeight = 64

// bert lays out the network. It spells out the quantised products, which ONNX
// Runtime fuses on loading, so that the pure-Go backend can run the same file.
// After an error it only goes through the motions.
type bert struct {
	Config
	graph
	weights *checkpoint
	stopped func() error
	err     error
}

func (b *bert) build(words io.Writer) ([]byte, error) {
	x := b.embeddings(words)
	for i := 0; i < b.Layers && b.err == nil; i++ {
		x = b.layer(fmt.Sprintf("encoder.layer.%d.", i), x)
	}
	return b.model(x, "last_hidden_state", b.Hidden), b.err
}

func (b *bert) embeddings(words io.Writer) string {
	ids := b.input("input_ids")
	var scales []float32
	quantised := make([]byte, b.Hidden)
	b.eachRow("embeddings.word_embeddings.weight", []int{b.Words, b.Hidden}, func(row []float32) error {
		scales = append(scales, quantise(row, math.MaxInt8, func(i int, q int8) { quantised[i] = byte(q) }))
		_, err := words.Write(quantised)
		return err
	})
	x := b.op("Mul",
		b.toFloat(b.op("Gather", b.external(WordsFile, b.Words, b.Hidden), ids)),
		b.op("Gather", b.floats(scales, b.Words, 1), ids))

	// A single text is all in segment 0, so that goes into the positions.
	segment := b.read("embeddings.token_type_embeddings.weight", b.Segments, b.Hidden)
	positions := b.read("embeddings.position_embeddings.weight", b.Positions, b.Hidden)
	for i := range positions {
		positions[i] += segment[i%b.Hidden]
	}
	position := b.op("Gather", b.floats(positions, b.Positions, b.Hidden), b.input("position_ids"))
	return b.addAndNorm("embeddings.LayerNorm", x, position)
}

func (b *bert) layer(name, x string) string {
	in := b.quantised(x)
	heads := b.apply(contrib, "MultiHeadAttention", []string{
		b.linear(name+"attention.self.query", in, b.Hidden, b.Hidden),
		b.linear(name+"attention.self.key", in, b.Hidden, b.Hidden),
		b.linear(name+"attention.self.value", in, b.Hidden, b.Hidden),
	}, intAttribute("num_heads", b.Heads))
	x = b.addAndNorm(name+"attention.output.LayerNorm", b.linear(name+"attention.output.dense", b.quantised(heads), b.Hidden, b.Hidden), x)
	wide := b.apply(contrib, "Gelu", []string{b.linear(name+"intermediate.dense", b.quantised(x), b.Hidden, b.Intermediate)})
	return b.addAndNorm(name+"output.LayerNorm", b.narrow(name+"output.dense", wide), x)
}

// narrow is the layer after GELU. A few tokens there are far larger than the
// rest, so each is scaled to its own peak before all share 8 bits. That removes
// most of the error of quantising.
func (b *bert) narrow(name, wide string) string {
	const geluFloor = 0.17 // GELU is never below minus this
	peak := b.op("Max", b.apply("", "ReduceMax", []string{wide}, intsAttribute("axes", 2)), b.floats([]float32{geluFloor}))
	level := b.quantised(b.op("Mul", wide, b.op("Reciprocal", peak)))
	return b.op("Add", b.op("Mul", b.product(name, level, b.Intermediate, b.Hidden), peak), b.vector(name+".bias", b.Hidden))
}

// activations names a tensor in 8 bits.
type activations struct{ values, scale, zero string }

func (b *bert) quantised(x string) activations {
	a := activations{b.name(), b.name(), b.name()}
	b.node("", "DynamicQuantizeLinear", []string{x}, []string{a.values, a.scale, a.zero})
	return a
}

func (b *bert) linear(name string, x activations, in, out int) string {
	return b.op("Add", b.product(name, x, in, out), b.vector(name+".bias", out))
}

func (b *bert) product(name string, x activations, in, out int) string {
	transposed := make([]byte, in*out)
	var scales []float32
	b.eachRow(name+".weight", []int{out, in}, func(row []float32) error {
		column := len(scales)
		scales = append(scales, quantise(row, maxWeight, func(i int, q int8) { transposed[i*out+column] = byte(q) }))
		return nil
	})
	product := b.op("MatMulInteger", x.values, b.constant(typeInt8, transposed, in, out), x.zero, b.constant(typeInt8, []byte{0}))
	return b.op("Mul", b.toFloat(product), b.op("Mul", x.scale, b.floats(scales, out)))
}

func (b *bert) addAndNorm(name, x, skip string) string {
	return b.apply("", "LayerNormalization",
		[]string{b.op("Add", x, skip), b.vector(name+".weight", b.Hidden), b.vector(name+".bias", b.Hidden)},
		intAttribute("axis", -1), floatAttribute("epsilon", b.Epsilon))
}

func (b *bert) vector(name string, size int) string { return b.floats(b.read(name, size), size) }

func (b *bert) read(name string, shape ...int) (values []float32) {
	b.eachRow(name, shape, func(row []float32) error {
		values = append(values, row...)
		return nil
	})
	return values
}

func (b *bert) eachRow(name string, shape []int, use func(row []float32) error) {
	if b.err == nil {
		b.err = b.stopped()
	}
	if b.err == nil {
		b.err = b.weights.eachRow(name, shape, use)
	}
}

// quantise rounds row to multiples of the scale that it returns, up to limit.
func quantise(row []float32, limit float32, put func(i int, q int8)) (scale float32) {
	peak := float32(1e-20) // a row of zeros needs a scale too
	for _, v := range row {
		peak = max(peak, v, -v)
	}
	scale = peak / limit
	for i, v := range row {
		put(i, int8(math.RoundToEven(float64(v/scale))))
	}
	return scale
}
