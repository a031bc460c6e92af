package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

// keeps reports whether text holds all of src, in order, but for marks and blanks.
func keeps(text, src string) bool {
	for _, c := range []byte(strings.Map(func(r rune) rune {
		if r == '>' || r == '»' || r == unicode.ReplacementChar || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, src)) {
		i := strings.IndexByte(text, c)
		if i < 0 {
			return false
		}
		text = text[i+1:]
	}
	return true
}

// Whatever a note and an answer hold: each request gets one job, each job keeps
// its line through all its callouts, and the first version asks nothing again.
func FuzzRequestsRunOnceAndSettle(f *testing.F) {
	f.Add("@a q >>\n", "yes")
	f.Add("@a q >>\n\n@a q\n> [!somora] a\n> yes", "yes")
	f.Add("@a q\n\n@a q >>\n- [ ] @a q >>\n\t- @b one\n\t  two »\ntext", "@a q >>\n> [!somora] a\n```")
	f.Add("\ufeff---\r\nx: 1\r\n---\r\n@a q >>\r\n> [!somora] a\r\n> mine\r\n```\r\n@a q >>", "Working on it… %%j0%%\n- [x] Stop %%stop-j0%%")
	f.Fuzz(func(t *testing.T, src, answer string) { settles(t, src, answer) })
}

func TestRequestsRunOnceAndSettle(t *testing.T) {
	lines := rapid.SampledFrom([]string{
		"", "", "@a q >>", "@a q >>", "@a q", "@a r »", "- @a q >>", "- up\n\t- [ ] @a r >>", "more", "more >>", ">>", "> quote", "> [!somora] a", "> yes", "```", "# Head", "---", "<div>", "|a|",
	})
	rapid.Check(t, func(t *rapid.T) {
		src := strings.Join(rapid.SliceOfN(lines, 1, 8).Draw(t, "note"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol"))
		settles(t, src, strings.Join(rapid.SliceOfN(lines, 1, 3).Draw(t, "answer"), "\n"))
	})
}

func settles(t interface{ Fatalf(string, ...any) }, src, answer string) {
	if answer = note.Inert(answer); strings.TrimSpace(answer) == "" || strings.Contains(src, "%%") {
		return
	}
	fresh := func(p *Page) []*Line {
		return slices.DeleteFunc(slices.Clone(p.Lines), func(l *Line) bool { return !l.Marked() || l.Job != nil || l.Ignored != "" || l.Text == "" })
	}
	var jobs []work.Job
	first := Parse([]byte(src), "").Pair(nil)
	for i, l := range fresh(first) {
		jobs = append(jobs, work.Job{Order: work.Order{ID: fmt.Sprint("j", i), Agent: "a", Text: l.Text}, Key: l.Key, Twins: first.Twins(l.Key)})
	}
	text := []byte(src)
	for _, state := range []work.State{work.Started, work.Ended} {
		for i := range jobs {
			if jobs[i].State = state; state == work.Ended {
				jobs[i].Answer = answer
			}
			p := Parse(text, "").Pair(jobs)
			l := p.LineOf(jobs[i].ID)
			if l == nil && slices.ContainsFunc(p.Lines, func(l *Line) bool { return l.Ignored == "code" && l.Key == jobs[i].Key && len(l.Indent) > 0 }) {
				return // a callout has ended the paragraph above an indented line, so its answer goes to the outbox
			}
			if l == nil || len(fresh(p)) > 0 {
				t.Fatalf("job %d has no line, or a line has no job, in %q", i, text)
			}
			if l.Behind() {
				text = p.Show(l)
			}
		}
	}
	for i := range jobs {
		jobs[i].State = work.Delivered
	}
	last := Parse(text, "").Pair(jobs)
	for _, job := range jobs {
		if l := last.LineOf(job.ID); l == nil || l.Behind() || !l.Current() {
			t.Fatalf("job %s has not settled in %q", job.ID, text)
		}
	}
	// A line with the same words and the very same answer cannot be told from the job's own.
	double := slices.ContainsFunc(first.Pair(jobs).Lines, func(l *Line) bool { return l.Job != nil && !l.Marked() && l.Current() })
	if !keeps(string(text), src) || len(fresh(last))+len(last.Placeholders) > 0 || !double && len(fresh(first)) > 0 {
		t.Fatalf("text is lost, or something would run or wait, in %q", text)
	}
}

func TestDeletedRequestIsForgottenAlsoIfTheClockWasSetBack(t *testing.T) {
	p := Parse([]byte("@a q >>"), "")
	for gone, stands := range map[time.Duration]bool{-time.Second: true, -time.Hour: false, 365 * 24 * time.Hour: false} {
		job := work.Job{Order: work.Order{ID: "j"}, State: work.Delivered, Key: p.Lines[0].Key, Gone: time.Now().Add(gone).UnixMilli()}
		if paired := p.Pair([]work.Job{job}).LineOf("j") != nil; paired != stands {
			t.Errorf("gone at %v: paired is %t", gone, paired)
		}
	}
}
