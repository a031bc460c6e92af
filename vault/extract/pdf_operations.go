package extract

import (
	"bytes"
	"encoding/hex"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxOperands is more than the longest table of a font's characters needs.
const maxOperands = 1 << 18

// An operand is a number, a string or name, or a bracket of an array.
type operand struct {
	number  float64
	text    string
	bracket bool
}

type operands []operand

func (o operands) at(i int) operand {
	if i < len(o) {
		return o[i]
	}
	return operand{}
}

func (o operands) matrix() (m matrix) {
	for i := range m {
		m[i] = o.at(i).number
	}
	return m
}

const (
	blanks     = " \t\r\n\f\x00"
	delimiters = blanks + "()<>[]{}/%"
)

var imageEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`EI(\s+[ -~]|\s*$)`) })

// operations yields the operators of a content stream or character map. The
// library's Interpret unpacks without bound and takes the bytes of an inline
// image for instructions.
func operations(data []byte) iter.Seq2[string, operands] {
	return func(yield func(string, operands) bool) {
		var args operands
		for len(data) > 0 && len(args) < maxOperands {
			c := data[0]
			var token []byte
			switch {
			case c == '%':
				_, data = cutAny(data, "\r\n")
			case c == '[' || c == ']':
				args, data = append(args, operand{bracket: true}), data[1:]
			case c == '(':
				token, data = cutString(data[1:])
				args = append(args, operand{text: string(token)})
			case bytes.HasPrefix(data, []byte("<<")):
				data = data[2:]
			case c == '<':
				token, data = cutAny(data[1:], ">")
				args = append(args, operand{text: unhex(token)})
			case c == '/':
				token, data = cutAny(data[1:], delimiters)
				args = append(args, operand{text: unescapeName(string(token))})
			case strings.IndexByte(delimiters, c) >= 0:
				data = data[1:]
			case strings.IndexByte("+-.0123456789", c) >= 0:
				token, data = cutAny(data, delimiters)
				number, _ := strconv.ParseFloat(string(token), 64) // readers take a bad number for 0
				args = append(args, operand{number: number})
			default:
				if token, data = cutAny(data, delimiters); string(token) == "ID" {
					end := imageEnd().FindIndex(data)
					if end == nil {
						return
					}
					data = data[end[0]:]
				}
				if !yield(string(token), args) {
					return
				}
				args = args[:0]
			}
		}
	}
}

func cutAny(data []byte, ends string) (token, rest []byte) {
	for i, c := range data {
		if strings.IndexByte(ends, c) >= 0 {
			return data[:i], data[i:]
		}
	}
	return data, nil
}

// cutString decodes a literal string from after its opening parenthesis.
func cutString(data []byte) (text, rest []byte) {
	for i, depth := 0, 0; i < len(data); i++ {
		c := data[i]
		switch {
		case c == ')' && depth == 0:
			return text, data[i+1:]
		case c == ')':
			depth--
		case c == '(':
			depth++
		case c == '\\' && i+1 < len(data):
			i++
			c = data[i]
			if named := strings.IndexByte("nrtbf", c); named >= 0 {
				c = "\n\r\t\b\f"[named]
			} else if c == '\r' || c == '\n' { // the string goes on in the next line
				if bytes.HasPrefix(data[i:], []byte("\r\n")) {
					i++
				}
				continue
			} else if isOctal(c) {
				c -= '0'
				for end := min(i+2, len(data)-1); i < end && isOctal(data[i+1]); i++ {
					c = c<<3 | (data[i+1] - '0')
				}
			}
		}
		text = append(text, c)
	}
	return text, nil
}

func isOctal(c byte) bool { return '0' <= c && c <= '7' }

func unhex(digits []byte) string {
	// An odd last digit counts as if a 0 followed; an even count leaves that 0 over.
	text, _ := hex.AppendDecode(nil, append(bytes.Join(bytes.Fields(digits), nil), '0'))
	return string(text)
}

func unescapeName(name string) string {
	parts := strings.Split(name, "#")
	for i := 1; i < len(parts); i++ {
		if len(parts[i]) >= 2 {
			parts[i] = unhex([]byte(parts[i][:2])) + parts[i][2:]
		}
	}
	return strings.Join(parts, "")
}
