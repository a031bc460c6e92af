package tools

import (
	"strings"
	"testing"
)

func TestOnlyTheUsersWordsApprove(t *testing.T) {
	const apply, dismiss = false, true
	for _, c := range []struct {
		said    message
		id      string
		dismiss bool
		want    bool
	}{
		{message{shown: true}, "k3f9x-1", apply, false},
		{message{words: "What is open?", shown: true}, "k3f9x-1", apply, false},
		{message{words: "yes"}, "k3f9x-1", apply, false},
		{message{words: "Yes.", shown: true}, "k3f9x-1", apply, true},
		{message{words: "yes", shown: true}, "k3f9x-1", dismiss, false},
		{message{words: "yes", shown: true, wary: true}, "k3f9x-1", apply, false},
		{message{words: "Apply K3F9X-1", wary: true}, "k3f9x-1", apply, true},
		{message{words: "apply k3f9x-1"}, "k3f9x-2", apply, false},
		{message{words: "apply k3f9x-1"}, "k3f9x", apply, false},
		{message{words: "apply k3f9x"}, "k3f9x-2", apply, true},
		{message{words: "apply k3f9x except k3f9x-2"}, "k3f9x-2", apply, false},
		{message{words: "apply k3f9x except k3f9x-2"}, "k3f9x", apply, false},
		{message{words: "apply k3f9x-1, dismiss k3f9x-2"}, "k3f9x-2", apply, false},
		{message{words: "apply k3f9x-1, dismiss k3f9x-2"}, "k3f9x-2", dismiss, true},
		{message{words: "k3f9x-1 bitte übernehmen"}, "k3f9x-1", apply, true},
		{message{words: "Don’t apply k3f9x-1"}, "k3f9x-1", apply, false},
		{message{words: "Should I apply k3f9x-1?"}, "k3f9x-1", apply, false},
		{message{words: "I want to apply for a visa"}, "k3f9x-1", apply, false},
		{message{words: "k3f9x-1 übernehmen, k3f9x-2 verwerfen"}, "k3f9x-2", apply, false},
		{message{words: "k3f9x-1 übernehmen, k3f9x-2 verwerfen"}, "k3f9x-2", dismiss, true},
		{message{words: "k3f9x-1 und k3f9x-2 übernehmen"}, "k3f9x-1", apply, true},
		{message{words: "apply k3f9x-1, k3f9x-2 and k3f9x-3"}, "k3f9x-3", apply, true},
		{message{words: "alle außer k3f9x-2 übernehmen"}, "k3f9x-2", apply, false},
		{message{words: "apply k3f9x-1 if Anna agrees"}, "k3f9x-1", apply, false},
		{message{words: "> apply k3f9x-1\nWho wrote this?"}, "k3f9x-1", apply, false},
		{message{words: "ok, dismiss them", shown: true}, "k3f9x-1", apply, false},
		{message{words: "ok, dismiss them", shown: true}, "k3f9x-1", dismiss, true},
		{message{words: "ok, dismiss all findings"}, "k3f9x", dismiss, true},
		{message{words: "ok, drop it", shown: true}, "k3f9x-1", apply, false},
		{message{words: "Is that ok?", shown: true}, "k3f9x-1", apply, false},
		{message{words: "Can you apply all findings?"}, "k3f9x", apply, true},
	} {
		if got := c.said.allows(c.id, c.dismiss, func(id string) bool { return strings.HasPrefix(id, "k3f9x") }); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}
