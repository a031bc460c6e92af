package engine

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// callTags open a tool call in the chat templates of Qwen and Hermes, Mistral,
// Llama, LM Studio, Phi, Granite, DeepSeek and Gemma.
var callTags = [...]string{
	"<tool_call>", "<function=", "<function_call>", "<tools>", "[TOOL_CALLS]", "<|python_tag|>", "[TOOL_REQUEST]",
	"<|tool_call", "<｜tool▁call", "```tool_",
}

var callPatterns = sync.OnceValue(func() (p struct{ bare, named, parameter, spoken *regexp.Regexp }) {
	p.bare = regexp.MustCompile("(?:```\\w*\\s*)?(?:\\[\\s*)?\\{\\s*\"")
	p.named = regexp.MustCompile(`<function=([\w.-]+)>|\[TOOL_CALLS\]\s*([\w.-]+)`)
	p.parameter = regexp.MustCompile(`(?s)<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>`)
	p.spoken = regexp.MustCompile("(?s)^(?:```\\w*\\s*)?\\[?([\\w.-]+)\\((.*)\\)\\]?\\s*(?:```)?$")
	return p
})

// A callGuard keeps a tool call that a model prints as text, because its server
// did not parse it, from being shown as the answer. It holds the stream back
// from where a call may begin, and decides when the reply is whole.
type callGuard struct {
	tools   []Tool
	emit    func(Delta)
	held    []byte
	holding bool // until the end
	begun   bool // some of the answer has been passed on
}

func (g *callGuard) pass(d Delta) {
	if len(g.tools) == 0 || d.Text == "" {
		g.emit(d)
		return
	}
	if g.held = append(g.held, d.Text...); g.holding {
		return
	}
	text := string(g.held)
	safe := len(text)
	for i := range text {
		if maybe, surely := g.opensCall(text[i:], !g.begun && strings.TrimSpace(text[:i]) == ""); maybe {
			safe, g.holding = i, surely
			break
		}
	}
	if safe > 0 {
		g.emit(Delta{Text: text[:safe]})
		g.held, g.begun = g.held[safe:], g.begun || strings.TrimSpace(text[:safe]) != ""
	}
}

// opensCall tells whether text may grow into the start of a call, and whether
// it already is one.
func (g *callGuard) opensCall(text string, first bool) (maybe, surely bool) {
	var starts []string
	if strings.ContainsRune("<[{`", rune(text[0])) {
		starts = append(starts, callTags[:]...)
		starts = append(starts, `{"`, `[{"`, "```json{", "```{", "```json[", "```xml<")
	}
	if first {
		for _, tool := range g.tools {
			starts = append(starts, tool.Name+"(", "["+tool.Name+"(", "<"+tool.Name+">")
		}
	}
	if len(starts) == 0 {
		return false, false
	}
	text = strings.Join(strings.Fields(text[:min(len(text), 100)]), "")
	for _, start := range starts {
		if text != "" && strings.HasPrefix(text, start) {
			return true, true
		}
		maybe = maybe || text != "" && strings.HasPrefix(start, text)
	}
	return maybe, false
}

// finish moves printed calls from the reply's text to its calls. It reports
// false if there was one that cannot be read.
func (g *callGuard) finish(reply *Reply) bool {
	if len(g.tools) == 0 {
		return true
	}
	at, calls := g.find(reply.Text)
	if at < 0 {
		if len(g.held) > 0 {
			g.emit(Delta{Text: string(g.held)})
		}
		return true
	}
	reply.Text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(reply.Text[:at]), "```xml"))
	if len(reply.Calls) == 0 { // otherwise the text only echoes them
		reply.Calls = calls
	}
	return len(reply.Calls) > 0
}

// find returns where printed calls start, or -1, and the calls if all can be read.
func (g *callGuard) find(text string) (int, []Call) {
	at := len(text)
	for _, tag := range callTags {
		if i := strings.Index(text, tag); i >= 0 && !g.talkedAbout(text[:i], tag, text[i+len(tag):]) {
			at = min(at, i)
		}
	}
	if at < len(text) {
		return at, g.tagged(text[at:])
	}
	for _, tool := range g.tools { // small models make a tag of the tool's name
		if body, ok := strings.CutPrefix(text, "<"+tool.Name+">"); ok {
			if calls := jsonCalls(body); len(calls) > 0 && calls[0].Name == tool.Name {
				return 0, calls
			}
			return 0, g.tagged("<function=" + tool.Name + ">" + body)
		}
	}
	if m := callPatterns().spoken.FindStringSubmatch(text); m != nil && g.tool(m[1]) != nil {
		if arguments := cmp.Or(strings.TrimSpace(m[2]), "{}"); gjson.Parse(arguments).IsObject() && gjson.Valid(arguments) {
			return 0, []Call{{CallID(), m[1], arguments}}
		}
		return 0, nil
	}
	start := callPatterns().bare.FindStringIndex(text)
	if start == nil {
		return -1, nil
	}
	at = start[0]
	name := callOf(gjson.Parse(text[start[0]+strings.IndexByte(text[at:], '{'):])).Name // also of a broken object
	calls := jsonCalls(text[at:])
	last := strings.HasSuffix(strings.TrimRight(text, "`] \n"), "}") && !strings.HasSuffix(text[:at], "`")
	// JSON amid prose is an example, and JSON that names no tool is an answer.
	if g.tool(name) != nil && (at == 0 || last) || at == 0 && last && len(calls) > 0 && strings.Contains(text, `"arguments"`) {
		return at, calls
	}
	return -1, nil
}

// talkedAbout tells whether a tag is only mentioned: in code, unless that is the
// whole reply, or as a word of a sentence with no call after it.
func (g *callGuard) talkedAbout(before, tag, after string) bool {
	if strings.Count(before, "`")%2 == 1 {
		return strings.TrimSpace(before) != "```xml"
	}
	return strings.HasSuffix(before, " ") && strings.HasSuffix(tag, ">") && after != "" && strings.ContainsRune(" .,;:", rune(after[0])) &&
		!strings.Contains(after, "{") && !slices.ContainsFunc(g.tools, func(t Tool) bool { return strings.HasPrefix(strings.TrimSpace(after), t.Name) })
}

func (g *callGuard) tool(name string) *Tool {
	if at := slices.IndexFunc(g.tools, func(t Tool) bool { return t.Name == name }); at >= 0 {
		return &g.tools[at]
	}
	return nil
}

// tagged reads calls whose name is in a JSON object, or in the tag before their
// arguments.
func (g *callGuard) tagged(text string) (calls []Call) {
	heads := callPatterns().named.FindAllStringIndex(text, -1)
	if len(heads) == 0 {
		return jsonCalls(text)
	}
	for i, head := range heads {
		m := callPatterns().named.FindStringSubmatch(text[head[0]:head[1]])
		call, body := Call{ID: CallID(), Name: m[1] + m[2]}, text[head[1]:]
		if i+1 < len(heads) {
			body = text[head[1]:heads[i+1][0]]
		}
		objects, _ := JSONObjects(body)
		switch opens, parameters := strings.Count(body, "<parameter="), callPatterns().parameter.FindAllStringSubmatch(body, -1); {
		case opens == 0 && len(objects) == 1:
			call.Arguments = string(objects[0])
		case opens == len(parameters) && strings.Contains(body, "</function>") && (opens > 0 || !strings.Contains(body, "{")):
			call.Arguments = g.arguments(call.Name, parameters)
		default:
			return nil
		}
		calls = append(calls, call)
	}
	return calls
}

// arguments types the values of <parameter> tags by the tool's schema.
func (g *callGuard) arguments(name string, parameters [][]string) string {
	var types map[string]gjson.Result
	if tool := g.tool(name); tool != nil {
		types = gjson.Get(encode(tool.Parameters), "properties").Map()
	}
	arguments := object{}
	for _, p := range parameters {
		arguments[p[1]] = p[2]
		if !strings.Contains(types[p[1]].Get("type").Raw, "string") && json.Valid([]byte(p[2])) {
			arguments[p[1]] = json.RawMessage(p[2])
		}
	}
	return encode(arguments)
}

func jsonCalls(text string) (calls []Call) {
	objects, cut := JSONObjects(text)
	if cut {
		return nil
	}
	for _, o := range objects {
		if call := callOf(gjson.ParseBytes(o)); call.Name != "" {
			calls = append(calls, call)
		}
	}
	return calls
}

func callOf(o gjson.Result) Call {
	if inner := o.Get("function"); inner.IsObject() {
		o = inner
	}
	call := Call{ID: CallID(), Name: cmp.Or(o.Get("name").Str, o.Get("tool").Str, o.Get("function").Str), Arguments: "{}"}
	for _, key := range []string{"arguments", "parameters", "args", "input"} {
		if value := o.Get(key); value.Exists() {
			call.Arguments = value.String() // an object, or a string that holds one
			break
		}
	}
	return call
}
