package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/recall"
)

func (s *soak) read(pattern string) (text string) {
	for _, file := range s.glob(pattern) {
		data, _ := os.ReadFile(s.abs(file)) // it may just have moved
		text += string(data)
	}
	return text
}

func (s *soak) save(file, text string) {
	s.fine(os.MkdirAll(filepath.Dir(s.abs(file)), 0o750))
	s.fine(os.WriteFile(s.abs(file), []byte(text), 0o600))
}

func (s *soak) add(file, text string) {
	f, err := os.OpenFile(s.abs(file), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	s.fine(err)
}

// tick waits for a box with a label, and marks it in place.
func (s *soak) tick(pattern, label string) {
	s.until(pattern+" has a box for "+label, func() bool {
		for _, file := range s.glob(pattern) {
			f, err := os.OpenFile(s.abs(file), os.O_RDWR, 0)
			if err != nil {
				continue
			}
			text, err := io.ReadAll(f)
			at := bytes.Index(text, []byte("[ ] "+label))
			if err == nil && at >= 0 {
				_, err = f.WriteAt([]byte("x"), int64(at+1))
			}
			if s.fine(errors.Join(err, f.Close())); at >= 0 {
				return true
			}
		}
		return false
	})
}

// once waits until the files hold each part, and returns the check that they
// hold it exactly once.
func (s *soak) once(pattern string, parts ...string) (check func()) {
	for _, part := range parts {
		if !s.until(fmt.Sprintf("%s holds %q", pattern, part), func() bool { return strings.Contains(s.read(pattern), part) }) {
			break
		}
	}
	return func() {
		text := s.read(pattern)
		for _, part := range parts {
			if n := strings.Count(text, part); n != 1 {
				s.Errorf("%s holds %q %d times:\n%s", pattern, part, n, text)
				return
			}
		}
	}
}

func (s *soak) askWhileTyping() func() {
	q, a := s.next()
	file, parts := q+".md", []string{"@writer " + q + "\n", "> " + a}
	s.save(file, "@writer "+q+" >>\n\n")
	s.until(q+" is answered", func() bool {
		line := fmt.Sprintf("Line %d.\n", len(parts))
		s.add(file, line)
		parts = append(parts, line)
		time.Sleep(rand.N(60 * time.Millisecond))
		return strings.Contains(s.read(file), a)
	})
	return s.once(file, parts...)
}

func (s *soak) askAndRename() func() {
	q, a := s.next()
	s.save(q+".md", "Before.\n\n@writer "+q+" >>\n\nAfter.\n")
	time.Sleep(rand.N(150 * time.Millisecond))
	s.fine(os.Rename(s.abs(q+".md"), s.abs(q+" renamed.md")))
	return s.once(q+"*.md", "Before.\n\n@writer "+q+"\n> [!somora] writer\n> "+a+"\n\nAfter.\n", "Before.")
}

func (s *soak) drop() func() {
	q, a := s.next()
	name := "Drop " + strings.Trim(q, "qx") + " "
	s.save("agents/writer/inbox/"+name+".txt", q)
	answered, filed := s.once("agents/writer/outbox/Drop*", a), s.once("agents/writer/inbox/done/"+name+"*", q)
	return func() { answered(); filed() }
}

func (s *soak) enqueue() func() {
	q, a := s.next()
	s.add("agents/researcher/queue.jsonl", `{"text": "`+q+`", "session": "rows"}`+"\n")
	return s.once("agents/researcher/sessions/*rows.jsonl", `"text":"`+a)
}

func (s *soak) tickProposal() func() {
	q, a := s.next()
	s.save(q+".md", "Before.\n\n@writer propose "+q+" >>\n")
	s.tick(q+".md", "Apply to this note")
	return s.once(q+".md", "Before.\n\nAdded "+a, "\nAdded ", "Proposed change · Applied")
}

func (s *soak) delegate() func() {
	q, _ := s.next()
	handed, a := s.next()
	s.save(q+".md", fmt.Sprintf("@somora %s %s %s >>\n", q, []string{"ask a colleague", "start a helper"}[rand.N(2)], handed))
	return s.once(q+".md", " "+a)
}

// remember takes a fact from a request through REM, a tick and Deep to the wiki.
func (s *soak) remember() func() {
	q, a := s.next()
	fact := "The greenhouse key hangs on hook " + strings.Trim(q, "qx") + "."
	s.save(q+".md", "@researcher "+q+" "+fact+" >>\n")
	answered := s.once(q+".md", a)
	s.tick("agents/_review/*.md", fact)
	filed := s.once("somora/places/*.md", "- "+fact)
	s.until("the memory note is drained", func() bool { return s.read("agents/*/memory/*.md") == "" })
	return func() { answered(); filed() }
}

// edit saves as editors do that write a temporary and rename it.
func (s *soak) edit(context.Context) {
	file := fmt.Sprintf("Notes/%d.md", rand.N(20))
	s.save(file+".tmp", fmt.Sprintf("# Garden\n\nBed %d needs water. [[Boiler]]\n", rand.Int()))
	s.fine(os.Rename(s.abs(file+".tmp"), s.abs(file)))
}

func (s *soak) finds(search func(context.Context, recall.Query) (server.Hits, error)) {
	found, err := search(s.Context(), recall.Query{Text: "replace the boiler before winter"})
	if err != nil || len(found.Hits) == 0 || found.Hits[0].Path != "Boiler.md" {
		s.Errorf("a search gave %+v, %v", found, err)
	}
}

func (s *soak) search(context.Context) { s.finds(s.host.Client().Search) }

func (s *soak) searchAsCommand(context.Context) {
	link := Connect(s.opts)
	s.finds(link.Search)
	s.fine(link.Close(s.Context()))
}

// subscribe listens for a moment, and hangs up.
func (s *soak) subscribe(ctx context.Context) {
	ctx, hangUp := context.WithTimeout(ctx, rand.N(200*time.Millisecond))
	defer hangUp()
	route := []string{"/activity/stream", "/changes/stream", "/chat/stream?agent=researcher&session=rows"}[rand.N(3)]
	stream, err := s.host.Client().Open(ctx, http.MethodGet, route, nil)
	if err == nil {
		_, _ = io.Copy(io.Discard, stream) // until it hangs up, or the parts close
		s.fine(stream.Close())
	} else if ctx.Err() == nil {
		s.Errorf("%s: %v", route, err)
	}
}

func (s *soak) reconfigure(ctx context.Context) {
	reopening := 0
	if *soakReopens {
		reopening = rand.N(2)
	}
	s.configure(rand.N(100), reopening)
	_ = pause(ctx, 300*time.Millisecond)
}

// dream asks for a phase by hand, beside its schedule.
func (s *soak) dream(ctx context.Context) {
	phase := []string{"rem", "deep", "lucid"}[rand.N(3)]
	report, err := s.host.Client().Dream(s.Context(), phase, dreams.Request{})
	if err != nil && !strings.Contains(err.Error(), "running already") || report.Error != "" {
		s.Errorf("%s: %v %s", phase, err, report.Error)
	}
	_ = pause(ctx, 200*time.Millisecond)
}
