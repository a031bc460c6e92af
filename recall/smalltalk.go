package recall

import (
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
	filler   role = 1 << iota // it marks small talk, also beside a topic
	neutral                   // it says nothing by itself
	social                    // with no topic, it makes a question a pleasantry: "what's new?"
	listener                  // it stands for the agent
	cue                       // it asks for more
	speaker                   // it stands for the user
	anaphor                   // it stands for something said before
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
		listener: `you your yours yourself u du dir dich dein deine ihnen euch`,
		social: `up new going things life day nice funny cool lovely thought relief shame pity surprise feel feeling doing
			shorter longer simpler simply briefly slowly schon schade los neues kurzer`,
		cue: `why how what when where who whom whose which and more else details detail explain specific elaborate expand example examples
			warum wieso weshalb wie was wann wo wer welche welcher welches wofur womit und mehr erklar erklare beispiel beispiele
			pourquoi quand combien porque cuando cuanto donde perche quando quanto waarom wanneer почему когда сколько`,
		speaker: `i me we us ich mir mich wir uns`,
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
		"why": "por_qué 还有别的 为什么 為什麼 怎么做 怎么 什么时候 多少 详细 なぜ どうして いつ 詳しく",
		"ok":  "谢谢 謝謝 好的 再见 明白 知道 辛苦 早上好 晚安 具体 说 能 好 吗 呢 了 的 ありがとうございます ありがとう こんにちは おはよう",
	} {
		for phrase := range strings.FieldsSeq(list) {
			pairs = append(pairs, strings.ReplaceAll(phrase, "_", " "), " "+word+" ")
		}
	}
	return strings.NewReplacer(pairs...)
})
