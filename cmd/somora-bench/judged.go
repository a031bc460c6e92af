package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/somora/somora/vault/extract"
)

// judgedQuery is a row of a set's queries.jsonl.
type judgedQuery struct {
	Query    string `json:"query"`
	Agent    string `json:"agent"`
	Relevant []hit  `json:"relevant"`
}

// readQueries refuses a bad row, because skipping it would change the scores unseen.
func readQueries(path string) ([]judgedQuery, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var queries []judgedQuery
	for number, line := range filledLines(text) {
		var q judgedQuery
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		if q.Query == "" || len(q.Relevant) == 0 {
			return nil, fmt.Errorf(`%s:%d: a row needs a "query" and at least one "relevant" path`, path, number)
		}
		q.Agent = cmp.Or(q.Agent, defaultAgent)
		queries = append(queries, q)
	}
	return queries, nil
}

// readText reads a file that must hold some text.
func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := extract.Text(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if strings.TrimSpace(text) == "" {
		return "", fmt.Errorf("%s is empty; it should hold one query a line", path)
	}
	return text, nil
}

// filledLines yields the lines that are not blank, trimmed, with their numbers.
func filledLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(text, "\n") {
			if line = strings.TrimSpace(line); line != "" && !yield(i+1, line) {
				return
			}
		}
	}
}
