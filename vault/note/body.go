package note

import "strings"

// Body returns the note's markdown without its properties, its comments and the
// blanks around it, and with line feeds for line endings.
func (n *Note) Body() string {
	var body strings.Builder
	from := n.Frontmatter.End
	for _, comment := range n.Comments {
		if comment.Start >= from {
			body.Write(n.original[from:comment.Start])
			from = comment.End
		}
	}
	body.Write(n.original[from:])
	return strings.TrimSpace(strings.TrimPrefix(LineFeeds(body.String()), bom))
}
