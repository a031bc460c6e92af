package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// The model answers no drop until the note has its answer, so the note cannot
// have waited for one.
func TestFloodOfDrops(t *testing.T) {
	t.Parallel()
	const drops = 200
	r := rig.New(t)
	r.Configure("inbox: {dropQuietMs: 200}")
	var asked rig.Tally
	noted := make(chan struct{})
	release, questions := sync.OnceFunc(func() { close(noted) }), regexp.MustCompile(`q\d+x`)
	r.Model(func(req enginetest.Request) enginetest.Reply {
		_, dropped, isDrop := strings.Cut(req.Last().Content, "dropped in your inbox")
		if !isDrop {
			return enginetest.Reply{Text: "At once."}
		}
		found := questions.FindString(dropped)
		asked.Add(found)
		asked.Add("any")
		<-noted
		return enginetest.Reply{Text: "a" + found[1:]}
	})
	defer release()
	r.Start()
	formats := [][2]string{{"txt", "%s"}, {"csv", "id\r\n%s\r\n"}, {"html", "<p>%s</p>"}, {"eml", "Subject: Hello\r\n\r\n%s"}}
	name := func(n int) string { return fmt.Sprintf("D%d.%s", n, formats[n%4][0]) }
	for n := range drops {
		r.Write("agents/writer/inbox/"+name(n), fmt.Sprintf(formats[n%4][1], question(n)))
	}
	r.Await("the drops take all the places that they may", func() bool { return asked.Of("any") >= 3 })
	r.Write("Note.md", "@writer are you there? >>\n")
	r.Await("the note is answered", func() bool { return strings.Contains(r.Read("Note.md"), "At once.") })
	release()
	for n := range drops {
		r.Await(name(n)+" is done", func() bool { return r.Read("agents/writer/inbox/done/"+name(n)) != "" })
	}
	r.Stop()
	for n := range drops {
		if text := r.Read(fmt.Sprintf("agents/writer/outbox/D%d (answer).md", n)); asked.Of(question(n)) != 1 || !strings.Contains(text, answer(n)) {
			t.Errorf("%s ran %d times, and its answer is %q", name(n), asked.Of(question(n)), text)
		}
	}
	if answers, err := os.ReadDir(r.Path("agents/writer/outbox")); len(answers) != drops {
		t.Errorf("there are %d answers (%v)", len(answers), err)
	}
}
