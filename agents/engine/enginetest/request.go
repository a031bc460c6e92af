package enginetest

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// A Request is what the server received.
type Request struct {
	N        int // how many came before it
	Path     string
	Header   http.Header
	Body     string
	Model    string
	Messages []Message // the system prompt first, in either API
	Tools    []string  // their names
	Input    []string  // of an embeddings call
}

// A Message is one of a chat request's messages, without its images and calls.
type Message struct{ Role, Content string }

// System returns the system prompt.
func (r Request) System() string {
	if len(r.Messages) == 0 || r.Messages[0].Role != "system" {
		return ""
	}
	return r.Messages[0].Content
}

// Last returns the newest message; its role is "tool" after a tool has run.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Get returns a value of the body by its gjson path, such as "tools.0.function.name".
func (r Request) Get(path string) string { return gjson.Get(r.Body, path).String() }

func parse(r *http.Request, text string) Request {
	body := gjson.Parse(text)
	req := Request{Path: r.URL.Path, Header: r.Header, Body: text, Model: body.Get("model").Str}
	if system := body.Get("system"); system.Exists() {
		req.Messages = append(req.Messages, Message{"system", textOf(system)})
	}
	for _, m := range body.Get("messages").Array() {
		results := m.Get(`content.#(type=="tool_result")#`).Array()
		for _, result := range results {
			req.Messages = append(req.Messages, Message{"tool", textOf(result.Get("content"))})
		}
		if text := textOf(m.Get("content")); text != "" || len(results) == 0 {
			req.Messages = append(req.Messages, Message{m.Get("role").Str, text})
		}
	}
	for _, tool := range body.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("name").Str+tool.Get("function.name").Str)
	}
	for _, input := range body.Get("input").Array() {
		req.Input = append(req.Input, input.Str)
	}
	return req
}

func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, text := range content.Get("#.text").Array() {
		parts = append(parts, text.Str)
	}
	return strings.Join(parts, "\n")
}
