package notes

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// maxLinks of a request are read.
const maxLinks = 20

// gather reads what a request links or embeds. Links in words that a model or a
// stranger wrote are left for the tools.
func (n *Notes) gather(ctx context.Context, scene *agents.Scene) error {
	job := scene.Job
	if job.Origin == inbox.OriginAgent || job.Origin == inbox.OriginWake || job.Untrusted && !job.UserWords || !strings.Contains(job.Text, "[") {
		return nil
	}
	seen := map[string]bool{}
	// The words before keep a request that starts like code or properties from being read so.
	for _, link := range note.Parse([]byte("a " + job.Text)).Links {
		file, ok := n.resolve(link.Target, job.Path)
		switch name := file + "#" + link.Anchor; {
		case !ok && link.Embed:
			// A plain link to nothing may well name the note that is to be written.
			scene.Remarks = append(scene.Remarks, fmt.Sprintf(n.words.leftOut, "`"+link.Target+"`", n.words.missing))
		case !ok, seen[name], seen[file+"#"], file == job.Path && link.Anchor == "" && job.Attached != "":
		case len(seen) == maxLinks:
			scene.Remarks = append(scene.Remarks, fmt.Sprintf(n.words.tooMany, maxLinks))
			return nil
		default:
			seen[name] = true
			if err := n.follow(ctx, scene, file, link.Anchor); err != nil {
				reason := strings.TrimPrefix(strings.TrimPrefix(err.Error(), n.Vault.Abs(file)+": "), path.Base(file)+" ")
				scene.Remarks = append(scene.Remarks, fmt.Sprintf(n.words.leftOut, links.Wikilink(file, ""), reason))
			}
		}
	}
	return nil
}

func (n *Notes) follow(ctx context.Context, scene *agents.Scene, file, anchor string) error {
	// Read for a remote model first: that leaves out private answers, which
	// would make the whole of a public note private.
	data, marks, err := n.Load(&tool.Turn{Agent: scene.Agent.Name}, n.Vault.Abs(file))
	if errors.Is(err, tool.ErrPrivate) {
		data, marks, err = n.Load(&tool.Turn{Agent: scene.Agent.Name, Local: true}, n.Vault.Abs(file))
	}
	if err != nil {
		return err
	}
	linked := agents.Linked{Link: links.Wikilink(file, ""), Path: file, Private: marks.Private, Untrusted: marks.Untrusted, Addresses: marks.Addresses}
	if vault.IsMarkdown(file) {
		linked.Text, err = extract.Text(data)
	} else {
		linked.Content, err = attach.Open(ctx, path.Base(file), data)
	}
	if err != nil {
		return err
	}
	if anchor != "" && vault.IsMarkdown(file) {
		if text, ok := part(linked.Text, anchor); ok {
			linked.Link, linked.Text = strings.TrimSuffix(linked.Link, "]]")+"#"+anchor+"]]", text
		} else {
			scene.Remarks = append(scene.Remarks, fmt.Sprintf(n.words.noPart, linked.Link, anchor))
		}
	}
	scene.Linked = append(scene.Linked, linked)
	return nil
}
