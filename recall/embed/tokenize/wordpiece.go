package tokenize

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"
)

// wordPiece is BERT's tokenizer: it splits at spaces and punctuation, then
// covers each word greedily with the longest pieces.
type wordPiece struct {
	vocabulary                 *vocabulary
	unknown                    int64
	continuation               string // marks a piece inside a word
	maxWord                    int    // in characters
	lower, stripAccents, split bool   // split: each Chinese character is a word
}

func newWordPiece(model map[string]gjson.Result, normalizer, preTokenizer gjson.Result) (*wordPiece, error) {
	if normalizer.Get("type").Str != "BertNormalizer" || !normalizer.Get("clean_text").Bool() ||
		preTokenizer.Get("type").Str != "BertPreTokenizer" {
		return nil, errors.New("WordPiece is supported only with BERT's normalizer and pre_tokenizer")
	}
	entries := model["vocab"].Map()
	pieces := make([]string, len(entries))
	for piece, id := range entries {
		if id.Int() < 0 || id.Int() >= int64(len(pieces)) {
			return nil, errors.New("the ids of its vocabulary have gaps")
		}
		pieces[id.Int()] = piece
	}
	w := &wordPiece{
		vocabulary:   newVocabulary(pieces),
		continuation: strings.Clone(model["continuing_subword_prefix"].Str), // or it would keep the whole file alive
		maxWord:      int(model["max_input_chars_per_word"].Int()),
		lower:        normalizer.Get("lowercase").Bool(),
		split:        normalizer.Get("handle_chinese_chars").Bool(),
	}
	strip := normalizer.Get("strip_accents")
	w.stripAccents = strip.Bool() || !strip.IsBool() && w.lower
	if w.unknown = int64(w.vocabulary.id([]byte(model["unk_token"].Str))); w.unknown < 0 {
		return nil, errors.New("its vocabulary lacks the unknown token")
	}
	return w, nil
}

func (w *wordPiece) encode(ids []int64, text string, limit int) []int64 {
	if w.stripAccents {
		text = norm.NFD.String(text)
	}
	word := make([]byte, 0, 64)
	for _, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			word = append(word, byte(r))
			continue
		case ignored(r), w.stripAccents && unicode.Is(unicode.Mn, r):
			continue
		case unicode.IsSpace(r):
			ids, word = w.cover(ids, word), word[:0]
		case punctuation(r), w.split && chinese(r):
			ids = w.cover(ids, word)
			ids, word = w.cover(ids, utf8.AppendRune(word[:0], r)), word[:0]
		case w.lower:
			word = utf8.AppendRune(word, unicode.ToLower(r))
		default:
			word = utf8.AppendRune(word, r)
		}
		if len(ids) >= limit {
			return ids
		}
	}
	return w.cover(ids, word)
}

// cover appends the pieces of word, or one unknown token if they do not cover it.
func (w *wordPiece) cover(ids []int64, word []byte) []int64 {
	if len(word) > w.maxWord && utf8.RuneCount(word) > w.maxWord {
		return append(ids, w.unknown)
	}
	before := len(ids)
	var buffer [96]byte
	for prefix := ""; len(word) > 0; prefix = w.continuation {
		n := min(len(word), w.vocabulary.longest)
		piece := append(append(buffer[:0], prefix...), word[:n]...)
		for ; ; n-- {
			if n == 0 {
				return append(ids[:before], w.unknown)
			}
			if id := w.vocabulary.id(piece[:len(prefix)+n]); id >= 0 {
				ids, word = append(ids, int64(id)), word[n:]
				break
			}
		}
	}
	return ids
}

func ignored(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func punctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// chinese follows the reference's ranges, which are not Unicode's Han script.
func chinese(r rune) bool {
	return 0x4E00 <= r && r <= 0x9FFF || 0x3400 <= r && r <= 0x4DBF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F
}
