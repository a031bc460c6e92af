package book

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRecordsOutlastARewrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "book.jsonl")
	stored := `{"key":"gone","value":1}` + "\n" + `{"key":"gone","value":null}` + "\n" +
		strings.Repeat(`{"key":"kept","value":2}`+"\n", 2*slack) + `{"key":"torn","val`
	b := &Book[int]{Path: path}
	if err := errors.Join(os.WriteFile(path, []byte(stored), 0o600), b.Put("new", 3), b.Put("brief", 4), b.Delete("brief")); err != nil {
		t.Fatal(err)
	}
	dry, err := Open[int](path, true)
	if err != nil || !maps.Equal(dry.Records, map[string]int{"kept": 2, "new": 3}) {
		t.Fatalf("got %v, %v", dry, err)
	}
	if err := dry.Put("dry", 5); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(path); bytes.Count(data, []byte("\n")) != 4 {
		t.Errorf("the file holds %s", data)
	}
}

func TestAFailedChangeLeavesNoTrace(t *testing.T) {
	b := &Book[int]{Path: filepath.Join(t.TempDir(), "book.jsonl")}
	if err := errors.Join(b.Put("a", 1), os.Remove(b.Path), os.Mkdir(b.Path, 0o700)); err != nil {
		t.Fatal(err)
	}
	if b.Put("a", 2) == nil || b.Put("b", 3) == nil || b.Delete("a") == nil || !maps.Equal(b.Records, map[string]int{"a": 1}) {
		t.Errorf("the book holds %v", b.Records)
	}
}
