package recall

import (
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/recall/lang"
)

// smallTalk are messages that ask nothing of the vault. A message whose vector
// is close to one of them is taken for its kind, in any language that the model knows.
var smallTalk = []string{
	"Hello!", "Hi there, how are you?", "Good morning!", "Good night.", "Goodbye, see you later.",
	"Thanks!", "Thank you very much, that helps.", "Okay.", "Yes, please do.", "No, thanks.", "I see, that makes sense.",
	"Great, well done!", "Sounds good to me.", "Haha, that is funny.", "Oh, sorry about that.", "Wait a moment.",
	"Never mind.", "Are you there?", "What can you do?", "Have a nice day!", "How is it going today?", "I need your help.",
	"Nice to meet you.", "What is your name?", "What do you think?", "Really?", "Keep going.", "Talk to you soon, take care.",
}

// A role is what a word does in a message, other than naming a topic.
type role uint8

const (
	filler  role = 1 << iota // it marks small talk, also beside a topic
	neutral                  // it says nothing by itself
	social                   // it makes a question one about the speakers: "how are you?"
	cue                      // it asks for more
	anaphor                  // it stands for something said before
)

// roles holds words as lang.Words folds them: English, German, and the commonest
// of some other languages.
var roles = sync.OnceValue(func() map[string]role {
	all := map[string]role{}
	for r, words := range map[role]string{
		filler: `hi hello hey bye goodbye thanks thank thx please ok okay yes yeah yep nope sure sorry
			good great nice cool fine perfect awesome alright haha lol hmm oh ah wow well just really much lot
			can will let tell know think get got see go going sounds morning evening night later
			hallo moin servus tschuss danke dank vielen bitte ja nein gut guten gute prima super klar schon sag mal morgen abend nacht`,
		neutral: `yo hiya howdy cheers mate oops brb huh ugh yay aha hm yup nah right exactly indeed true wrong mistake bad agreed noted understood
			brilliant excellent amazing wonderful lovely fantastic best helpful helps helped useful interesting funny hilarious appreciate appreciated
			done stop wait hang hold sec second moment minute continue keep try retry say said give show make makes sense works worked work
			understand mean means happen happened next still always also now one many long bit little something anything everything nothing need want
			like love care take talk catch soon back meet welcome worries problem mind never luck happy glad tired bored hungry afternoon today tomorrow
			weekend year sleep test testing hear help remind remember written note notes needed wanted come forget ignore enough way phew
			toll na genau stimmt egal weiter fertig erzahl erzahle spater alles verstanden geht passiert gibt genauer denn steht
			merci bonjour salut bonsoir gracias hola adios ciao grazie obrigado obrigada ola bedankt привет спасибо пока`,
		social: `you your yours yourself u up new going things life day nice funny cool lovely thought relief shame pity surprise feel feeling doing
			shorter longer simpler simply briefly slowly du dir dich dein deine ihnen euch schon schade los neues kurzer`,
		cue: `why how what when where who whom whose which and more else details detail explain elaborate expand example examples
			warum wieso weshalb wie was wann wo wer welche welcher welches wofur womit und mehr erklar erklare beispiel beispiele
			pourquoi quand combien porque cuando cuanto donde perche quando quanto waarom wanneer почему когда сколько`,
		anaphor: `it its that this they them their those these he she him her his es das dies daruber davon dazu dafur damit er sie`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] |= r
		}
	}
	return all
})

func isFiller(w lang.Word) bool { return roles()[w.Text]&filler != 0 }

// phrases puts a word with the same role in the place of a phrase, or of a word
// in a script without spaces.
var phrases = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for word, list := range map[string]string{
		"you": "你 您 geht's geht’s gehts geht_es",
		"why": "为什么 為什麼 怎么做 怎么 什么时候 多少 详细 なぜ どうして いつ 詳しく",
		"ok":  "谢谢 謝謝 好的 再见 明白 知道 辛苦 早上好 晚安 具体 说 能 好 吗 呢 了 的 ありがとうございます ありがとう こんにちは おはよう",
	} {
		for phrase := range strings.FieldsSeq(list) {
			pairs = append(pairs, strings.ReplaceAll(phrase, "_", " "), " "+word+" ")
		}
	}
	return strings.NewReplacer(pairs...)
})

// A message is what the words of one say of its place in a conversation.
type message struct {
	topics       float32 // how many words name something
	asks         bool    // it has a cue, or is a question with a topic
	opensWithCue bool
	refers       bool // it asks about something said before
	personal     bool // it is about the speakers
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
		if w.Kind == lang.Whole {
			m.topics++
		} else if w.Kind == lang.Char {
			m.topics += charWeight
		}
	}
	first := role(0)
	if len(words) > 0 {
		first = roles()[words[0].Text]
	}
	// Without a topic, "does it work?" asks, and "really?" or "great, isn't it?" do not.
	m.asks = all&cue != 0 || asks(text) && (m.topics > 0 || first == 0 && all&(anaphor|filler) == anaphor)
	m.opensWithCue = first&cue != 0 && !slices.Contains([]string{"and", "und"}, words[0].Text)
	m.refers = m.asks && all&anaphor != 0 && m.topics <= 2
	m.personal = afterCue&social != 0 || all&cue == 0 && all&social != 0 && m.topics < 2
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
func (m message) mayFollowUp() bool { return !m.personal && m.topics <= 3 && (m.topics > 0 || m.asks) }
