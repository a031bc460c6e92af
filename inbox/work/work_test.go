package work

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func open(t testing.TB, path string) *Log {
	t.Helper()
	l, err := Open(path)
	must(t, err)
	return l
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill adds n delivered jobs: requests, drops and rows in turn.
func fill(t testing.TB, l *Log, n int, answer string) {
	for from := 0; from < n; from += 1000 {
		jobs := make([]Job, 1000)
		for i := range jobs {
			no := from + i
			jobs[i] = Job{Order: Order{ID: fmt.Sprint(no)}, Asked: int64(10 + no), State: Delivered, Answer: "Replace it before winter."}
			switch no % 3 {
			case 0:
				jobs[i].Note, jobs[i].Answer = "n", answer
			case 1:
				jobs[i].Sum = "sum"
			case 2:
				jobs[i].Row, jobs[i].Answer = fmt.Sprintf("%016d", no), answer
			}
		}
		must(t, l.Add(jobs...))
	}
}

func TestLastRowWinsAndATornOneIsPassedOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.jsonl")
	l := open(t, path)
	must(t, l.Add(Job{Order: Order{ID: "a"}, State: Accepted, Note: "n"}))
	must(t, l.Update(func(j *Job) { j.State = Started }, "a", "unknown"))
	must(t, l.Update(func(j *Job) { j.State = Ended }, "a"))
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, data[:len(data)-5], 0o600))

	must(t, open(t, path).Add(Job{Order: Order{ID: "b"}, State: Accepted, Note: "n"}))
	if jobs := open(t, path).Of("n"); len(jobs) != 2 || jobs[0].State != Started || jobs[1].ID != "b" {
		t.Errorf("got %+v", jobs)
	}
}

func TestFileStaysSmallAndKeepsWhatMatters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.jsonl")
	l := open(t, path)
	must(t, l.PutNotes(Note{ID: "n", Path: "N.md"}, Note{ID: "old", Gone: time.Now().Add(-noteAge - time.Hour).UnixMilli()}))
	must(t, l.Add(Job{Order: Order{ID: "waiting"}, State: Accepted}, Job{Order: Order{ID: "undone"}, State: Delivered, Note: "n", Left: "undone"}))
	fill(t, l, 18_000, "answer")

	data, err := os.ReadFile(path)
	must(t, err)
	if rows := bytes.Count(data, []byte("\n")); rows > 12_000 {
		t.Errorf("the file has %d rows", rows)
	}
	l = open(t, path)
	for id, want := range map[string]bool{"waiting": true, "undone": true, "0": false, "3000": true, "17999": true} {
		if _, ok := l.Job(id); ok != want {
			t.Errorf("job %s kept: %t, want %t", id, ok, want)
		}
	}
	was, _ := l.Taken(fmt.Sprintf("%016d", 2))
	if other, err := l.Taken("other"); !was || other || err != nil {
		t.Error("the keys of rows are not as they were taken")
	}
	if notes, jobs := l.Notes(), l.Of("n"); len(notes) != 1 || len(jobs) != keptRequests+1 {
		t.Errorf("got notes %+v with %d jobs", notes, len(jobs))
	}
}

func BenchmarkOpenAfterAYear(b *testing.B) {
	path := filepath.Join(b.TempDir(), "work.jsonl")
	fill(b, open(b, path), 100_000, strings.Repeat("an answer ", 100))
	for b.Loop() {
		open(b, path).Notes()
	}
}

func TestAStagedChangeIsRecordedWithTheNext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.jsonl")
	l, err := Open(path)
	if err == nil {
		err = l.Add(Job{Order: Order{ID: "first"}})
	}
	if err != nil {
		t.Fatal(err)
	}
	l.Stage(func(j *Job) { j.Told = true }, "first")
	if err := l.Add(Job{Order: Order{ID: "second"}}); err != nil {
		t.Fatal(err)
	}
	if l, err = Open(path); err != nil {
		t.Fatal(err)
	}
	if job, _ := l.Job("first"); !job.Told {
		t.Error("the staged change is lost")
	}
}

func TestJobsKeepTheirOrderWhenTheClockIsSetBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.jsonl")
	must(t, open(t, path).Add(Job{Order: Order{ID: "b"}, Asked: 2e12}, Job{Order: Order{ID: "a"}, Asked: 1}))
	if jobs := open(t, path).Jobs(func(*Job) bool { return true }); jobs[0].ID != "b" {
		t.Errorf("got %+v", jobs)
	}
}
