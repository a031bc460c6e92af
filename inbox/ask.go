package inbox

import (
	"fmt"
	"slices"

	"github.com/somora/somora/inbox/internal/page"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// MaxRequests is how many new requests one note may hold at once.
const MaxRequests = 100

// placeReason says why no request runs in a place, if none does.
func placeReason(place vault.Place) string {
	switch {
	case place.Conflict:
		return "it is in a conflict copy: ask in the note itself"
	case place.Template:
		return "it is in a template: each note made from it asks once"
	case place.Zone == vault.Wiki:
		return "it is in the wiki: ask in one of your own notes"
	case place.Zone != vault.UserNote:
		return "it is in one of somora's own files: ask in one of your own notes"
	}
	return ""
}

var hiddenReasons = map[string]string{
	"code":        "it is inside code: move it to a line of ordinary text",
	"quote":       "it is inside a quote or callout: move it to a line that does not start with >",
	"comment":     "it is inside a comment: move it to a line of ordinary text",
	"frontmatter": "it is inside the properties: move it to the text of the note",
}

// ask makes a job of each new request in a note, and lists those that it
// ignores. It leaves the page paired with all of the note's jobs.
func (d *noteDoor) ask(s *sighting) error {
	var arrived []string
	if id := d.byPath[s.path]; id != nil {
		arrived = slices.Clone(id.Arrived)
		s.Pair(d.work.Of(id.ID))
	} else {
		s.Pair(nil)
	}
	var (
		fresh   []*page.Line
		ignored []Notice
	)
	ignore := func(line int, reason string) { ignored = append(ignored, Notice{s.path, line, reason}) }
	for _, l := range s.Lines {
		if !l.Marked() || l.Job != nil && !d.sentAgain(l, s.Src) {
			continue
		}
		_, known := d.team.Resolve(l.Agent)
		against := []string{placeReason(s.place), hiddenReasons[l.Ignored]}
		if !known {
			against = append(against, d.noAgent(l.Agent))
		}
		against = slices.DeleteFunc(against, func(reason string) bool { return reason == "" })
		switch clipped, err := slices.Index(arrived, l.Key), check(l.Text); {
		case len(against) > 1: // twice removed from a request, so probably not meant as one
		case len(against) == 1:
			ignore(l.Line, against[0])
		case clipped >= 0 && l.Job == nil:
			arrived = slices.Delete(arrived, clipped, clipped+1)
			ignore(l.Line, "it came with a web clipping: to send it yourself, change a word")
		case err != nil:
			ignore(l.Line, err.Error())
		default:
			fresh = append(fresh, l)
		}
	}
	if len(fresh) > MaxRequests {
		ignore(fresh[0].Line, fmt.Sprintf("the note holds %d new requests, and %d is the limit: send fewer at once", len(fresh), MaxRequests))
	}
	if s.file.Size > MaxNote && placeReason(s.place) == "" {
		ignore(0, fmt.Sprintf("requests are not looked for in a note over %d MiB", MaxNote>>20))
	}
	d.notices.ignore(s.path, ignored...)
	if len(fresh) == 0 || len(fresh) > MaxRequests || isClosed(d.stopping.Done()) { // the next start takes them
		return nil
	}
	return d.take(s, fresh)
}

// sentAgain reports whether the mark on a failed request is the user's doing.
// Above the callout that tells of the failure, it is. Elsewhere it may be a
// stale buffer's, which must never restart a turn that was cut off.
func (d *noteDoor) sentAgain(l *page.Line, src []byte) bool {
	job := l.Job
	switch {
	case job.Error == "" || job.State != work.Delivered || l.Working() || job.Left != "" || d.vault.Undone(job.Run.ID):
		return false
	case l.Failed():
		return true
	}
	typing := digest(src) != job.Sum && work.Age(job.Shown) < staleFor
	return !job.CutOff && !job.Stopped && !typing
}

// take makes a job of each line, in place of the one that it has.
func (d *noteDoor) take(s *sighting, lines []*page.Line) error {
	id, sum := d.identity(s), digest(s.Src)
	defer func() { s.Pair(d.work.Of(id.ID)) }()
	if id.Session == "" {
		id.Session = sessionName(OriginNote, s.path)
	}
	keys := slices.Clone(id.Keys)
	for _, l := range lines {
		keys = append(keys, l.Key)
	}
	id.Keys = keys[max(0, len(keys)-keptKeys):]
	d.touch(id)
	if err := d.save(); err != nil {
		return err
	}
	for _, l := range lines {
		agent, _ := d.team.Resolve(l.Agent)
		job := newJob(
			Job{Agent: agent, Session: id.Session, Text: l.Text, Origin: OriginNote, Path: s.path, Untrusted: id.Source != "", UserWords: true},
			fmt.Sprintf("@%s in %s: %s", agent, vault.BareName(s.path), l.Text),
		)
		job.Note, job.Key, job.Sum, job.Twins, job.Language = id.ID, l.Key, sum, s.Twins(l.Key), d.language
		if l.Job != nil {
			if err := d.work.Update(func(j *work.Job) { j.Retired = true }, l.Job.ID); err != nil {
				return err
			}
		}
		d.asked.Store(job.ID, s.Src)
		if _, err := d.accept(job); err != nil {
			d.asked.Delete(job.ID)
			return err
		}
	}
	return nil
}
