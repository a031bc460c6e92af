package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
)

// VersionHeader names the owner's version in every reply.
const VersionHeader = "X-Somora-Version"

// What one caller may take of the service. Waiting for a reply has no limit.
const (
	maxConnections = 1000 // further ones wait
	maxHeader      = 256 << 10
	headerTime     = 10 * time.Second
	requestTime    = time.Minute // for a request with its body, and between two requests
	// A caller has stallTime to take each stallBytes of a reply.
	stallTime  = 30 * time.Second
	stallBytes = 64 << 10
)

// NewHTTP returns a server with those limits, for a listener from [Listen].
func NewHTTP(handler http.Handler, version string, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(VersionHeader, version)
			handler.ServeHTTP(w, r)
		}),
		MaxHeaderBytes: maxHeader, ReadHeaderTimeout: headerTime, ReadTimeout: requestTime,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
}

// Listen opens a port on loopback; 0 picks a free one.
func Listen(ctx context.Context, port int) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	return impatient{netutil.LimitListener(listener, maxConnections)}, nil
}

// An impatient listener hangs up on a caller that has stopped reading. The
// WriteTimeout of [http.Server] would also end every long turn and stream.
type impatient struct{ net.Listener }

func (l impatient) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &impatientConn{Conn: conn}, nil
}

type impatientConn struct {
	net.Conn
	bounded atomic.Bool // a handler has set a deadline of its own
}

func (c *impatientConn) SetWriteDeadline(t time.Time) error {
	c.bounded.Store(!t.IsZero())
	return c.Conn.SetWriteDeadline(t)
}

func (c *impatientConn) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		if !c.bounded.Load() {
			_ = c.Conn.SetWriteDeadline(time.Now().Add(stallTime)) // if it is closed, the write says so
		}
		n, err = c.Conn.Write(p[written:min(written+stallBytes, len(p))])
	}
	return written, err
}
