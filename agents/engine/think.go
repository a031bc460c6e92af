package engine

import "strings"

// thinkTags enclose the reasoning of models whose server leaves it in the text.
var thinkTags = [...]string{"<think>", "</think>", "<thinking>", "</thinking>"}

// A splitter parts streamed text into answer and reasoning. The result does
// not depend on where the stream was cut into pieces.
type splitter struct {
	emit     func(Delta)
	text     []byte
	thinking []byte
	held     string // may be the start of a tag
	open     string // the tag of the block that we are in
	openedAt int    // where that block starts in thinking
	tagged   bool   // a tag has been acted on
	inCode   bool   // the answer has an odd number of backticks
}

// think takes reasoning that the server has already set apart.
func (s *splitter) think(piece string) {
	if piece != "" {
		s.thinking = append(s.thinking, piece...)
		s.emit(Delta{Thinking: piece})
	}
}

func (s *splitter) write(piece string) {
	rest := s.held + piece
	s.held = ""
	for {
		at := strings.IndexByte(rest, '<')
		if at < 0 {
			s.keep(rest)
			return
		}
		s.keep(rest[:at])
		rest = rest[at:]
		tag, partial := tagAt(rest)
		switch {
		case partial:
			s.held = rest
			return
		case tag != "" && s.act(tag):
			s.tagged = true
			rest = rest[len(tag):]
		default:
			s.keep("<")
			rest = rest[1:]
		}
	}
}

func tagAt(text string) (tag string, partial bool) {
	for _, tag := range thinkTags {
		if strings.HasPrefix(text, tag) {
			return tag, false
		}
		partial = partial || strings.HasPrefix(tag, text)
	}
	return "", partial
}

// act follows a tag, or reports that it is only text.
func (s *splitter) act(tag string) bool {
	closing := tag[1] == '/'
	switch {
	case s.open != "":
		if closing {
			s.open = ""
		}
		return closing
	case s.inCode:
		return false
	case !closing:
		s.open, s.openedAt = tag, len(s.thinking)
		return true
	case s.tagged:
		return false
	}
	// Some chat templates put the opening tag in the prompt, so all that came
	// before this one was reasoning.
	s.thinking, s.text = append(s.thinking, s.text...), nil
	return true
}

func (s *splitter) keep(piece string) {
	if s.open != "" {
		s.think(piece)
	} else if piece != "" {
		s.text = append(s.text, piece...)
		s.inCode = s.inCode != (strings.Count(piece, "`")%2 == 1)
		s.emit(Delta{Text: piece})
	}
}

// finish ends the stream. A block that never closed is reasoning that was cut
// off, unless it opened within a sentence, which merely mentions the tag.
func (s *splitter) finish() (text, thinking string) {
	s.keep(s.held)
	text, thinking = string(s.text), string(s.thinking)
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	if s.open != "" && strings.TrimSpace(lastLine) != "" {
		text, thinking = text+s.open+thinking[s.openedAt:], thinking[:s.openedAt]
	}
	return strings.TrimSpace(text), strings.TrimSpace(thinking)
}
