// Package enginetest is a scripted model on loopback, so that tests need neither
// a real one nor the network. It speaks OpenAI's and Anthropic's APIs, and
// stands behind the fake programs of [Program]. It records every request, which
// lets a test say what did and did not leave somora.
package enginetest

import (
	"cmp"
	"crypto/rand"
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
	"sync/atomic"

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

// Call is a reply that calls one tool. The arguments are a string of JSON, or a
// value to encode.
func Call(tool string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok {
		text = encode(arguments)
	}
	return Reply{Calls: []engine.Call{{ID: "call_" + rand.Text()[:8], Name: tool, Arguments: text}}}
}

// JSON is a reply whose text is v, encoded.
func JSON(v any) Reply { return Reply{Text: encode(v)} }

// A Server is a model that follows a script.
type Server struct {
	URL string // a provider's baseUrl

	http     *httptest.Server
	answer   func(Request) Reply
	mu       sync.Mutex
	requests []Request

	lingering atomic.Int32
}

// New starts a server that plays the replies in order, and then repeats the
// last. With no replies, it answers "OK".
func New(script ...Reply) *Server {
	if len(script) == 0 {
		script = []Reply{{Text: "OK"}}
	}
	return Func(func(req Request) Reply { return script[min(req.N, len(script)-1)] })
}

// Func starts a server that asks answer for each reply. Calls may overlap, and
// answer may block.
func Func(answer func(Request) Reply) *Server {
	s := &Server{answer: answer}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL + "/v1"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Requests returns the calls that have arrived so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Forget drops the calls so far and their connections, for a test that measures
// what a process holds.
func (s *Server) Forget() {
	s.http.CloseClientConnections()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/linger" {
		s.lingering.Add(1)
		defer s.lingering.Add(-1)
		_ = http.NewResponseController(w).Flush() // fails only if the client left
		<-r.Context().Done()
		return
	}
	if r.Method == http.MethodGet { // carries no text, and takes no reply of the script
		if r.URL.Path != "/v1/models" {
			http.NotFound(w, r)
			return
		}
		answer(w, object{"data": []object{{"id": "m"}}})
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req := parse(r, string(body))
	s.mu.Lock()
	req.N = len(s.requests)
	s.requests = append(s.requests, req)
	s.mu.Unlock()

	switch reply := s.answer(req); {
	case req.Path == "/v1/program":
		fmt.Fprint(w, encode(reply))
	case reply.Status != 0:
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, reply.Body)
	case req.Path == "/v1/chat/completions":
		stream(w, r, reply)
	case req.Path == "/v1/messages":
		streamMessage(w, r, reply)
	case req.Path == "/v1/embeddings":
		embed(w, req.Input, reply.Usage)
	case req.Path == "/v1/audio/transcriptions":
		answer(w, object{"text": reply.Text})
	default:
		http.NotFound(w, r)
	}
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func answer(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(body))
}

type object = map[string]any

func stream(w http.ResponseWriter, r *http.Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		fmt.Fprintf(w, "data: %s\n\n", encode(chunk))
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
	answer(w, object{"data": data, "usage": object{"prompt_tokens": usage.In}})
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
