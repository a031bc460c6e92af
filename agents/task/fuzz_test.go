package task

import (
	"slices"
	"strings"
	"testing"
)

// A task reads the same with CRLF, and somora's own edits leave what it asks for alone.
func FuzzNote(f *testing.F) {
	for _, seed := range []string{
		"Do it. >>", "---\nowner: \"[[a]]\"\nStatus: To do\ndepends_on: [[b]]\n---\nDo it.\n", "---\n---\n", "---\nowner: [\n---\n", "---\ndepends_on:\n  - x\n  - 1\n---\n```\nopen",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := parse("t", "t/Job.md", []byte(text))
		if p.Problem != "" || strings.Contains(text, "\r") {
			return
		}
		same := func(what string, q *page) {
			if q.Problem != "" || q.Owner != p.Owner || !slices.Equal(slices.Sorted(slices.Values(q.DependsOn)), slices.Sorted(slices.Values(p.DependsOn))) {
				t.Fatalf("%s: %+v, was %+v", what, q.Task, p.Task)
			}
		}
		same("with CRLF", parse("t", "t/Job.md", []byte(strings.ReplaceAll(text, "\n", "\r\n"))))
		edited, err := set(withResult([]byte(text), "a", "Done."), propStatus, Done, propID, "t1", propAttempts, 1)
		if err != nil {
			return // it is left alone
		}
		q := parse("t", "t/Job.md", edited)
		if same("with its result", q); q.Status != Done || q.id != "t1" || q.attempts != 1 {
			t.Fatalf("its end does not show: %q", edited)
		}
	})
}
