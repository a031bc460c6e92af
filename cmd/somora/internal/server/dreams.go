package server

import (
	"errors"
	"net/http"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/rem"
)

// DreamStates says what the dreams are doing, and what waits for the user.
type DreamStates struct {
	Phases []dreams.State `json:"phases"`
	// Pending counts the open findings by kind, and PendingByAgent those of memory.
	Pending        map[string]int `json:"pending"`
	PendingByAgent map[string]int `json:"pendingByAgent"`
}

// DreamStarted is the answer to a run that is not waited for.
type DreamStarted struct {
	Status string `json:"status"` // started, busy or nothing_to_do
}

// A dreamOrder is answered with the report if it waits.
type dreamOrder struct {
	dreams.Request
	Wait bool `json:"wait"`
}

func (s *server) dreamRoutes(m mux) {
	m.json("GET /dream-states", s.dreamStates)
	m.stream("POST /dream/{phase}/run", s.runDream)
	m.json("POST /dream/{phase}/start", withBody(func(r *http.Request, req dreams.Request) (any, error) {
		return s.startDream(r, r.PathValue("phase"), req)
	}))
	m.json("POST /agents/{agent}/dream/run-rem", withBody(func(r *http.Request, req dreams.Request) (any, error) {
		req.Agent = r.PathValue("agent")
		return s.startDream(r, rem.Phase, req)
	}))
	for _, phase := range []string{"deep", "lucid"} {
		m.json("POST /dream/run-"+phase, withBody(func(r *http.Request, body dreamOrder) (any, error) {
			if body.Wait {
				return s.dream(r, phase, body.Request)
			}
			return s.startDream(r, phase, body.Request)
		}))
	}
	m.json("POST /wiki/learn/plan", withBody(func(r *http.Request, req dreams.Request) (any, error) {
		if err := s.dreamRequest(r, &req); err != nil {
			return nil, err
		}
		return s.REM.Plan(r.Context(), req)
	}))
}

func (s *server) dreamStates(*http.Request) (any, error) {
	states := DreamStates{orEmpty(s.Dreams.States()), map[string]int{}, map[string]int{}}
	for _, n := range s.Review.List(false) {
		for _, it := range n.Items {
			if it.State.Closed() {
				continue
			}
			if states.Pending[it.Kind]++; it.Kind == rem.Kind {
				states.PendingByAgent[it.Agent]++
			}
		}
	}
	return states, nil
}

// dreamRequest waits for the agents to be known, and spells the one that is named.
func (s *server) dreamRequest(r *http.Request, req *dreams.Request) error {
	if err := s.Owner.Searchable(r.Context(), false); err != nil || req.Agent == "" {
		return err
	}
	folder, err := s.Team.Folder(req.Agent)
	if err == nil {
		req.Agent = folder.Name
	}
	return err
}

// runDream sends "progress" events and a "report". A caller that hangs up stops the run.
func (s *server) runDream(r *http.Request, out *events) error {
	var req dreams.Request
	if err := readJSON(r, &req); err != nil {
		return err
	}
	req.Watch = func(p dreams.Progress) { _ = out.send("progress", p) } // the context ends if the caller has gone
	report, err := s.dream(r, r.PathValue("phase"), req)
	if err == nil || report.Summary != "" {
		err = errors.Join(err, out.send("report", report))
	}
	return err
}

func (s *server) dream(r *http.Request, phase string, req dreams.Request) (dreams.Report, error) {
	if err := s.dreamRequest(r, &req); err != nil {
		return dreams.Report{}, err
	}
	return busy(s, func() (dreams.Report, error) { return s.Dreams.Run(r.Context(), phase, req) })
}

func (s *server) startDream(r *http.Request, phase string, req dreams.Request) (any, error) {
	if err := s.dreamRequest(r, &req); err != nil {
		return nil, err
	}
	if phase == rem.Phase && !req.Force && !s.REM.HasNews(req.Agent) {
		return DreamStarted{"nothing_to_do"}, nil
	}
	err := s.Owner.StartDream(phase, req)
	if errors.Is(err, dreams.ErrBusy) {
		return DreamStarted{"busy"}, nil
	}
	return accepted{DreamStarted{"started"}}, err
}
