package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

func FuzzJSONObjects(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, "```json\n{\"a\":\"}\"}\n```", `So {x} and {"a":{"b":[1]}}.`, `{"a":{"b":1},"c":"\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, _ := JSONObjects(text)
		for _, o := range objects {
			if !json.Valid(o) || !strings.Contains(text, string(o)) {
				t.Fatalf("%q is no object of the text", o)
			}
		}
		whole := encode(object{"text": text, "inner": object{"a": 1}})
		if found, cut := JSONObjects("Here:\n```json\n" + whole + "\n```\nDone."); cut || len(found) != 1 || string(found[0]) != whole {
			t.Fatalf("%s, wrapped, gave %q", whole, found)
		}
		part := whole[:1+len(text)%(len(whole)-1)]
		if found, cut := JSONObjects(part); !cut || len(found) > 0 {
			t.Fatalf("the cut %s gave %q", part, found)
		}
	})
}

// FuzzReplyText passes text through the splitter and the guard, as a stream does.
func FuzzReplyText(f *testing.F) {
	for _, seed := range []string{
		"<think>hm</think>Yes.", "hm</think>`<think>` é", `<tool_call>{"name":"find","arguments":{}}`, "So <function=find><parameter=q>a</parameter></function>",
		"```json\n{\"name\":\"find\"}\n```", `[TOOL_CALLS]find[ARGS]{"q":1}`, `find({})`, `[{"a":1}]`,
	} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if !utf8.ValidString(text) { // it came out of JSON
			t.Skip()
		}
		read := func(size int) (reply Reply, streamed string, readable bool) {
			guard := callGuard{tools: []Tool{{Name: "find"}}, emit: func(d Delta) { streamed += d.Text }}
			got := newAssembly(guard.pass)
			for piece := range slices.Chunk([]rune(text), size) {
				got.text.write(string(piece))
			}
			reply = got.reply()
			readable = guard.finish(&reply)
			for i := range reply.Calls {
				reply.Calls[i].ID = ""
			}
			return reply, streamed, readable
		}
		whole, _, _ := read(len(text) + 1)
		reply, streamed, readable := read(int(size) + 1)
		if encode(reply) != encode(whole) {
			t.Fatalf("in pieces %+v, whole %+v", reply, whole)
		}
		if readable && len(reply.Calls) == 0 && !strings.Contains(text, "think") && (reply.Text != strings.TrimSpace(text) || streamed != text) {
			t.Fatalf("the answer became %q, and was streamed as %q", reply.Text, streamed)
		}
	})
}

// FuzzEvents gives the same lines to each reader of events.
func FuzzEvents(f *testing.F) {
	for _, seed := range []string{
		`{"choices":[{"delta":{"content":"a","tool_calls":[{"index":-1,"function":{"name":"f","arguments":{}}}]}}],"usage":{"prompt_tokens":-4,"completion_tokens":1e30}}`,
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","index":[1]},{"type":"reasoning.text","index":[1],"text":{}}],"tool_calls":[{"extra_content":{}}]}}]}`,
		`{"type":"stream_event","event":{"type":"message_start","message":{"usage":{"input_tokens":3}}}}` + "\n" + `{"type":"result","subtype":"success","result":"a"}`,
		`{"type":"result","is_error":true,"result":"API Error: 429 try again at 13:99 PM"}`,
		`{"type":"item.completed","item":{"type":"agent_message","text":"a"}}` + "\n" + `{"type":"turn.completed","usage":{"input_tokens":-1}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		discard := orDiscard(nil)
		api, programs := newAssembly(discard), []dialect{&claudeRun{emit: discard}, &codexRun{emit: discard}}
		for line := range strings.Lines(lines) {
			if !gjson.Valid(line) {
				continue
			}
			api.add(gjson.Parse(line))
			for _, d := range programs {
				if err := d.read(gjson.Parse(line)); err != nil && (len(err.Error()) > 1000 || strings.Contains(err.Error(), "\n")) {
					t.Fatalf("this does not fit a note: %v", err)
				}
			}
		}
		replies := []Reply{api.reply()}
		for _, d := range programs {
			reply, complete := d.outcome()
			if replies = append(replies, reply); complete && !strings.Contains(lines, `\u`) && !mentions(lines, "success", "turn.completed") {
				t.Fatalf("%T is complete without its last event", d)
			}
		}
		for _, reply := range replies {
			if u := reply.Usage; min(u.In, u.Cached, u.Written, u.Out) < 0 || reply.Signed != nil && !json.Valid(reply.Signed) ||
				slices.ContainsFunc(reply.Calls, func(c Call) bool { return c.ID == "" || !json.Valid(c.input()) }) {
				t.Fatalf("got %+v", reply)
			}
		}
	})
}
