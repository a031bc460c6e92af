package inbox

import (
	"bytes"
	"slices"

	"github.com/somora/somora/inbox/internal/page"
	"github.com/somora/somora/inbox/internal/words"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/note"
)

// Host has the board's findings for a request written beneath it, and sets the
// language of somora's own words there. Call it before [Inbox.Run].
func (b *Inbox) Host(board *review.Board, language string) {
	b.board, b.language = board, language
	board.OnBlock(func(id string) {
		if job, ok := b.work.Job(id); ok {
			b.notes.proposed.Store(id, nil)
			b.tell(job)
		}
	})
}

func (b *Inbox) words() *words.Words { return words.In(b.language) }

// blocks returns what belongs beneath a job's answer, but is not in src.
func (d *noteDoor) blocks(job *work.Job, src []byte) []review.Block {
	if d.board == nil {
		return nil
	}
	return slices.DeleteFunc(d.board.Blocks(job.ID), func(b review.Block) bool { return bytes.Contains(src, []byte(b.Tag)) })
}

// owes reports whether a block must be written although the callout is up to
// date. Once the job has ended, one that the user deletes stays away; until
// then the turn may be waiting for it.
func (d *noteDoor) owes(job *work.Job, src []byte) bool {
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
func (d *noteDoor) withBlocks(src []byte, job *work.Job, blocks []review.Block) []byte {
	for _, block := range blocks {
		if bytes.Contains(src, []byte(block.Tag)) {
			continue
		}
		if l := d.parse(src, job.Note).LineOf(job.ID); l != nil && l.Answered() {
			src = note.Beneath(src, l.Request, block.Title, block.Body)
		}
	}
	return src
}

// loose returns a job's open blocks for a note that has no request.
func (d *noteDoor) loose(job *work.Job, src []byte) (text string) {
	for _, block := range d.blocks(job, src) {
		if block.Open {
			text += "\n\n" + quote(page.CalloutMark+" "+block.Title+"\n"+block.Body)
		}
	}
	return text
}
