package tools

import (
	"strings"
	"testing"
)

func TestOnlyTheUsersWordsApprove(t *testing.T) {
	const apply, dismiss = false, true
	for _, c := range []struct {
		said    approval
		id      string
		dismiss bool
		want    bool
	}{
		{approval{shown: true}, "k3f9x-1", apply, false},
		{approval{words: "What is open?", shown: true}, "k3f9x-1", apply, false},
		{approval{words: "yes"}, "k3f9x-1", apply, false},
		{approval{words: "Yes.", shown: true}, "k3f9x-1", apply, true},
		{approval{words: "yes", shown: true}, "k3f9x-1", dismiss, false},
		{approval{words: "yes", shown: true, wary: true}, "k3f9x-1", apply, false},
		{approval{words: "Apply K3F9X-1", wary: true}, "k3f9x-1", apply, true},
		{approval{words: "apply k3f9x-1"}, "k3f9x-2", apply, false},
		{approval{words: "apply k3f9x-1"}, "k3f9x", apply, false},
		{approval{words: "apply k3f9x"}, "k3f9x-2", apply, true},
		{approval{words: "apply k3f9x except k3f9x-2"}, "k3f9x-2", apply, false},
		{approval{words: "apply k3f9x except k3f9x-2"}, "k3f9x", apply, false},
		{approval{words: "apply k3f9x-1, dismiss k3f9x-2"}, "k3f9x-2", apply, false},
		{approval{words: "apply k3f9x-1, dismiss k3f9x-2"}, "k3f9x-2", dismiss, true},
		{approval{words: "k3f9x-1 bitte übernehmen"}, "k3f9x-1", apply, true},
		{approval{words: "Don’t apply k3f9x-1"}, "k3f9x-1", apply, false},
		{approval{words: "Should I apply k3f9x-1?"}, "k3f9x-1", apply, false},
		{approval{words: "I want to apply for a visa"}, "k3f9x-1", apply, false},
		{approval{words: "Can you apply all findings?"}, "k3f9x", apply, true},
	} {
		if got := c.said.allows(c.id, c.dismiss, func(id string) bool { return strings.HasPrefix(id, "k3f9x") }); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}
