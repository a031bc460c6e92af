package notes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

const changeKind = "note-change"

// offer puts a turn's drafts before the user. Those of a turn that failed or was
// stopped may be half done, and are dropped.
func (n *Notes) offer(scene *agents.Scene, out *agents.Outcome) {
	found, ok := n.drafts.LoadAndDelete(scene.Turn)
	if !ok || out.Err != nil {
		return
	}
	own := found.(*drafts)
	own.mu.Lock()
	defer own.mu.Unlock()
	request, told := n.request(scene.Job.ID), map[string]bool{}
	for _, d := range own.all {
		where, err := n.show(scene.Turn.Agent, request, d)
		if err != nil {
			out.Remarks = append(out.Remarks, fmt.Sprintf(n.words.notProposed, "`"+d.Path+"`", err))
		} else if request.Job == "" && !told[where] {
			out.Remarks, told[where] = append(out.Remarks, fmt.Sprintf(n.words.waits, links.Wikilink(where, ""))), true
		}
	}
}

// show makes a finding of a draft, and returns the note that holds it.
func (n *Notes) show(agent string, request review.Request, d *draft) (string, error) {
	f, err := n.fit(&d.change, d.src)
	if err != nil {
		return "", err
	}
	d.Here, d.Marks = request.Job != "" && request.Path == d.Path, f.marked
	finding := review.Finding{
		Kind: changeKind, Agent: agent, Title: fmt.Sprintf(n.words.applyTo, links.Wikilink(d.Path, "")),
		Body: review.Diff(n.parse(d.src).shown(), n.parse(f.text).shown()), Rank: -float64(time.Now().UnixMicro()),
	}
	series := review.Series{Name: n.words.change, Beneath: request}
	if d.Create {
		series.Name, finding.Title = n.words.creation, fmt.Sprintf(n.words.create, strings.TrimSuffix(d.Path, ".md"))
	} else if d.Here {
		finding.Title = n.words.applyHere
	}
	if f.marked {
		finding.Body += "\n\n" + n.words.turnsPrivate
	}
	switch {
	case request.Job != "" && d.Private:
		finding.Body += "\n\n*" + note.PrivateMark + "*"
	case d.Private:
		series = review.Series{Name: fmt.Sprintf(n.words.privately, agent), Private: true}
	case request.Job == "":
		series.Name = fmt.Sprintf(n.words.changes, agent)
	}
	if finding.Payload, err = json.Marshal(d.change); err != nil {
		return "", err
	}
	ids, err := n.Review.Propose(series, finding)
	if len(ids) == 0 {
		return "", err
	}
	shown, err := n.Review.Show(ids[0])
	return shown.Path, err
}

func (n *Notes) changeOf(tick review.Tick) (*change, error) {
	c := new(change)
	err := json.Unmarshal(tick.Payload, c)
	if c.Here && n.changeable(tick.Path) == nil {
		c.Path = tick.Path
	}
	return c, err
}

// apply acts on a tick. It says nothing if all went as the diff showed.
func (n *Notes) apply(_ context.Context, tick review.Tick) (outcome string, err error) {
	c, err := n.changeOf(tick)
	if err != nil {
		return "", err
	}
	if c.Create {
		return "", n.create(tick.Run, c)
	}
	err = n.Vault.Edit(tick.Run, c.Path, func(src []byte) (text []byte, err error) {
		text, outcome, err = n.make(c, src)
		return text, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf(n.words.gone, "`"+c.Path+"`")
	}
	return outcome, err
}

// make returns a note with a change, and what the user should know of that.
func (n *Notes) make(c *change, src []byte) (_ []byte, outcome string, _ error) {
	f, err := n.fit(c, src)
	switch {
	case err != nil:
		return nil, "", err
	// In its new surroundings, or in part, a harmless change may not be.
	case f.made == 0 && len(f.missed) > 0, n.activates(src, f.text) != "", n.private(c.Path, src) && !n.private(c.Path, f.text):
		return nil, "", errors.New(n.words.unfit)
	case len(f.missed) > 0:
		outcome = fmt.Sprintf(n.words.partly, strings.Join(f.missed, ", "))
	case f.marked && !c.Marks:
		outcome = n.words.marked
	}
	return f.text, outcome, nil
}

func (n *Notes) create(run vault.Run, c *change) error {
	text, _, err := n.make(c, nil)
	if err == nil && path.Dir(c.Path) != "." {
		err = n.Vault.MkdirAll(path.Dir(c.Path))
	}
	if err == nil {
		err = n.Vault.Create(run, c.Path, text)
	}
	if errors.Is(err, fs.ErrExist) {
		if there, _ := n.Vault.Read(c.Path); bytes.Equal(there, text) {
			return nil // a crash came between the write and its record
		}
		return fmt.Errorf(n.words.exists, links.Wikilink(c.Path, ""))
	}
	return err
}

// lacks reports whether a version of the asking note is without an applied change.
func (n *Notes) lacks(tick review.Tick, src []byte) bool {
	c, err := n.changeOf(tick)
	if err != nil || !c.Here || c.Path != tick.Path {
		return false
	}
	text, _, err := n.make(c, src)
	return err == nil && !bytes.Equal(text, src)
}
