package recall

import (
	"context"
	"errors"
	"slices"

	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/recall/vector"
)

const (
	localBatch  = 4
	remoteBatch = 64
	// spareVectors is how many unused vectors are always kept, since text that
	// was deleted often comes back.
	spareVectors = 2000
)

// needVector links a passage to its vector, or queues it for one.
func (x *Index) needVector(number int32) {
	if x.model == nil || !x.mayEmbed(number) {
		return
	}
	row := x.model.store.Row(x.passages.items[number].key)
	if x.setRow(number, row); row == vector.None {
		x.todo = append(x.todo, number)
	}
}

func (x *Index) mayEmbed(number int32) bool {
	p := &x.passages.items[number]
	return p.key != vector.Key{} && (!x.model.info.Remote || !x.isPrivate(p))
}

func (x *Index) isPrivate(p *passage) bool {
	return p.flags&isPrivate != 0 || x.files.items[p.file].private
}

// matchVectors does what needVector does, afresh for every passage.
func (x *Index) matchVectors() {
	x.todo = nil
	for number := range int32(len(x.rows)) {
		x.setRow(number, vector.None)
		x.needVector(number)
	}
}

func (x *Index) forgetVectors() {
	if x.model != nil {
		x.keepVectors(make([]bool, x.model.store.Len()))
	}
}

func (x *Index) keepVectors(used []bool) {
	x.model.store.Keep(used)
	x.saveVectors()
	x.matchVectors()
}

func (x *Index) saveVectors() {
	if x.model == nil {
		return
	}
	err := x.model.store.Save()
	if err != nil && !x.model.unsaved {
		x.Log.Warn("cannot save the vectors; search goes on from memory", "cause", err)
	}
	x.model.unsaved = err != nil
}

// pruneVectors drops the vectors of text that is gone, once they are many.
func (x *Index) pruneVectors() {
	store := x.model.store
	if x.pending() > 0 || store.Len() < x.embedded+x.embedded/2+spareVectors {
		return
	}
	used := make([]bool, store.Len())
	for _, row := range x.rows {
		if row != vector.None {
			used[row] = true
		}
	}
	x.keepVectors(used)
}

// A load is the passages that one call of the model embeds.
type load struct {
	numbers []int32
	keys    []vector.Key
	texts   []string
}

// fill embeds queued passages until ctx ends. Keywords come first: it rests
// while a Sync is reading.
func (x *Index) fill(ctx context.Context, m *model) {
	most := localBatch
	if m.info.Runtime == "remote" {
		most = remoteBatch
	}
	retry, size := firstRetry, most
	for x.await(ctx, func() bool { return len(x.todo) > 0 && x.unread == 0 && x.scanned }) == nil && ctx.Err() == nil {
		var (
			l       load
			vectors [][]float32
			err     error
		)
		x.update(func() {
			if err = errClosed; x.view != nil {
				err = x.view.Read(func() error { return x.take(m, size, &l) })
			}
			x.embedding += len(l.numbers)
		})
		if err == nil && len(l.texts) > 0 {
			vectors, err = m.Passages(ctx, l.texts)
		}
		x.update(func() { x.deliver(m, l, vectors) })
		if errors.Is(err, keyword.ErrDamaged) {
			err = x.mend()
		}
		if err == nil {
			retry, size = firstRetry, min(2*size, most)
			continue
		}
		// A text that the model refuses is singled out, so that it holds up no other.
		if size = max(1, len(l.texts)/8); !x.stall(ctx, err, &retry) {
			return
		}
	}
}

// take moves up to size texts from the queue to l. By now some passages may have
// gone, or have got their vector through another with the same text.
func (x *Index) take(m *model, size int, l *load) (err error) {
	for len(x.todo) > 0 && len(l.texts) < size && err == nil {
		number := x.todo[len(x.todo)-1]
		x.todo = x.todo[:len(x.todo)-1]
		if !x.mayEmbed(number) {
			continue
		}
		p := &x.passages.items[number]
		if x.setRow(number, m.store.Row(p.key)); x.rows[number] != vector.None {
			continue
		}
		if l.numbers = append(l.numbers, number); !slices.Contains(l.keys, p.key) {
			var c content
			c, err = x.content(number)
			l.keys, l.texts = append(l.keys, p.key), append(l.texts, meaning(&x.files.items[p.file].record, p, c))
		}
	}
	return err
}

// deliver stores the vectors of a load. Passages that still lack one go to the
// back of the queue.
func (x *Index) deliver(m *model, l load, vectors [][]float32) {
	x.embedding -= len(l.numbers)
	for i, v := range vectors {
		x.trouble = ""
		m.store.Add(l.keys[i], v)
	}
	x.saveVectors()
	waiting := len(x.todo)
	for _, number := range l.numbers {
		if int(number) < len(x.rows) { // a rebuild may have emptied the tables
			x.needVector(number)
		}
	}
	if len(x.todo) > waiting {
		x.todo = slices.Concat(x.todo[waiting:], x.todo[:waiting])
	}
	if len(x.todo)+x.embedding == 0 {
		x.todo, x.trouble = nil, ""
		x.pruneVectors()
	}
}
