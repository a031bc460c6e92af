package deep

import (
	"cmp"
	"path"
	"strings"

	"github.com/somora/somora/wiki"
)

type routeAnswer struct{ About, Action, Folder, Page, Purpose, Reason, Type string }

type editAnswer struct {
	Edits   []wiki.Edit
	Related []string
	Summary string
}

// either returns the first of some fields that is a text and not empty.
func either(fields map[string]any, names ...string) string {
	for _, name := range names {
		for key, value := range fields {
			if text, _ := value.(string); text != "" && strings.EqualFold(key, name) {
				return text
			}
		}
	}
	return ""
}

// Rename implements gate.Renamer.
func (*routeAnswer) Rename(reply map[string]any) {
	newFolder, _ := reply["newFolder"].(map[string]any)
	page := either(reply, "page", "wikiPath", "slug")
	action := strings.ToLower(either(reply, "action", "kind"))
	if action == "create" || action == "new" {
		action = "promote"
	}
	about, folder := either(reply, "about", "title"), cmp.Or(either(newFolder, "path"), either(reply, "folder", "subfolder"))
	if dir, name := path.Split(strings.TrimSuffix(page, ".md")); action == "promote" {
		about, folder, page = cmp.Or(about, name), cmp.Or(folder, strings.TrimSuffix(dir, "/")), ""
	}
	reply["about"], reply["action"] = about, action
	for key, value := range map[string]string{"page": page, "folder": folder, "purpose": cmp.Or(either(newFolder, "purpose"), either(reply, "purpose"))} {
		if delete(reply, key); value != "" {
			reply[key] = value
		}
	}
}

// Rename implements gate.Renamer. A whole new body is taken for lines to add:
// those that the page has are not repeated, and none of the page's can go missing.
func (*editAnswer) Rename(reply map[string]any) {
	reply["summary"] = either(reply, "summary", "logSummary")
	if body := either(reply, "body", "newBody"); body != "" && reply["edits"] == nil {
		reply["edits"] = []any{map[string]any{"section": wiki.WordingFor("en").Current, "text": body}}
	}
	list, _ := reply["edits"].([]any)
	for i, item := range list {
		edit, ok := item.(map[string]any)
		if text, isText := item.(string); isText {
			edit = map[string]any{"text": text}
		} else if !ok {
			continue
		}
		op, old := strings.ToLower(either(edit, "op", "action")), either(edit, "old")
		switch {
		case op == "append" || op == "insert" || op == "" && old == "":
			op = wiki.OpAdd
		case op == "" || op == "update":
			op = wiki.OpReplace
		}
		list[i] = map[string]any{"op": op, "old": old, "section": either(edit, "section"), "text": either(edit, "text", "new", "content")}
	}
}
