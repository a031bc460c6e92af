package wiki

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// reserved reports whether a folder is one that never holds pages.
func reserved(folder string) bool {
	top, _, _ := strings.Cut(strings.ToLower(folder), "/")
	return top == "logs" || top == "templates" || top == "attachments" || strings.HasPrefix(top, "_")
}

// Folders returns the folders on disk and those that the structure file or the
// template describes, sorted. The structure file wins over the template.
func (s *Snapshot) Folders() []Folder { return slices.Clone(s.tree()) }

func (s *Snapshot) allFolders() (folders []Folder) {
	place := map[string]int{}
	at := func(path string) *Folder {
		key := note.Fold(path)
		if _, ok := place[key]; !ok {
			place[key], folders = len(folders), append(folders, Folder{Path: path, Origin: OriginUnknown})
		}
		return &folders[place[key]]
	}
	for _, p := range s.Pages {
		at(p.Folder()).Pages++
		for folder := p.Folder(); folder != ""; folder = vault.Parent(folder) {
			at(folder).Exists = true
		}
	}
	for _, folder := range s.folders {
		if _, known := place[note.Fold(folder)]; known || !s.remote { // its name may be all that shows of private pages
			at(folder).Exists = true
		}
	}
	for _, t := range s.Wording.Folders {
		f := at(t.Path)
		f.Purpose, f.Origin = t.Purpose, OriginTemplate
	}
	for _, row := range s.Structure.Folders {
		if row.Purpose != "" {
			f := at(row.Path)
			f.Purpose, f.Origin, f.Since = row.Purpose, row.Origin, row.Since
		}
	}
	folders = slices.DeleteFunc(folders, func(f Folder) bool {
		return f.Path == "" || reserved(f.Path) || s.remote && s.options.Private(s.Dir+"/"+f.Path, nil)
	})
	slices.SortFunc(folders, func(a, b Folder) int { return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/")) })
	return folders
}

// Folder returns what is known of a folder, named in any letter case.
func (s *Snapshot) Folder(path string) Folder {
	folders := s.tree()
	if i := indexFolder(folders, path); i >= 0 {
		return folders[i]
	}
	return Folder{Path: path, Origin: OriginUnknown}
}

// Home checks a folder that a model has chosen for a page, and returns its
// proper spelling. A folder takes pages if it is described. A new one needs a
// purpose and may be a subfolder at most; an alias means the template's folder.
func (s *Snapshot) Home(folder, purpose string) (string, error) {
	folder = strings.TrimPrefix(strings.TrimSuffix(strings.TrimSpace(folder), "/"), s.Dir+"/")
	if folder == "" {
		return "", refuse("the page needs a folder: choose one from the map")
	}
	if err := confined(folder); err != nil {
		return "", err
	}
	parts := strings.Split(folder, "/")
	for i := range parts {
		parts[i] = Slug(parts[i])
	}
	f := s.Folder(folder)
	if !f.Exists && f.Purpose == "" {
		f = s.Folder(strings.Join(parts, "/"))
	}
	proposal, isAlias := s.Wording.Proposal(folder)
	switch {
	case reserved(folder) || reserved(f.Path):
		return "", refuse("%s holds no pages: choose a folder from the map", folder)
	case f.Purpose != "" && f.Exists:
		return f.Path, nil
	case f.Exists:
		return "", refuse("nobody has described the folder %s, so it takes no new pages: choose a folder with a purpose", f.Path)
	case f.Purpose != "":
	case isAlias:
		f = s.Folder(proposal)
	case len(parts) > 2:
		return "", refuse("%s is too deep: use folder or folder/subfolder", folder)
	case oneLine(purpose) == "":
		return "", refuse("the folder %s is new: choose one from the map, or say in one sentence what kind of page it holds", folder)
	}
	if parent := vault.Parent(f.Path); parent != "" {
		return s.Folder(parent).Path + f.Path[len(parent):], nil
	}
	return f.Path, nil
}

// Map returns what a model needs to file a page: the folders that exist, those
// that it may start, and the rules. For a remote model, call it on [Snapshot.Public].
func (s *Snapshot) Map() string {
	var existing, proposed strings.Builder
	var examples []string
	for _, f := range s.Folders() {
		if f.Purpose != "" && slices.ContainsFunc(s.options.Examples, func(name string) bool { return note.Fold(strings.Trim(name, "/")) == note.Fold(f.Path) }) {
			examples = append(examples, f.Path+"/name")
		}
		if f.Exists {
			fmt.Fprintf(&existing, "- %s (%d): %s\n", f.Path, f.Pages, cmp.Or(f.Purpose, s.Wording.Undescribed))
		} else {
			fmt.Fprintf(&proposed, "- %s: %s\n", f.Path, f.Purpose)
		}
	}
	text := ""
	if existing.Len() > 0 {
		text += s.Wording.MapExisting + "\n" + existing.String() + "\n"
	}
	if proposed.Len() > 0 {
		text += s.Wording.MapTemplate + "\n" + proposed.String() + "\n"
	}
	if text += s.Wording.MapRules; len(examples) > 0 {
		text += "\n- " + s.Wording.MapExamples + " " + strings.Join(examples, ", ")
	}
	return text
}
