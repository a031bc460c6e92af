package tokenize

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// wordStart is SentencePiece's stand-in for the space before a word.
const wordStart = '▁'

// unigram is SentencePiece's tokenizer: it covers each word with the pieces
// whose scores have the highest sum.
type unigram struct {
	charMap      *charMap
	vocabulary   *vocabulary
	scores       []float32
	unknown      int32
	unknownScore float64
}

func newUnigram(model map[string]gjson.Result, normalizer, preTokenizer gjson.Result) (*unigram, error) {
	u := &unigram{unknown: int32(model["unk_id"].Int())}
	for _, step := range steps(normalizer, "normalizers") {
		switch kind := step.Get("type").Str; {
		case kind == "Precompiled":
			var err error
			if u.charMap, err = parseCharMap(step.Get("precompiled_charsmap").Str); err != nil {
				return nil, err
			}
		case kind == "Strip", kind == "Replace" && step.Get("pattern.Regex").Str == " {2,}":
			// Splitting into words does as much.
		default:
			return nil, fmt.Errorf("its normalizer %s is not supported", kind)
		}
	}
	marksWords := false
	for _, step := range steps(preTokenizer, "pretokenizers") {
		switch kind := step.Get("type").Str; kind {
		case "Metaspace":
			marksWords = step.Get("replacement").Str == string(wordStart) &&
				(step.Get("add_prefix_space").Bool() || step.Get("prepend_scheme").Str == "always")
		case "WhitespaceSplit":
		default:
			return nil, fmt.Errorf("its pre_tokenizer %s is not supported", kind)
		}
	}
	if u.charMap == nil || !marksWords || model["byte_fallback"].Bool() {
		return nil, errors.New("only Unigram as in XLM-RoBERTa is supported: a precompiled normalizer, marked words and no byte fallback")
	}
	var pieces []string
	model["vocab"].ForEach(func(_, entry gjson.Result) bool {
		pieces = append(pieces, entry.Get("0").Str)
		u.scores = append(u.scores, float32(entry.Get("1").Num))
		return true
	})
	if u.unknown < 0 || int(u.unknown) >= len(pieces) {
		return nil, errors.New("its vocabulary lacks the unknown token")
	}
	const unknownPenalty = 10
	u.vocabulary, u.unknownScore = newVocabulary(pieces), float64(slices.Min(u.scores))-unknownPenalty
	return u, nil
}

// ending is the best cover of a word up to some byte: its last piece and total.
type ending struct {
	score     float64
	start, id int32
	reached   bool
}

func (u *unigram) encode(ids []int64, text string, limit int) []int64 {
	var word []byte
	var best []ending
	separates := func(r rune) bool { return r == wordStart || unicode.IsSpace(r) }
	for field := range bytes.FieldsFuncSeq(u.charMap.normalize(text), separates) {
		word = append(utf8.AppendRune(word[:0], wordStart), field...)
		best = append(best[:0], make([]ending, len(word)+1)...)
		if ids = u.cover(ids, word, best); len(ids) >= limit {
			break
		}
	}
	return ids
}

// cover runs Viterbi's algorithm over word, with best as its zeroed table.
func (u *unigram) cover(ids []int64, word []byte, best []ending) []int64 {
	offer := func(start, end int, id int32, score float64) {
		if score += best[start].score; !best[end].reached || score > best[end].score {
			best[end] = ending{score, int32(start), id, true}
		}
	}
	for start, size := 0, 0; start < len(word); start += size {
		_, size = utf8.DecodeRune(word[start:])
		for end := start + size; end <= min(len(word), start+max(size, u.vocabulary.longest)); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			if id := u.vocabulary.id(word[start:end]); id >= 0 {
				offer(start, end, id, float64(u.scores[id]))
			} else if end == start+size {
				offer(start, end, u.unknown, u.unknownScore)
			}
		}
	}
	before, next := len(ids), int32(-1)
	for end := int32(len(word)); end > 0; end = best[end].start {
		id := best[end].id
		if id != u.unknown || next != u.unknown { // a run of unknown characters is one token
			ids = append(ids, int64(id))
		}
		next = id
	}
	slices.Reverse(ids[before:])
	return ids
}
