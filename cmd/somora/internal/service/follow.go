package service

import (
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// saveTime lets an editor finish saving.
	saveTime = 100 * time.Millisecond
	// blindLook is how often the file is read where it gives no events.
	blindLook = 5 * time.Second
)

// followFile reloads the settings when config.yaml is saved.
func (h *Host) followFile() {
	events, err := fsnotify.NewWatcher()
	if err == nil {
		defer func() { _ = events.Close() }() // it only read
		err = events.Add(string(h.opts.Home))
	}
	if err != nil {
		for pause(h.life, blindLook) == nil {
			h.reload(false)
		}
		return
	}
	file := h.opts.Home.File()
	target := file
	for due := time.NewTimer(0); ; {
		select {
		case <-h.life.Done():
			return
		case <-events.Errors: // events were lost
			due.Reset(saveTime)
		case event := <-events.Events:
			if event.Name == file || event.Name == target {
				due.Reset(saveTime)
			}
		case <-due.C:
			// The file may be a link into the user's dotfiles.
			if target, err = filepath.EvalSymlinks(file); err == nil {
				_ = events.Add(filepath.Dir(target)) // failing that, the next request finds the change
			}
			h.reload(false)
		}
	}
}
