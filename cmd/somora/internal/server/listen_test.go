package server

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener that runs on a fake clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func TestOnlyACallerThatStallsIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, listener, ended := newMux(t.Context()), make(pipes), make(chan struct{}, 1)
		m.stream("GET /events", func(r *http.Request, out *events) error {
			defer func() { ended <- struct{}{} }()
			err := out.open()
			<-r.Context().Done()
			return err
		})
		m.json("POST /turn", withBody(func(r *http.Request, _ Undo) (any, error) {
			time.Sleep(time.Hour)
			return Done{true}, r.Context().Err()
		}))
		web := NewHTTP(m, "v1", slog.New(slog.DiscardHandler))
		go func() { _ = web.Serve(impatient{listener}) }()
		defer func() { _ = web.Close() }()
		send := func(request string) net.Conn {
			caller, conn := net.Pipe()
			listener <- conn
			go fmt.Fprint(caller, request)
			return caller
		}

		const turn = "POST /turn HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n"
		for _, c := range []struct {
			request, reply string
			lasts          time.Duration
		}{
			{"GET / HT", "", headerTime},
			{turn + "{", "HTTP/1.1 408", requestTime},
			{turn + "{}", "HTTP/1.1 200", time.Hour + requestTime},
			{"GET /" + strings.Repeat("a", 2*maxHeader), "HTTP/1.1 431", 0},
		} {
			began := time.Now()
			reply, _ := io.ReadAll(send(c.request))
			if took := time.Since(began); !strings.HasPrefix(string(reply), c.reply) || (took-c.lasts).Abs() > time.Second {
				t.Errorf("%.60q ended after %s with %.60q", c.request, took, reply)
			}
		}

		began := time.Now()
		_, _ = send("GET /events HTTP/1.1\r\nHost: a\r\n\r\n").Read(make([]byte, 4096))
		if <-ended; time.Since(began) != heartbeat+stallTime {
			t.Errorf("a stream that nobody read lasted %s", time.Since(began))
		}
	})
}

func TestPaged(t *testing.T) {
	m := newMux(t.Context())
	m.json("GET /list", func(r *http.Request) (any, error) { return paged(r, []int{1, 2, 3}) })
	for query, want := range map[string]string{"": "[1,2,3]", "limit=2": "[1,2]", "offset=2&limit=2": "[3]", "offset=9": "[]", "limit=0": `{"error"`, "offset=-1": `{"error"`} {
		if got := respond(t, m, http.MethodGet, "/list?"+query, "").Body.String(); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s", query, got)
		}
	}
}
