package extract

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"
)

// HTML returns a page as markdown, without its scripts, menus and images. The
// content type and the address, against which links are resolved, may be empty.
func HTML(data []byte, contentType, address string) (string, error) {
	var page io.Reader = bytes.NewReader(data)
	// Left to guess, the library reads only the first kilobyte.
	if encoding, _, declared := charset.DetermineEncoding(data, contentType); declared || !utf8.Valid(data) {
		page = encoding.NewDecoder().Reader(page)
	}
	c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
	for _, tag := range []string{"nav", "img", "svg", "template", "select"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	markdown, err := c.ConvertReader(page, converter.WithDomain(address))
	if err != nil {
		return "", fmt.Errorf("this HTML cannot be read (%w): save the page as text or PDF", err)
	}
	return string(markdown), nil
}
