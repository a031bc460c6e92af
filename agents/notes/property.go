package notes

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v2"

	"github.com/somora/somora/vault/note"
)

// setProperty gives a model's text the type that it spells. No text removes the property.
func setProperty(src []byte, key, text string) ([]byte, error) {
	if text == "" {
		return note.RemoveProperty(src, key)
	}
	var (
		value any = text
		list  []string
	)
	number, err := strconv.ParseFloat(text, 64)
	date, notDate := time.Parse(time.DateOnly, text)
	switch {
	case text == "true" || text == "false":
		value = text == "true"
	case err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text && unicode.IsDigit(rune(text[len(text)-1])):
		value = number
	case notDate == nil:
		value = date
	case text[0] == '[' && !strings.HasPrefix(text, "[[") && yaml.Unmarshal([]byte(text), &list) == nil:
		value = list
	case strings.EqualFold(key, "aliases") || strings.EqualFold(key, "tags"):
		for item := range strings.SplitSeq(text, ",") {
			list = append(list, strings.TrimLeft(strings.TrimSpace(item), "#"))
		}
		value = list
	}
	// A quoted item may spell with escapes what its text does not show.
	for _, item := range append(list, key, text) {
		if note.Inert("a "+item) != "a "+item {
			return nil, fmt.Errorf("a property cannot hold %.60q, because Obsidian or a plugin could load or run it", item)
		}
	}
	return note.SetProperty(src, key, value)
}

// valueOf returns a property in a form that can be compared.
func valueOf(src []byte, key string) string {
	for name, value := range note.Parse(src).Props {
		if strings.EqualFold(name, key) {
			return fmt.Sprintf("=%v", value)
		}
	}
	return ""
}

// tagsOf returns the tags in a note's properties, as they are spelled.
func tagsOf(n *note.Note) (tags []string) {
	for _, item := range n.Strings("tags") {
		tags = append(tags, splitTags(item)...)
	}
	return tags
}

func splitTags(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`,#"[]`, c) })
}

// spell words a parsed property for setProperty.
func spell(value any, items []string) string {
	if _, list := value.([]any); !list {
		return strings.Join(items, " ")
	}
	for i, item := range items {
		items[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
