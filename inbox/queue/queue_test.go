package queue_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/inbox/queue"
)

func line(row queue.Row) []byte {
	data, _ := json.Marshal(row)
	return append(data, '\n')
}

func read(t interface{ Fatal(...any) }, r *queue.Reader, data []byte) []queue.Pending {
	pending, _, err := r.Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return pending
}

func TestRowsAsProgramsWriteThem(t *testing.T) {
	data := "\ufeff{\"text\":\"a\"}\r\n\r\n  { \"Session\": \"s\", \"Text\": \"b\", \"id\": 7 }\n" +
		`{"ts": 1, "somora": "x", "text": "ours, written out again"}` + "\n" +
		`{"text":"` + strings.Repeat("x", queue.MaxRow) + "\"}\n" + `{"text":"\"somora\""}`
	var got []string
	for _, p := range read(t, &queue.Reader{}, []byte(data)) {
		got = append(got, fmt.Sprintf("%d %s %s %t", p.Line, p.Session, p.Text, p.Err != nil))
	}
	if want := []string{"1  a false", "3 s b false", "5   true", `6  "somora" false`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Programs append, somora takes, and old versions come back, in any order.
func TestEachRowIsTakenOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			data             []byte
			versions         [][]byte
			reader           queue.Reader
			taken            = map[string]bool{}
			appended, nextID int
		)
		own := func(took string) {
			nextID++
			data = append(data, line(queue.Row{ID: fmt.Sprint(nextID), Took: took})...)
		}
		take := func() {
			for range 2 { // the second time for its own write
				pending, replaced, err := reader.Read(bytes.NewReader(data))
				if whole := read(t, &queue.Reader{}, data); err != nil || !slices.Equal(pending, whole) {
					t.Fatalf("reading on gave %v, %v; reading all gave %v", pending, err, whole)
				}
				for _, p := range pending {
					taken[p.Key] = true
					own(p.Sum)
				}
				if replaced {
					own("")
				}
			}
			if len(taken) != appended {
				t.Fatalf("%d rows taken of %d:\n%s", len(taken), appended, data)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				appended++
				data = fmt.Appendf(data, "{\"text\":\"%d\"}\n", rapid.IntRange(0, 1).Draw(t, "text"))
			},
			"another door": func(*rapid.T) { own("") },
			"take":         func(*rapid.T) { take() },
			"restart":      func(*rapid.T) { reader = queue.Reader{} },
			"back up":      func(*rapid.T) { versions = append(versions, bytes.Clone(data)) },
			"put back": func(t *rapid.T) {
				if len(versions) == 0 {
					t.Skip("no backup")
				}
				take()
				data = bytes.Clone(rapid.SampledFrom(versions).Draw(t, "version"))
				take()
			},
		})
	})
}

func year() (data []byte) {
	for i := range 100_000 {
		row := fmt.Appendf(nil, "{\"text\":\"question %d, which is about as long as people make them\"}\n", i)
		pending, _, _ := new(queue.Reader).Read(bytes.NewReader(row))
		data = append(append(data, row...), line(queue.Row{ID: fmt.Sprint(i), Took: pending[0].Sum, Origin: "queue"})...)
	}
	return data
}

func BenchmarkYear(b *testing.B) {
	data := year()
	b.Run("first read", func(b *testing.B) {
		for b.Loop() {
			read(b, &queue.Reader{}, data)
		}
	})
	b.Run("next read", func(b *testing.B) {
		var r queue.Reader
		read(b, &r, data)
		for b.Loop() {
			read(b, &r, data)
		}
	})
}

func TestEveryLineEndingEndsARow(t *testing.T) {
	for _, eol := range []string{"\n", "\r\n", "\r"} {
		pending, _, err := new(queue.Reader).Read(strings.NewReader(`{"text":"a"}` + eol + `{"text":"b"}` + eol + "bad" + eol))
		if err != nil || len(pending) != 3 || pending[0].Text != "a" || pending[1].Text != "b" || pending[2].Line != 3 || pending[2].Unfinished {
			t.Errorf("with %q: %+v, %v", eol, pending, err)
		}
	}
}

func TestRowsBesideTornOnesAndInOtherEncodings(t *testing.T) {
	own := string(line(queue.Row{ID: "a", Text: `{"text":"quoted"} {`}))
	for cut := len(`{"somora":"`); cut < len(own); cut++ {
		pending := read(t, &queue.Reader{}, []byte(own+own[:cut]+`{"text":"new"}`+"\n"))
		if len(pending) != 1 || pending[0].Text != "new" {
			t.Errorf("after %q: %+v", own[:cut], pending)
		}
	}
	if pending := read(t, &queue.Reader{}, []byte("{\"text\":\"K\xe4se\"}\n")); pending[0].Err == nil {
		t.Errorf("it reads Windows-1252 as %q", pending[0].Text)
	}
}

// Whatever a file holds, reading it in two steps finds what one does,
// and receipts settle them all.
func FuzzRows(f *testing.F) {
	f.Add([]byte("{\"text\":\"a\"}\r\n{\"somora\":\"1\",\"took\":\"x\"}\n"), []byte("{\"text\":\"a\"}\rbad\n{\"somora\":\"2{\"text\":\"b"))
	f.Fuzz(func(t *testing.T, first, more []byte) {
		var r queue.Reader
		read(t, &r, first)
		data := slices.Concat(first, more, []byte("\n"))
		pending, whole := read(t, &r, data), read(t, &queue.Reader{}, data)
		if fmt.Sprint(pending) != fmt.Sprint(whole) {
			t.Fatalf("reading on gave %v, and reading all %v", pending, whole)
		}
		for i, p := range pending {
			data = append(data, line(queue.Row{ID: fmt.Sprint("receipt", i), Took: p.Sum})...)
		}
		if left := read(t, &r, data); len(left) > 0 {
			t.Fatalf("%v are left in %q", left, data)
		}
	})
}
