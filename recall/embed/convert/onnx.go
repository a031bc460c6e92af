package convert

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// Element types, as ONNX numbers them.
const (
	typeFloat = 1
	typeInt8  = 3
	typeInt64 = 7
)

// contrib is the domain of ONNX Runtime's own operators.
const contrib = "com.microsoft"

// message is an encoded protocol buffer. Field numbers are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.bytes(field, []byte(v)) }

func intAttribute(name string, v int) message { return message{}.text(1, name).int(3, v).int(20, 2) }

func intsAttribute(name string, v int) message { return message{}.text(1, name).int(8, v).int(20, 7) }

func floatAttribute(name string, v float32) message {
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return message(protowire.AppendFixed32(m, math.Float32bits(v))).int(20, 1)
}

// graph builds a GraphProto. Its methods return the name of the value they add.
type graph struct {
	nodes, rest message
	values      int
}

func (g *graph) name() string {
	g.values++
	return fmt.Sprintf("v%d", g.values)
}

// node adds an operator with the given outputs.
func (g *graph) node(domain, op string, inputs, outputs []string, attributes ...message) {
	node := message{}.text(3, outputs[0]).text(4, op).text(7, domain)
	for _, input := range inputs {
		node = node.text(1, input)
	}
	for _, output := range outputs {
		node = node.text(2, output)
	}
	for _, attribute := range attributes {
		node = node.bytes(5, attribute)
	}
	g.nodes = g.nodes.bytes(1, node)
}

// apply adds an operator with one output.
func (g *graph) apply(domain, op string, inputs []string, attributes ...message) string {
	output := g.name()
	g.node(domain, op, inputs, []string{output}, attributes...)
	return output
}

func (g *graph) op(op string, inputs ...string) string { return g.apply("", op, inputs) }

func (g *graph) toFloat(x string) string {
	return g.apply("", "Cast", []string{x}, intAttribute("to", typeFloat))
}

// tensor adds a constant, whose content is the given fields of a TensorProto.
func (g *graph) tensor(elementType int, shape []int, content message) string {
	name := g.name()
	t := content.int(2, elementType).text(8, name)
	for _, size := range shape {
		t = t.int(1, size)
	}
	g.rest = g.rest.bytes(5, t)
	return name
}

func (g *graph) constant(elementType int, raw []byte, shape ...int) string {
	return g.tensor(elementType, shape, message{}.bytes(9, raw))
}

func (g *graph) floats(values []float32, shape ...int) string {
	raw := make([]byte, 0, 4*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
	}
	return g.constant(typeFloat, raw, shape...)
}

// external adds a matrix of bytes that is the whole of a file beside the graph.
func (g *graph) external(file string, rows, columns int) string {
	content := message{}.int(14, 1)
	for _, entry := range [][2]string{{"location", file}, {"offset", "0"}, {"length", strconv.Itoa(rows * columns)}} {
		content = content.bytes(13, message{}.text(1, entry[0]).text(2, entry[1]))
	}
	return g.tensor(typeInt8, []int{rows, columns}, content)
}

// port describes an input or output of shape [batch, tokens, more...].
func port(name string, elementType int, more ...int) message {
	shape := message{}.bytes(1, message{}.text(2, "batch_size")).bytes(1, message{}.text(2, "sequence_length"))
	for _, size := range more {
		shape = shape.bytes(1, message{}.int(1, size))
	}
	return message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.int(1, elementType).bytes(2, shape)))
}

func (g *graph) input(name string) string {
	g.rest = g.rest.bytes(11, port(name, typeInt64))
	return name
}

// model returns the ModelProto whose output is x under the given name.
func (g *graph) model(x, name string, width int) []byte {
	g.node("", "Identity", []string{x}, []string{name})
	const irVersion, opset = 8, 17
	return message{}.int(1, irVersion).text(2, "somora").
		bytes(8, message{}.text(1, "").int(2, opset)).bytes(8, message{}.text(1, contrib).int(2, 1)).
		bytes(7, append(g.nodes, g.rest...).text(2, "bert").bytes(12, port(name, typeFloat, width)))
}
