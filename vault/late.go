package vault

import (
	"bytes"
	"os"
	"path"
	"time"
)

const (
	// A displaced file is watched for gracePeriod after its last change, and on
	// Linux for as long as any program has it open for writing.
	gracePeriod = 3 * time.Second
	// Text that has shrunk may be a save caught half-way; it must stand for shrinkWait.
	shrinkWait = time.Second
)

// follow watches the displaced file in the background, because an editor that
// opened the note before the swap still writes there.
func (p *pending) follow() {
	for _, abs := range p.parking() {
		if os.Rename(p.displaced, abs) == nil {
			p.displaced = abs
			break
		}
	}
	p.v.mu.Lock()
	defer p.v.mu.Unlock()
	select {
	case <-p.v.closed:
		p.release()
	default:
		p.v.followers.Go(func() {
			if p.watch() {
				p.end()
			} else {
				p.release()
			}
		})
	}
}

// Close takes a last look at the files that recent writes displaced, so that
// none is left over for the next [Open]. Call it before the process ends.
func (v *Vault) Close() {
	v.mu.Lock()
	select {
	case <-v.closed:
	default:
		close(v.closed)
	}
	v.mu.Unlock()
	v.followers.Wait()
	v.Recover()
}

// lastLook merges what has reached the displaced file, and reports whether no
// more can be expected.
func (p *pending) lastLook() bool {
	late, _, settled, err := readSettled(p.displaced, p.Base)
	return err == nil && settled && p.mergeBack(late) == nil
}

// watch reports whether everything written to the displaced file is safe.
func (p *pending) watch() bool {
	const eager = 2 * time.Millisecond
	shortest := eager
	if p.batched {
		shortest = gracePeriod // thousands of eager looks would slow the batch down
	}
	seen, changed := p.Base, time.Now()
	for {
		select {
		case <-time.After(max(min(time.Since(changed), time.Second), shortest)):
		case <-p.v.closed:
			return p.lastLook()
		}
		g, err := glanceAt(p.displaced)
		if err != nil {
			return missing(err) && p.v.Check() == nil
		}
		if !bytes.Equal(g.data, seen) {
			seen, changed, shortest = g.data, time.Now(), eager
			continue
		}
		still := time.Since(changed)
		whole := g.writers == noWriter || still >= shrinkWait || still >= stillPeriod && len(g.data) >= len(p.Base)
		if whole && p.mergeBack(g.data) != nil {
			return false
		}
		if still >= gracePeriod && g.writers != hasWriter {
			return true
		}
	}
}

// mergeBack carries what was saved to the displaced file over to the note. If
// the note has been moved or deleted since, the text gets a note of its own.
func (p *pending) mergeBack(late []byte) error {
	if len(late) == 0 || bytes.Equal(late, p.Base) {
		return nil // an empty file is a save that never finished
	}
	// The user's text is no part of the run, so undoing the run leaves it.
	w := writer{Vault: p.v, finishing: true}
	err := w.edit(p.Path, func(now []byte) ([]byte, error) { return p.merge(late, now), nil })
	if missing(err) {
		err = w.create(conflictName(p.Path), late, 0o666)
	}
	if err == nil {
		p.advance(late)
	}
	return err
}

func (p *pending) merge(late, now []byte) []byte {
	return mergeKeepingBoth(p.Base, late, now, p.overwritten(now))
}

// overwritten reports whether the note lacks our edit, which suggests that the
// editor behind the late save has saved once more.
func (p *pending) overwritten(now []byte) bool {
	merged, _ := mergeCleanly(p.Base, p.Ours, now)
	return !bytes.Equal(merged, now)
}

func conflictName(p string) string {
	ext := path.Ext(p)
	return p[:len(p)-len(ext)] + " (conflicted copy somora " + time.Now().Format("2006-01-02 150405.000") + ")" + ext
}
