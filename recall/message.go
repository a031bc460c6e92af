package recall

import (
	"slices"

	"github.com/somora/somora/recall/lang"
)

// A message is what the words of one say of its place in a conversation.
type message struct {
	topics float32 // how many words name something
	asks   bool    // it has a cue, or is a question with a topic
	refers bool    // it asks about something said before, whatever its other words
	remark bool    // it is about the speakers, or a statement of theirs: "I had no idea"
}

func readMessage(text string, fallback lang.Lang) (m message) {
	words := lang.Words(nil, phrases().Replace(text))
	own, _ := lang.Detect(words, fallback)
	var all, afterCue role
	for i, w := range words {
		r := roleIn(words, i, asks(text))
		if all&anaphor != 0 && !asks(text) && w.Text != "more" { // "that is what I needed"
			r &^= cue
		}
		if all |= r; all&cue != 0 {
			afterCue |= r
		}
		if roles()[w.Text] != 0 || lang.StopIn(w.Text)&(own.Set()|lang.English.Set()) != 0 {
			continue
		}
		switch w.Kind {
		case lang.Whole:
			m.topics++
		case lang.Char:
			m.topics += charWeight
		case lang.Pair: // its characters count
		}
	}
	first := role(0)
	if len(words) > 0 {
		first = roles()[words[0].Text]
	}
	// Without a topic, "does it work?" asks, and "really?" or "great, isn't it?" do not.
	m.asks = all&cue != 0 || asks(text) && (m.topics > 0 || first == 0 && all&(anaphor|filler) == anaphor)
	m.refers = all&cue != 0 && m.topics <= 2 && (all&anaphor != 0 || m.topics <= 1 && first&cue == 0)
	personal := listener
	if m.topics == 0 {
		personal |= social
	}
	m.remark = afterCue&personal != 0 || all&cue == 0 && (all&personal != 0 || all&(speaker|anaphor) != 0 && !m.asks)
	return m
}

// roleIn returns the role of the word at i, which for a few depends on its neighbours.
func roleIn(words []lang.Word, i int, question bool) role {
	var before, after string
	if i > 0 {
		before = words[i-1].Text
	}
	if i+1 < len(words) {
		after = words[i+1].Text
	}
	switch word := words[i].Text; {
	case word == "you" && (slices.Contains([]string{"thank", "can", "could", "would"}, before) || slices.Contains([]string{"know", "remember", "find", "tell"}, after)),
		(word == "and" || word == "und") && i > 0 && !question,
		word == "was" && !slices.Contains([]string{"", "und", "aber", "ok", "danke"}, before), // not German for "what"
		word == "das" && after != "" && roles()[after] == 0 && lang.StopIn(after) == 0:        // the article
		return neutral
	default:
		return roles()[word]
	}
}

// mayFollowUp reports whether a part of the message's subject may lie in the
// messages before it. That is not so for small talk, nor for one that says enough.
func (m message) mayFollowUp() bool { return !m.remark && m.topics <= 3 && (m.topics > 0 || m.asks) }

// doubt is what the message loses of the odds that the vault answers it. The one
// or two other words of a remark are in some note by chance.
func (m message) doubt() float32 {
	switch {
	case m.remark && m.topics <= 1:
		return 3
	case m.remark && m.topics <= 2:
		return 1
	}
	return 0
}
