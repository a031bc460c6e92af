package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// A rig is a home whose remote model answers only once it is let go.
type rig struct {
	*testing.T
	opts   Options
	base   string
	model  *enginetest.Server
	called signal
	letGo  signal
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, model: enginetest.New(), called: newSignal(), letGo: newSignal()}
	r.opts = Options{Home: config.Home(t.TempDir()), Log: slog.New(slog.DiscardHandler)}
	t.Cleanup(r.model.Close)
	target, err := url.Parse(strings.TrimSuffix(r.model.URL, "/v1"))
	r.check(err)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.called.fire()
		<-r.letGo.done
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, req)
	}))
	t.Cleanup(slow.Close)
	t.Cleanup(r.letGo.fire)
	root := t.TempDir()
	r.check(os.WriteFile(filepath.Join(root, "Knee.md"), []byte("The doctor said that my knee has a torn meniscus. #health\n"), 0o600))
	r.base = fmt.Sprintf(`obsidian: {vault: %q}
wiki: {language: en}
memory: {embedding: {model: none}}
defaultModel: big
providers: {far: {engine: openai-compatible, baseUrl: %q, models: [{id: big}]}}
`, root, slow.URL+"/v1")
	r.write(0, "")
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(port int, more string) {
	r.check(vault.WriteRecord(r.opts.Home.File(), fmt.Appendf(nil, "%sserver: {port: %d}\n%s\n", r.base, port, more), 0o600))
}

func (r *rig) serve() (*Host, error) {
	cfg, err := config.Load(r.opts.Home)
	if err != nil {
		return nil, err
	}
	h, err := Serve(r.Context(), r.opts, cfg, func() {})
	if err == nil {
		r.Cleanup(func() { _ = h.Wait(r.Context()) }) // which has ended by then
	}
	return h, err
}

func (r *rig) start() *Host {
	h, err := r.serve()
	r.check(err)
	r.check(await(r.Context(), h.current.Load().synced))
	return h
}

func (r *rig) reload(h *Host) (server.Reloaded, error) {
	return client.Post[server.Reloaded](r.Context(), h.Client(), server.ReloadPath, nil)
}

func (r *rig) submit(h *Host, session, text string) string {
	id, err := h.current.Load().Inbox.Submit(inbox.Job{Agent: "writer", Session: session, Text: text, Origin: inbox.OriginHTTP})
	r.check(err)
	return id
}

func TestReopeningWaitsForARunningTurn(t *testing.T) {
	r := newRig(t)
	h := r.start()
	first, id := h.current.Load(), r.submit(h, "main", "hello")
	<-r.called.done

	r.write(0, "inbox: {sendMark: ';;'}\nspend: {dailyTokens: 77000}")
	result, err := r.reload(h)
	r.check(err)
	if limit := first.Team.Gate().Config().Spend.DailyTokens; !slices.Equal(result.Waiting, []string{"inbox.sendMark"}) || limit == nil || *limit != 77000 {
		t.Fatalf("waiting for %v, with a cap of %v", result.Waiting, limit)
	}

	r.letGo.fire()
	<-first.life.Done()
	_, err = r.reload(h)
	r.check(err)
	next := h.current.Load()
	if answer, err := next.Inbox.Wait(t.Context(), id); answer != "OK" || next.config().Inbox.SendMark != ";;" {
		t.Errorf("the turn gave %q, %v under %+v", answer, err, next.config().Inbox)
	}
}

func TestQueuedWorkRunsUnderTightenedPrivacy(t *testing.T) {
	r := newRig(t)
	h := r.start()
	first := h.current.Load()
	r.submit(h, "main", "hello")
	<-r.called.done
	queued := r.submit(h, "main", "what did the doctor say about my knee?")

	r.write(0, "privacy: {localOnly: {tags: health}}")
	if _, held := errors.AsType[*gate.Hold](first.checkPrivacy()); !held {
		t.Error("a call may pass before the save has been noticed")
	}
	<-first.life.Done()
	r.letGo.fire()
	_, err := r.reload(h)
	r.check(err)
	if answer, err := h.current.Load().Inbox.Wait(t.Context(), queued); answer != "OK" {
		t.Errorf("the queued turn gave %q, %v", answer, err)
	}
	sent, err := json.Marshal(r.model.Requests())
	r.check(err)
	if !strings.Contains(string(sent), "doctor") || strings.Contains(string(sent), "meniscus") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestThePortMovesOnceItIsFree(t *testing.T) {
	r := newRig(t)
	h := r.start()
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	r.check(err)
	r.write(taken.Addr().(*net.TCPAddr).Port, "")
	if _, err := r.reload(h); err == nil || !strings.Contains(err.Error(), "stop the program that has the port") {
		t.Fatalf("a port in use gave %v", err)
	}
	r.check(taken.Close())
	_, err = r.reload(h)
	r.check(err)
	status, err := Connect(r.opts).Status(t.Context())
	if err != nil || status.URL != "http://"+taken.Addr().String() || status.ConfigProblems != nil {
		t.Errorf("at %s with %v: %v", status.URL, status.ConfigProblems, err)
	}
}

func TestCommandsOutliveEveryChangeOfOwner(t *testing.T) {
	r := newRig(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 5 {
				link := Connect(r.opts)
				found, err := link.Search(t.Context(), recall.Query{Text: "meniscus"})
				if err = errors.Join(err, link.Close(t.Context())); err != nil || len(found.Hits) != 1 {
					t.Errorf("a search gave %v, %v", found, err)
				}
			}
		})
	}
	hosts := make([]*Host, 3)
	for i := range hosts {
		all.Go(func() {
			var err error
			if hosts[i], err = r.serve(); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); t.Failed() {
		return
	}
	hosts = slices.DeleteFunc(hosts, func(h *Host) bool { return errors.Is(context.Cause(h.life), ErrTakenOver) })
	if len(hosts) != 1 || hosts[0].life.Err() != nil {
		t.Errorf("%d services are left", len(hosts))
	}
}
