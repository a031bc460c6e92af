// Package tokenize turns text into a model's token ids, as Hugging Face's
// `tokenizers` library does from the same tokenizer.json.
//
// It reads the two kinds that sentence encoders use, BERT's WordPiece and
// SentencePiece's Unigram, and refuses a file that asks for anything it would
// get wrong. A marker such as "[SEP]" in a note goes through the vocabulary like
// any other text (the reference's encode_special_tokens). The work for one text
// is bounded by the token limit, whatever its size.
package tokenize

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// maxBytesPerToken bounds how much of a text is read. Prose has about five.
const maxBytesPerToken = 64

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// encode appends the ids of text, and may stop once there are limit.
	encode      func(ids []int64, text string, limit int) []int64
	first, last int64
}

// Parse reads the content of a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	if !gjson.ValidBytes(data) {
		return nil, errors.New("it is not valid JSON")
	}
	file := gjson.ParseBytes(data).Map()
	if added := file["added_tokens"].Get("#(special==false).content"); added.Exists() {
		return nil, fmt.Errorf("added words such as %q are not supported", added.Str)
	}
	t := &Tokenizer{}
	err := t.readMarkers(file["post_processor"])
	if err != nil {
		return nil, err
	}
	model := file["model"].Map()
	switch {
	case model["max_input_chars_per_word"].Exists(): // older files name no type
		w, err := newWordPiece(model, file["normalizer"], file["pre_tokenizer"])
		if err != nil {
			return nil, err
		}
		t.encode = w.encode
	case model["vocab"].IsArray():
		u, err := newUnigram(model, file["normalizer"], file["pre_tokenizer"])
		if err != nil {
			return nil, err
		}
		t.encode = u.encode
	default:
		return nil, fmt.Errorf("its kind is %q, and only WordPiece and Unigram are supported", model["type"].Str)
	}
	return t, nil
}

// readMarkers finds the tokens that go before and after a text.
func (t *Tokenizer) readMarkers(post gjson.Result) error {
	first, last := post.Get("cls.1"), post.Get("sep.1")
	if single := post.Get("single").Array(); len(single) == 3 {
		special := post.Get("special_tokens").Map()
		first = special[single[0].Get("SpecialToken.id").Str].Get("ids.0")
		last = special[single[2].Get("SpecialToken.id").Str].Get("ids.0")
	}
	if !first.Exists() || !last.Exists() {
		return errors.New("its post_processor does not put one marker before a text and one after")
	}
	t.first, t.last = first.Int(), last.Int()
	return nil
}

// Encode returns the ids of the start of text between the model's two markers:
// at most limit in all, which must be two or more.
func (t *Tokenizer) Encode(text string, limit int) []int64 {
	text = strings.ToValidUTF8(text[:min(len(text), limit*maxBytesPerToken)], "\uFFFD")
	ids := append(make([]int64, 0, min(limit, len(text)/2)+8), t.first)
	ids = t.encode(ids, text, limit-1)
	return append(ids[:min(len(ids), limit-1)], t.last)
}

// steps lists a normalizer or pre-tokenizer, which may be a sequence under key.
func steps(step gjson.Result, key string) []gjson.Result {
	if step.Get("type").Str == "Sequence" {
		return step.Get(key).Array()
	}
	return step.Array()
}
