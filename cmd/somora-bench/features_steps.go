package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A step is one thing that a user or a client does. Its texts may hold $names.
type step struct {
	door  string // the interface that it uses
	costs []cost
	run   func(*site) error
}

func (s *site) expand(text string) string {
	return os.Expand(text, func(name string) string { return s.vars[name] })
}

func plain(run func(*site) error) step { return step{run: run} }

var (
	startUp  = step{"service", []cost{emptyProcess, roundTrip}, (*site).serve}
	complete = plain((*site).vectors)
	shutDown = step{"service", nil, func(s *site) error { s.stop(); return nil }}
)

// cli runs a command. A plus in an argument stands for a space.
func cli(line string) step {
	return step{"CLI", []cost{emptyProcess}, func(s *site) error {
		args := strings.Fields(s.expand(line))
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "+", " ")
		}
		cmd := s.command(args...)
		out, err := cmd.CombinedOutput()
		if s.out = string(out); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
		s.ended += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return nil
	}}
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, s.binary, args...)
	cmd.Env = s.product.env()
	return cmd
}

func get(path string) step        { return request("HTTP", http.MethodGet, path, "") }
func post(path, body string) step { return request("HTTP", http.MethodPost, path, body) }
func page(path string) step       { return request("web", http.MethodGet, "/web/"+path, "") }

func request(door, method, path, body string) step {
	return step{door, []cost{roundTrip}, func(s *site) error {
		address := s.service.url + strings.ReplaceAll(s.expand(path), " ", "%20")
		return s.fetch(&http.Client{Transport: bearer(s.service.key)}, method, address, s.expand(body))
	}}
}

func (s *site) fetch(client *http.Client, method, address, body string) error {
	request, err := http.NewRequestWithContext(s.ctx, method, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var data bytes.Buffer
	_, err = io.Copy(&data, response.Body)
	if s.out = data.String(); response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %.500s", method, address, response.Status, s.out)
	}
	return err
}

// bearer sends the service's key with each request.
type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

// tool calls the service's MCP server, in a session that stays open.
func tool(name, argument, value string) step {
	return step{"MCP", []cost{roundTrip}, func(s *site) (err error) {
		if s.mcp == nil {
			over := &mcp.StreamableClientTransport{Endpoint: s.service.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(s.service.key)}}
			if s.mcp, err = s.connect(over); err != nil {
				return err
			}
		}
		return s.call(s.mcp, name, argument, value)
	}}
}

// stdioTool starts `somora mcp` for one call.
func stdioTool(name, argument, value string) step {
	return step{"MCP process", []cost{emptyProcess}, func(s *site) error {
		cmd := s.command("mcp")
		session, err := s.connect(&mcp.CommandTransport{Command: cmd})
		if err != nil {
			return err
		}
		if err := errors.Join(s.call(session, name, argument, value), session.Close()); err != nil {
			return err
		}
		s.ended += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return nil
	}}
}

func (s *site) connect(over mcp.Transport) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "somora-bench"}, nil).Connect(s.ctx, over, nil)
}

func (s *site) call(session *mcp.ClientSession, name, argument, value string) error {
	reply, err := session.CallTool(s.ctx, &mcp.CallToolParams{Name: name, Arguments: map[string]string{argument: s.expand(value)}})
	if err != nil {
		return err
	}
	s.out = ""
	for _, content := range reply.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			s.out += text.Text
		}
	}
	if reply.IsError {
		return fmt.Errorf("MCP tool %s: %s", name, s.out)
	}
	return nil
}

// edit saves a file of the vault in place, as Obsidian does.
func edit(door, path string, change func(s *site, text string) string) step {
	return step{door, []cost{wait(settled)}, func(s *site) error {
		file := s.abs(s.expand(path))
		data, _ := os.ReadFile(file) // it may be new
		return writeFile(file, []byte(change(s, string(data))))
	}}
}

func add(door, path, text string) step {
	return edit(door, path, func(s *site, old string) string { return old + s.expand(text) + "\n" })
}

func tick(path, label string) step {
	return edit("tick", path, func(s *site, old string) string {
		return strings.Replace(old, s.expand("[ ] "+label), s.expand("[x] "+label), 1)
	})
}

// rename gives a new name to the one file or folder that matches a pattern.
func rename(pattern, to string) step {
	return step{"files", []cost{wait(settled)}, func(s *site) error {
		found, err := filepath.Glob(s.abs(pattern))
		if len(found) != 1 {
			return errors.Join(fmt.Errorf("%d files match %s", len(found), pattern), err)
		}
		return os.Rename(found[0], s.abs(s.expand(to)))
	}}
}

func remove(path string) step {
	return plain(func(s *site) error { return os.Remove(s.abs(s.expand(path))) })
}

// read gives the text of a file of the vault, or none if it is not there.
func read(path string) step {
	return plain(func(s *site) error {
		data, _ := os.ReadFile(s.abs(s.expand(path)))
		s.out = string(data)
		return nil
	})
}

// shows fails unless the step's output matches a regular expression, whose named groups then become $names.
func (st step) shows(pattern string) step { return st.check(pattern, true, 0) }

// lacks fails if it matches.
func (st step) lacks(pattern string) step { return st.check(pattern, false, 0) }

// until repeats the step until it shows the pattern.
func (st step) until(pattern string) step { return st.check(pattern, true, time.Minute) }

func (st step) check(pattern string, wanted bool, patience time.Duration) step {
	run := st.run
	st.run = func(s *site) error {
		expression, err := regexp.Compile("(?s)" + s.expand(pattern))
		for begun := time.Now(); err == nil; err = pause(s.ctx, max(time.Since(begun)/20, 2*time.Millisecond)) {
			if err := run(s); err != nil {
				return err
			}
			if match := expression.FindStringSubmatch(s.out); (match != nil) == wanted {
				for i, text := range match {
					s.vars[expression.SubexpNames()[i]] = text
				}
				return nil
			}
			if time.Since(begun) >= patience {
				return fmt.Errorf("wanted a match of %q to be %t, in:\n%.1500s", expression, wanted, s.out)
			}
		}
		return err
	}
	return st
}
