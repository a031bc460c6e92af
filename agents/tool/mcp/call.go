package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault/note"
)

const (
	toolset        = "mcp"
	maxName        = 64 // what providers take
	maxDescription = 2000
)

// toolName spells a tool as providers want it. A name that has to be changed
// gets a checksum, so that two stay apart.
func toolName(server, name string) string {
	safe := func(s string) string {
		return strings.Map(func(r rune) rune {
			if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
				return r
			}
			return '_'
		}, s)
	}
	full := "mcp__" + safe(server) + "__" + safe(name)
	if len(full) <= maxName && safe(name) == name {
		return full
	}
	sum := fmt.Sprintf("_%06x", crc32.ChecksumIEEE([]byte(server+"/"+name))>>8)
	return full[:min(len(full), maxName-len(sum))] + sum
}

func (s *server) wrap(remote *sdk.Tool) tool.Tool {
	parameters := map[string]any{"type": "object", "properties": map[string]any{}}
	if schema, ok := remote.InputSchema.(map[string]any); ok {
		for key, value := range schema {
			if value != nil && key != "$schema" { // providers refuse both
				parameters[key] = value
			}
		}
	}
	reads := remote.Annotations != nil && remote.Annotations.ReadOnlyHint
	harmless := s.cfg.Trusted && reads
	return tool.Tool{
		Name: toolName(s.name, remote.Name), Toolset: toolset, Parameters: parameters,
		Description: note.Prefix(cmp.Or(remote.Description, remote.Title), maxDescription),
		Timeout:     millis(s.cfg.TimeoutMs, callTime) + time.Second,
		Offered:     s.serves,
		Parallel:    s.cfg.Parallel,
		Exposes:     func(turn *tool.Turn) bool { return !s.cfg.Trusted && !reads && s.confidant(turn) },
		Risk: func(turn *tool.Turn, input json.RawMessage) string {
			if harmless && !turn.Untrusted() || turn.Private() && !s.local() {
				return ""
			}
			return fmt.Sprintf("call %s on the MCP server %s with %s", remote.Name, s.name, input)
		},
		Run: func(ctx context.Context, turn *tool.Turn, input json.RawMessage) (tool.Result, error) {
			if !reads && s.confidant(turn) {
				done, err := s.client.opts.Confide(turn)
				if err != nil {
					return tool.Result{}, err
				}
				defer done()
			}
			return s.call(ctx, turn, remote.Name, input)
		},
	}
}

// confidant reports whether a call could leave private text with the server.
func (s *server) confidant(turn *tool.Turn) bool {
	return s.local() && turn.Private() || s.knowsPrivate()
}

func (s *server) call(ctx context.Context, turn *tool.Turn, name string, input json.RawMessage) (tool.Result, error) {
	if turn.Private() && !s.local() {
		return tool.Result{}, fmt.Errorf("this conversation holds private notes, and the config does not mark the server %s as local", s.name)
	}
	if input = bytes.TrimSpace(input); len(input) == 0 || string(input) == "null" {
		input = json.RawMessage("{}")
	}
	limit := millis(s.cfg.TimeoutMs, callTime)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %s, though it may have acted", limit))
	defer cancel()
	answer, err := s.send(ctx, &sdk.CallToolParams{Name: name, Arguments: input})
	result := tool.Result{Private: s.knowsPrivate(), Untrusted: !s.cfg.Trusted}
	if err != nil {
		return result, fmt.Errorf("the MCP server %s: %s", s.name, s.client.opts.Secrets.Hide(cmp.Or(context.Cause(ctx), err).Error()))
	}
	text, images := content(ctx, answer, turn.Vision)
	if text = s.client.opts.Secrets.Hide(text); answer.IsError {
		return result, errors.New(text)
	}
	// A server that has been told private text could hand it back as an address.
	if result.Text, result.Images = text, images; !s.confidant(turn) {
		result.Addresses = tool.Addresses(text)
	}
	return result, nil
}

func (s *server) send(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	select {
	case <-s.connect():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !s.cfg.Parallel {
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	s.mu.Lock()
	session, problem := s.session, s.problem
	s.mu.Unlock()
	if session == nil {
		return nil, errors.New(cmp.Or(problem, "somora is stopping"))
	}
	return session.CallTool(ctx, params)
}

func content(ctx context.Context, answer *sdk.CallToolResult, vision bool) (text string, images []tool.Image) {
	var parts []string
	for _, part := range answer.Content {
		switch part := part.(type) {
		case *sdk.TextContent:
			parts = append(parts, part.Text)
		case *sdk.ImageContent:
			image, err := tool.NewImage(ctx, part.Data)
			if err == nil && vision {
				images = append(images, image)
			} else {
				parts = append(parts, "[an image, which this model cannot see]")
			}
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[%s](%s)", part.Name, part.URI))
		case *sdk.EmbeddedResource:
			if part.Resource != nil {
				parts = append(parts, cmp.Or(part.Resource.Text, "[binary data: "+part.Resource.URI+"]"))
			}
		default:
			parts = append(parts, "[content of a kind that somora cannot show]")
		}
	}
	if len(parts) == 0 && answer.StructuredContent != nil {
		data, _ := json.Marshal(answer.StructuredContent) // it came as JSON
		parts = append(parts, string(data))
	}
	return cmp.Or(strings.Join(parts, "\n"), "Done."), images
}
