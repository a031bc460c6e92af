package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// An attached file came with the job.
type attached struct {
	vault.Attachment
	attach.Content
	path    string // in the vault, if it is there
	private bool
}

func (u *turn) readAttachments(ctx context.Context) error {
	for _, given := range u.Job.Attachments {
		var file attached
		name := cmp.Or(given.Name, filepath.Base(given.Path))
		data, err := attach.ReadFile(given.Path)
		if err == nil {
			file.Content, err = attach.Open(ctx, name, data)
		}
		if err == nil {
			file.Attachment, err = u.Attachments.Put(name, data)
		}
		if err != nil {
			return fmt.Errorf("attachment: %w", err)
		}
		if path, inside := u.vault.Rel(given.Path); inside && given.Path != u.Attachments.Path(file.Hash) {
			file.path = path
		}
		file.private = u.privacy.Text(file.path, []byte(file.Text)) || strings.Contains(file.Text, note.PrivateMark) ||
			file.path == "" && u.privacy.Copy(data)
		u.files = append(u.files, file)
	}
	return nil
}

// present returns the attachments as text within some tokens, and the pictures
// that the model can look at itself.
func (u *turn) present(ctx context.Context, tokens int) (parts []string, images []engine.Image, err error) {
	for _, file := range u.files {
		text := "It is an image, and comes with this message."
		switch {
		case file.Image == nil:
			u.Turn.See(file.Text)
			if text, err = u.whole(ctx, file.Text, tokens/len(u.files), "`"+file.Name+"`"); err != nil {
				return nil, nil, err
			}
		case u.model.Vision():
			images = append(images, *file.Image)
		default:
			if text, err = u.describe(ctx, *file.Image, u.Job.Text, u.Turn.Private()); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			text = u.fit(text, 0, tokens/len(u.files), "the description of `"+file.Name+"`")
		}
		parts = append(parts, templates.Prompt("attachment", "name", clip.Line(file.Name, 200), "text", text))
	}
	return parts, images, nil
}

// describe has a model with vision put a picture into words. Unless the config
// or the agent names one, the picture stays with the turn's own provider or a
// local one.
func (u *turn) describe(ctx context.Context, image engine.Image, question string, private bool) (string, error) {
	near := slices.DeleteFunc(u.gate.Models(), func(m gate.Model) bool { return !m.Local && m.Provider != u.model.Provider })
	models := slices.Concat(u.resolve([]string{u.config.Vision.Model}), u.resolve(u.Agent.Fallback), near)
	models = slices.DeleteFunc(models, func(m gate.Model) bool { return !m.Vision() || private && !m.Local })
	switch {
	case len(models) == 0 && private:
		return "", errors.New("this is private, and no local model takes images; give one the capability image in config.yaml")
	case len(models) == 0:
		return "", fmt.Errorf("%s takes no images; name a model that does as vision.model in config.yaml", u.model)
	}
	call := u.call(models...)
	call.Private, call.Purpose = private, "vision"
	reply, err := u.gate.Chat(ctx, call, engine.Request{
		System:   templates.Prompt("describe"),
		Messages: []engine.Message{{Role: engine.User, Text: cmp.Or(clip.Text(question, 0, 2000), "What does it show?"), Images: []engine.Image{image}}},
	}, nil)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(reply.Text) == "" {
		return "", fmt.Errorf("%s gave no description; try again, or name another as vision.model in config.yaml", reply.Model)
	}
	return fmt.Sprintf("The image, as %s describes it:\n\n%s", reply.Model, reply.Text), nil
}
