// Package extract gets the text out of files that are not markdown notes: text
// in other encodings, canvases, PDFs, web pages, Word documents and mails.
//
// It opens no file, and reads the formats that can be made into bombs in a
// process of their own, with limits on memory and time. Its errors say what is
// wrong and what to do about it; the caller adds the file's name.
package extract

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrBinary is returned for data that is not text.
var ErrBinary = errors.New("this is not a text file: save it as UTF-8 text or markdown")

// Text returns the text of a file in UTF-8, or in UTF-16 with a byte order
// mark. The mark is dropped and line endings are kept. Bytes that are not valid
// become U+FFFD.
func Text(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", fmt.Errorf("decode text: %w", err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return "", ErrBinary
	}
	return string(bytes.ToValidUTF8(text, []byte("\ufffd"))), nil
}
