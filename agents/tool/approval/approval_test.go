package approval

import "testing"

func TestAgrees(t *testing.T) {
	for want, messages := range map[bool][]string{
		true: {
			"yes", "Yes.", "OK, go ahead", "ja, mach das", "Einverstanden!", "Yes, and drop the old line", "please fix it", "Could you do it?",
			"Yes. I don't live there any more.", "yes, but keep the heading", "sure, no problem", "Yes please. Thanks!", "ja, gerne", "ok 👍",
		},
		false: {
			"", "no", "Is that ok?", "keep it as it is", "No, keep it", "No. Ok, next one", "ok, leave it", "yes, if Anna agrees", "ok, later",
			"Ok. Don't do it.", "make sure the date is right", "> yes\nwhat does that mean", "```\nyes\n```", "I am not sure", "ja, aber nicht jetzt",
			"the ok button is grey", "ok, dismiss it",
			"ok, mais pas maintenant", "Ok. Mañana lo vemos", "ja, maar niet nu", "ok 先不要改", "ja nie wiem", "ok, не надо", "oui", "ne pas apply",
		},
	} {
		for _, message := range messages {
			if Agrees(message) != want {
				t.Errorf("Agrees(%q) is not %v: %+v", message, want, Read(message))
			}
		}
	}
}
