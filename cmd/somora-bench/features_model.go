package main

import (
	"regexp"
	"strings"

	"github.com/somora/somora/agents/engine/enginetest"
)

// scripted is the model. It ends a turn with "Said WORD" for "say WORD", and knows the prompts of the dreams.
func scripted() func(enginetest.Request) enginetest.Reply {
	type object = map[string]any
	orders := regexp.MustCompile(`\b([Ss]ay|delegate|propose) ([a-z]{12}|specimen)\b`)
	keys := regexp.MustCompile(`\b[Tt]he (\w+) key hangs on hook 17`)
	return func(r enginetest.Request) enginetest.Reply {
		system, last := r.System(), r.Last()
		key := lastMatch(keys, last.Content)[1]
		order := lastMatch(orders, last.Content)
		fact := "The " + key + " key hangs on hook 17."
		switch {
		case strings.HasPrefix(system, "You pick lasting facts") && key == "":
			return enginetest.JSON(object{"findings": []object{}})
		case strings.HasPrefix(system, "You pick lasting facts"):
			return enginetest.JSON(object{"findings": []object{{"evidence": fact[4 : len(fact)-1], "fact": fact, "importance": 2, "topic": key}}})
		case strings.HasPrefix(system, "You file one memory note"):
			return enginetest.JSON(object{"about": key, "action": "promote", "folder": "places", "page": "places/" + key})
		case strings.HasPrefix(system, "You put a note"):
			return enginetest.JSON(object{"edits": []object{{"op": "add", "section": "Properties", "text": "- " + fact}}})
		case strings.HasPrefix(system, "You compare"):
			return enginetest.JSON(object{"contradiction": false, "quoteA": "", "quoteB": ""})
		case last.Role == "tool":
			return enginetest.Reply{Text: last.Content}
		case order[1] == "delegate":
			return enginetest.Call("agent_ask", object{"agent": "researcher", "message": "say " + order[2]})
		case order[1] == "propose":
			return enginetest.Call("note_propose", object{"action": "append", "text": "Seeds"})
		case strings.Contains(last.Content, "fitting included"):
			return enginetest.Reply{Text: "Said " + order[2] + ", with recall."}
		}
		return enginetest.Reply{Text: "Said " + order[2] + "."}
	}
}

// lastMatch gives the groups of the last match, since recalled passages come before the request; empty ones if there is none.
func lastMatch(pattern *regexp.Regexp, text string) []string {
	if all := pattern.FindAllStringSubmatch(text, -1); all != nil {
		return all[len(all)-1]
	}
	return make([]string, pattern.NumSubexp()+1)
}
