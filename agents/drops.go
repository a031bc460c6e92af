package agents

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/templates"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

// maxShown is how many dropped pictures a model is shown at once. More are put
// into words one by one.
const maxShown = 4

// TranscriptionConfig names the model that turns dropped recordings into text.
type TranscriptionConfig struct {
	Model string `yaml:"model"`
}

// unasked reports whether the job's words are standing ones, and its subject a file.
func (u *turn) unasked() bool {
	return u.Job.Origin == inbox.OriginDrop || u.Job.Origin == inbox.OriginRoutine
}

// inspectSources marks the turn with the files that its job was put together from.
func (u *turn) inspectSources() {
	for _, p := range u.Job.Sources {
		u.markPrivate(u.privacy.File(p), "`%s` is private", p)
		u.Turn.Mark(false, u.privacy.Untrusted(recall.Hit{Path: p}))
	}
	for _, piece := range u.Job.Pieces {
		u.markPrivate(u.privacy.Text(path.Join(path.Dir(u.Job.Path), piece.Name), []byte(piece.Text)), "a dropped file is private")
	}
}

// perceive puts a drop's recordings into words, and its pictures unless the model
// is shown them. Among other files, one that fails is only named.
func (u *turn) perceive(ctx context.Context) error {
	pictures := 0
	for _, piece := range u.Job.Pieces {
		pictures += min(1, len(piece.Image))
	}
	var failure error
	taken := false
	for _, piece := range u.Job.Pieces {
		var err error
		switch {
		case piece.Audio != nil:
			piece.Text, err = u.transcribe(ctx, piece)
		case piece.Image != nil:
			piece.Text, err = u.look(ctx, piece, pictures <= maxShown)
		}
		if _, held := errors.AsType[*gate.Hold](err); held || ctx.Err() != nil {
			return errors.Join(err, context.Cause(ctx))
		} else if err != nil {
			failure, piece.Remark = err, fmt.Sprintf("not read, because %v", err)
		}
		if piece.Remark != "" {
			u.remark("`%s`: %s.", clip.Line(strings.ReplaceAll(piece.Name, "`", "'"), 200), piece.Remark)
		}
		media := piece.Audio != nil || piece.Image != nil
		if taken = taken || piece.Text != "" || media && err == nil; media && piece.Text != "" {
			u.Job.Attached = strings.TrimSpace(u.Job.Attached + "\n\n" + piece.Titled())
		}
	}
	if !taken {
		return failure
	}
	return nil
}

func (u *turn) transcribe(ctx context.Context, piece extract.Piece) (string, error) {
	ref := u.config.Transcription.Model
	if ref == "" {
		return "", errors.New("no model is set to transcribe audio; name one as transcription.model in config.yaml, or drop a transcript")
	}
	name := strings.ToLower(piece.Name)
	if path.Ext(name) == ".opus" { // the same container, and servers know it by this name
		name += ".ogg"
	}
	call := gate.Call{Agent: u.Agent.Name, Private: u.Turn.Private(), Background: u.Job.Background}
	text, err := u.once(piece.Audio, func() (string, error) { return u.gate.Transcribe(ctx, call, ref, name, piece.Audio) })
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = errors.New("no speech was heard in it; check the recording")
	}
	return text, err
}

// look returns a picture in words, or nothing if it goes with the message.
func (u *turn) look(ctx context.Context, piece extract.Piece, few bool) (_ string, err error) {
	image := engine.Image{MIME: piece.MIME, Data: piece.Image}
	switch {
	case u.model.ID == "" && u.Turn.Private():
		return "", errors.New("it is private, and the agent's model is not local; give the agent a local one that takes images")
	case u.model.ID == "":
		return "", errors.New("a picture needs a model that takes images; choose one with somora init")
	case few && u.model.Vision():
		file := attached{Content: attach.Content{Image: &image}}
		if file.Attachment, err = u.Attachments.Put(piece.Name, piece.Image); err == nil {
			u.files = append(u.files, file)
		}
		return "", err
	}
	return u.once(piece.Image, func() (string, error) { return u.describe(ctx, image, u.Job.Text, u.Turn.Private()) })
}

// material presents what was dropped, or what a routine is about.
func (u *turn) material(ctx context.Context, tokens int) (string, error) {
	u.Turn.See(u.Job.Attached)
	text, err := u.whole(ctx, u.Job.Attached, tokens, "this text")
	if u.Job.Origin == inbox.OriginRoutine {
		return templates.Prompt("routine", "text", text), err
	}
	return templates.Prompt("drop", "name", clip.Line(path.Base(u.Job.Path), 200), "text", text), err
}

// withKept adds the text that the user has nowhere else to an answer: that of a
// recording, and all of it if no model has read it. A routine's overview then
// stands alone.
func (u *turn) withKept(answer string) string {
	recorded, converted, unread := false, false, u.model.ID == ""
	for _, piece := range u.Job.Pieces {
		recorded, converted = recorded || piece.Audio != nil, converted || !vault.IsMarkdown(piece.Name)
	}
	switch {
	case u.Job.Attached == "":
	case unread && u.Job.Origin == inbox.OriginRoutine && u.vault.Classify(u.Job.Path).Zone == vault.Own:
		return u.Job.Attached
	case recorded, converted && unread:
		return answer + "\n\n---\n\n" + u.Job.Attached
	}
	return answer
}
