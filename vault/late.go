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
	// Out of the vault if that keeps it the same file, so that no sync service sees it.
	if os.Rename(p.displaced, p.parked()) == nil {
		p.displaced = p.parked()
	}
	go func() {
		if p.watch() {
			p.end()
		} else {
			p.release()
		}
	}()
}

// watch reports whether everything written to the displaced file is safe.
func (p *pending) watch() bool {
	seen, changed := p.Base, time.Now()
	for {
		time.Sleep(min(max(time.Since(changed)/2, 2*time.Millisecond), time.Second))
		g, err := glanceAt(p.displaced)
		if err != nil {
			return missing(err) && p.v.Check() == nil
		}
		if !bytes.Equal(g.data, seen) {
			seen, changed = g.data, time.Now()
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
	err := p.v.Edit(Run{}, p.Path, func(now []byte) ([]byte, error) { return p.merge(late, now), nil })
	if missing(err) {
		err = p.v.Create(Run{}, conflictName(p.Path), late)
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
