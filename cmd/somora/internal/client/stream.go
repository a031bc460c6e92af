package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/somora/somora/cmd/somora/internal/server"
)

// An Event is one server-sent event.
type Event struct {
	Name string
	Data json.RawMessage
}

// A Stream is the reply of a streaming route.
type Stream struct {
	io.Closer
	lines *bufio.Reader
}

// Stream calls a streaming route, and returns once the owner has opened the
// stream. A stream does not follow a change of owner: it ends, and the caller
// opens another. The caller closes it.
func (c *Client) Stream(ctx context.Context, method, path string, body any) (*Stream, error) {
	content, err := c.Open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	return &Stream{content, bufio.NewReader(content)}, nil
}

// Next waits for an event other than a heartbeat. The route's failure is a
// [*server.Error], and its end is [io.EOF].
func (s *Stream) Next() (Event, error) {
	var event Event
	for {
		line, err := s.lines.ReadBytes('\n')
		if err != nil {
			return Event{}, err
		}
		// The server writes each event as one name and one line of JSON.
		field, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(": "))
		if string(field) == "event" {
			event.Name = string(value)
		}
		if string(field) != "data" || event.Name == "heartbeat" {
			continue
		}
		if failure := new(server.Error); event.Name == "error" && json.Unmarshal(value, failure) == nil {
			return Event{}, failure
		}
		event.Data = value
		return event, nil
	}
}
