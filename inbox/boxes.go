package inbox

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

// Host has the board's findings for a request written beneath it, and sets the
// language of somora's own words there. Call it before [Inbox.Run].
func (b *Inbox) Host(board *review.Board, language string) {
	b.notes.board, b.notes.language = board, language
	board.OnBlock(func(id string) {
		if job, ok := b.work.Job(id); ok {
			b.notes.proposed.Store(id, nil)
			b.tell(job)
		}
	})
}

// blocks returns what belongs beneath a job's answer, but is not in src.
func (d *noteDoor) blocks(job work.Job, src []byte) []review.Block {
	if d.board == nil {
		return nil
	}
	return slices.DeleteFunc(d.board.Blocks(job.ID), func(b review.Block) bool { return bytes.Contains(src, []byte(b.Tag)) })
}

// owes reports whether a block must be written although the callout is up to
// date. Once the job has ended, one that the user deletes stays away; until
// then the turn may be waiting for it.
func (d *noteDoor) owes(job work.Job, src []byte) bool {
	if _, proposed := d.proposed.Load(job.ID); !proposed && job.State != work.Ended {
		return false
	}
	owed := slices.ContainsFunc(d.blocks(job, src), func(b review.Block) bool { return b.Open && (b.New || !job.Finished()) })
	if !owed && job.State == work.Delivered {
		d.proposed.Delete(job.ID)
	}
	return owed
}

// withBlocks puts blocks beneath the answer of a job.
func (d *noteDoor) withBlocks(src []byte, job work.Job, blocks []review.Block) []byte {
	for _, block := range blocks {
		if bytes.Contains(src, []byte(block.Tag)) {
			continue
		}
		if r := d.parse(src, job.Note).byJob[job.ID]; r != nil && !r.Answer.Empty() {
			src = note.Beneath(src, r.Request, block.Title, block.Body)
		}
	}
	return src
}

// loose returns a job's open blocks for a note that has no request.
func (d *noteDoor) loose(job work.Job, src []byte) (text string) {
	for _, block := range d.blocks(job, src) {
		if block.Open {
			text += "\n\n> " + calloutMark + " " + block.Title + "\n> " + strings.ReplaceAll(block.Body, "\n", "\n> ")
		}
	}
	return text
}

// stopBox is the line under a slow answer's that stops it.
func stopBox(job work.Job) string { return "- [ ] " + wordsOf(job).stop + " " + tag("stop-"+job.ID) }

// stopLine matches that line with the break before it, whatever its box says
// and a plugin has added.
var stopLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\r\n|\r|\n)[ \t>\x{a0}]*[-*+][ \t\x{a0}]*\[([^\]\r\n]{0,4})\][^\r\n]*%%stop-(\w+)%%[^\r\n]*`)
})

// halts reports whether the user has marked the box that stops a job.
func halts(src []byte, job work.Job) bool {
	return bytes.Contains(src, []byte(tag("stop-"+job.ID))) && slices.ContainsFunc(stopLine().FindAllSubmatch(src, -1), func(m [][]byte) bool {
		return string(m[2]) == job.ID && len(bytes.TrimSpace(m[1])) > 0
	})
}

// withoutStop takes a job's stop box out of a note.
func withoutStop(src []byte, id string) []byte {
	return stopLine().ReplaceAllFunc(src, func(line []byte) []byte {
		if bytes.Contains(line, []byte(tag("stop-"+id))) {
			return nil
		}
		return line
	})
}

// deleted reports whether a request that cannot be found is gone from its note,
// and not just hidden by a fence or comment that is still being typed.
func (p *page) deleted(job work.Job) bool {
	words, _, _ := strings.Cut(job.Text, "\n")
	hidden := bytes.Contains(p.src, []byte(tag(job.ID))) ||
		slices.ContainsFunc(p.requests, func(r *request) bool { return r.key == job.Key && r.Ignored != "" })
	return !hidden || !bytes.Contains(p.src, []byte(words))
}
