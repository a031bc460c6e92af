package note

// Shorten cuts text to at most limit characters, the last of which is then "…".
func Shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
