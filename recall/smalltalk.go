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

// fillerWords are what small talk consists of besides function words. They are
// folded as lang.Words folds.
var fillerWords = sync.OnceValue(func() []string {
	return strings.Fields(`hi hello hey bye goodbye thanks thank thx please ok okay yes yeah yep nope sure sorry
		good great nice cool fine perfect awesome alright haha lol hmm oh ah wow well just really much lot
		can will let tell know think get got see go going sounds morning evening night later
		hallo moin servus tschuss danke dank vielen bitte ja nein gut guten gute prima super klar schon sag mal morgen abend nacht`)
})

func isFiller(w lang.Word) bool { return slices.Contains(fillerWords(), w.Text) }
