// Package enginetest is a scripted OpenAI-compatible server on loopback, so
// that tests need neither a model nor the network. It records every request,
// which lets a test say what did and did not leave somora.
package enginetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/engine"
)

// A Reply scripts the response to one request.
type Reply struct {
	Text      string // streamed a few characters at a time
	Reasoning string
	Calls     []engine.Call
	Finish    string       // the finish_reason; "stop" if empty
	Usage     engine.Usage // not reported if zero
	Break     bool         // the stream ends with no finish_reason
	Stall     bool         // after the text, the server waits until the client leaves

	// With a Status, the response is exactly this.
	Status int
	Header http.Header
	Body   string
}

// A Request is what the server received.
type Request struct {
	Path     string      `json:"-"`
	Header   http.Header `json:"-"`
	Body     string      `json:"-"`
	Model    string
	Messages []Message
	Input    []string // of an embeddings call
}

// A Message is one of a chat request's messages.
type Message struct{ Role, Content string }

// A Server plays its replies in order, and then repeats the last.
type Server struct {
	URL string // a provider's baseUrl

	http     *httptest.Server
	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// New starts a server. With no replies, it answers "OK".
func New(script ...Reply) *Server {
	if len(script) == 0 {
		script = []Reply{{Text: "OK"}}
	}
	s := &Server{script: script}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL + "/v1"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Requests returns what has arrived so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	req := Request{Path: r.URL.Path, Header: r.Header, Body: string(body)}
	if err = cmp.Or(err, json.Unmarshal(body, &req)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	reply := s.script[min(len(s.requests), len(s.script)-1)]
	s.requests = append(s.requests, req)
	s.mu.Unlock()

	switch {
	case reply.Status != 0:
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, reply.Body)
	case req.Path == "/v1/chat/completions":
		stream(w, r, reply)
	case req.Path == "/v1/embeddings":
		embed(w, req.Input, reply.Usage)
	default:
		http.NotFound(w, r)
	}
}

type object = map[string]any

func stream(w http.ResponseWriter, r *http.Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		data, _ := json.Marshal(chunk) // plain maps always encode
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush() // fails only if the client left
	}
	delta := func(d object) { send(object{"choices": []object{{"index": 0, "delta": d}}}) }

	delta(object{"role": "assistant", "reasoning_content": reply.Reasoning})
	for piece := range slices.Chunk([]rune(reply.Text), 5) {
		delta(object{"content": string(piece)})
	}
	for i, call := range reply.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}}})
		for piece := range slices.Chunk([]rune(call.Arguments), 5) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(piece)}}}})
		}
	}
	if reply.Stall {
		<-r.Context().Done()
	}
	if reply.Stall || reply.Break {
		return
	}
	send(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": cmp.Or(reply.Finish, "stop")}}})
	if u := reply.Usage; u != (engine.Usage{}) {
		send(object{"choices": []object{}, "usage": object{
			"prompt_tokens": u.In, "prompt_tokens_details": object{"cached_tokens": u.Cached},
			"completion_tokens": u.Out, "completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
		}})
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func embed(w http.ResponseWriter, texts []string, usage engine.Usage) {
	var data []object
	for i, text := range texts {
		data = append(data, object{"index": i, "embedding": Vector(text)})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"data": data, "usage": object{"prompt_tokens": usage.In}}) // fails only if the client left
}

// Vector is the server's embedding of a text: a count of its hashed words, so
// texts that share words are near each other.
func Vector(text string) []float32 {
	const dims = 64
	vector := make([]float32, dims)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		vector[crc32.ChecksumIEEE([]byte(word))%dims]++
	}
	return vector
}
