package tokenize

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const wordPieceFile = `{"version": "1.0", "added_tokens": [],
"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true},
"pre_tokenizer": {"type": "BertPreTokenizer"},
"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 10,
"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "boil": 3, "##er": 4, "##e": 5, "##s": 6, "cafe": 7, "$": 8, "锅": 9, "boiler": 10}}}`

func unigramFile() string {
	return `{"version": "1.0", "added_tokens": [],
"normalizer": {"type": "Precompiled", "precompiled_charsmap": "` + charMapOf("ﬁ", "fi") + `"},
"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}]},
"post_processor": {"type": "BertProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]},
"model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], ["<s>", 0], ["</s>", 0],
["▁", -2], ["▁fi", -3], ["le", -3], ["▁fil", -4], ["e", -5], ["s", -4], ["锅", -6]]}}`
}

// charMapOf builds a precompiled map of one rule: a block of the trie for each byte.
func charMapOf(from, to string) string {
	units := make([]uint32, 256*(len(from)+2))
	units[0] = 256 << 10
	for i := range len(from) {
		node, next := uint32(256*(i+1))^uint32(from[i]), uint32(256*(i+2))
		if units[node] = (node^next)<<10 | uint32(from[i]); i == len(from)-1 {
			units[node] |= 1 << 8
			units[next] = 1 << 31
		}
	}
	data, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, uint32(4*len(units))), binary.LittleEndian, units)
	return base64.StdEncoding.EncodeToString(append(data, to+"\x00"...))
}

func parse(t *testing.T, file string) *Tokenizer {
	t.Helper()
	tokenizer, err := Parse([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

// The ids are those that Hugging Face's `tokenizers` gives for the same files.
func TestEncode(t *testing.T) {
	for file, texts := range map[string]map[string][]int64{
		wordPieceFile: {
			"":                       {1, 2},
			"BOILERS boile":          {1, 10, 6, 3, 5, 2},
			"Café\tcafe\u0301s":      {1, 7, 7, 6, 2},
			"boil\u200ber$boil":      {1, 10, 8, 3, 2},
			"锅炉boil":                 {1, 9, 0, 3, 2},
			"boilx boilerererererer": {1, 0, 0, 2},
		},
		unigramFile(): {
			" \n":        {1, 2},
			"file  ﬁles": {1, 4, 5, 4, 5, 8, 2},
			"fil e":      {1, 6, 3, 7, 2},
			"锅炉房锅":       {1, 3, 9, 0, 9, 2},
		},
	} {
		for text, want := range texts {
			if got := parse(t, file).Encode(text, 99); !slices.Equal(got, want) {
				t.Errorf("%q gives %v, want %v", text, got, want)
			}
		}
	}
}

func TestALimitOnlyCuts(t *testing.T) {
	piece := rapid.OneOf(rapid.SampledFrom([]string{"boil", "er", " ", "ﬁ", "le", "锅", "\xff", "\u0301"}), rapid.StringN(0, 2, 8))
	for _, file := range []string{wordPieceFile, unigramFile()} {
		tokenizer := parse(t, file)
		rapid.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOfN(piece, 0, 16).Draw(t, "text"), "")
			limit := rapid.IntRange(2, 12).Draw(t, "limit")
			whole := tokenizer.Encode(text, 1000)
			if got, want := tokenizer.Encode(text, limit), slices.Concat(whole[:min(len(whole), limit)-1], []int64{2}); !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		})
	}
}

func TestRefusesWhatItWouldGetWrong(t *testing.T) {
	for _, tt := range []struct{ file, old, new, want string }{
		{wordPieceFile, `"added_tokens": []`, `"added_tokens": [{"content": "gas", "special": false}]`, `"gas"`},
		{wordPieceFile, `"BertNormalizer"`, `"NFKC"`, "BERT's normalizer"},
		{wordPieceFile, `"boiler": 10`, `"boiler": 99`, "gaps"},
		{wordPieceFile, `"cls"`, `"other"`, "post_processor"},
		{wordPieceFile, `"max_input_chars_per_word"`, `"merges"`, "only WordPiece and Unigram"},
		{unigramFile(), `"Precompiled"`, `"NFKC"`, "NFKC"},
		{unigramFile(), `"unk_id": 0`, `"unk_id": 0, "byte_fallback": true`, "byte fallback"},
		{unigramFile(), `charsmap": "`, `charsmap": "!`, "damaged"},
	} {
		if _, err := Parse([]byte(strings.Replace(tt.file, tt.old, tt.new, 1))); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("with %s: got error %v, want one with %q", tt.new, err, tt.want)
		}
	}
}

// FuzzEncode changes the file as well as the text.
func FuzzEncode(f *testing.F) {
	f.Add(wordPieceFile, "BOILERS café 锅\xff", uint8(3))
	f.Add(unigramFile(), "ﬁles 锅炉 e\u0301", uint8(3))
	f.Fuzz(func(t *testing.T, file, text string, room uint8) {
		tokenizer, err := Parse([]byte(file))
		if err != nil {
			return
		}
		limit := 2 + int(room)
		text = text[:min(len(text), limit*maxBytesPerToken)]
		whole := tokenizer.Encode(text, 1<<20)
		want := append(slices.Clone(whole[:min(len(whole), limit)-1]), tokenizer.last)
		if got := tokenizer.Encode(text, limit); !slices.Equal(got, want) || got[0] != tokenizer.first {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
