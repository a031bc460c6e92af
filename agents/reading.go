package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
)

const (
	maxParts     = 200
	openingShown = 300 // bytes of a file that each later part is shown, for a table's head
)

// whole fences a text that fits in some tokens. A longer one is read in parts,
// and the model's notes on them stand for it.
func (u *turn) whole(ctx context.Context, text string, tokens int, name string) (string, error) {
	size := max(0, tokens) * engine.BytesPerToken
	if len(text) <= size {
		return session.Fence(text), nil
	}
	task := clip.Text(u.Job.Text, 0, u.budget()*engine.BytesPerToken/5)
	room := (u.budget()-framingTokens)*engine.BytesPerToken - len(task) - 2*openingShown - len(templates.Prompt("read-part"))
	count := 0
	for round := 0; len(text) > size; round++ { // notes that are too long are read in their turn
		if room < openingShown || size < openingShown || len(text)/room >= maxParts || round > 3 {
			return "", u.fail(tooLong, "%s is too long for %s, whose contextWindow is %d tokens, even in parts; split it, or choose a model with a larger window", name, u.model, u.model.ContextWindow)
		}
		parts := split(text, room)
		words := min(max(size/len(parts)/10, 80), room/40, 1500)
		notes := make([]string, len(parts))
		for i, part := range parts {
			place := fmt.Sprintf("%d of %d", i+1, len(parts))
			said, err := u.readPart(ctx, engine.Request{
				System: templates.Prompt("read-part", "words", strconv.Itoa(words)),
				Messages: []engine.Message{{Role: engine.User, Text: templates.Prompt("part", "task", task, "place", place,
					"opening", session.Fence(clip.Text(text, 0, openingShown)), "text", session.Fence(part))}},
			})
			if err != nil {
				return "", fmt.Errorf("reading part %s of %s: %w", place, name, err)
			}
			notes[i] = "[Part " + place + "]\n" + said
		}
		shorter := strings.Join(notes, "\n\n")
		if len(shorter) >= len(text) {
			return "", u.fail(tooLong, "%s is too long for %s, and its notes on the parts are no shorter; split it, or choose another model", name, u.model)
		}
		text, count = shorter, cmp.Or(count, len(parts))
	}
	u.remark("To fit its `contextWindow`, the model took notes on %s in %d part(s), and answered from those.", name, count)
	return templates.Prompt("parts", "notes", session.Fence(text)), nil
}

func (u *turn) readPart(ctx context.Context, req engine.Request) (string, error) {
	return u.once([]byte(req.Messages[0].Text), func() (string, error) {
		call := u.call(append([]gate.Model{u.model}, u.backups...)...)
		call.Purpose = "read"
		reply, err := u.gate.Chat(ctx, call, req, nil)
		if err == nil && strings.TrimSpace(reply.Text) == "" {
			err = fmt.Errorf("%s took no notes; try again, or choose another model", reply.Model)
		} else if err == nil && reply.Cut != "" {
			u.remark("Notes on a part were cut off: %s.", reply.Cut)
		}
		return reply.Text, err
	})
}

// split cuts a text into parts of at most size bytes, at line ends where it can.
func split(text string, size int) (parts []string) {
	for len(text) > size {
		_, end := clip.Window(text, 0, size)
		if line := strings.LastIndexByte(text[:end], '\n'); line > size*3/4 {
			end = line + 1
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}

// once keeps what a model has made of some input until the job ends. A job that
// meets the spend cap half-way thus goes on later, and pays for nothing twice.
func (u *turn) once(input []byte, work func() (string, error)) (string, error) {
	file := filepath.Join(readingDir(u.vault, u.Job.ID), vault.Hash(input))
	if kept, err := os.ReadFile(file); err == nil {
		return string(kept), nil
	}
	text, err := work()
	if err != nil {
		return "", err
	}
	return text, vault.WriteRecord(file, []byte(text), 0o600)
}

func readingDir(v *vault.Vault, job string) string {
	return filepath.Join(v.Home(), "reading", vault.Digest(job, 16))
}

// doneReading forgets what once has kept, unless the job is held.
func (u *turn) doneReading(err error) {
	if _, held := errors.AsType[*gate.Hold](err); !held {
		ForgetReading(u.vault, u.Job.ID)
	}
}

// ForgetReading deletes what a held job has read so far. It is for one that ends
// without a further turn.
func ForgetReading(v *vault.Vault, job string) {
	_ = os.RemoveAll(readingDir(v, job)) // which is seldom there
}
