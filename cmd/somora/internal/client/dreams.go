package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/rem"
)

// Dream runs a phase, and tells req.Watch of its progress. A run that fails
// half-way gives a report too.
func (c *Client) Dream(ctx context.Context, phase string, req dreams.Request) (report dreams.Report, err error) {
	stream, err := c.Stream(ctx, http.MethodPost, Path("dream", phase, "run"), req)
	if err != nil {
		return report, err
	}
	defer func() { _ = stream.Close() }()
	for err == nil {
		var event Event
		var progress dreams.Progress
		switch event, err = stream.Next(); {
		case event.Name == "report":
			err = json.Unmarshal(event.Data, &report)
		case event.Name == "progress" && req.Watch != nil && json.Unmarshal(event.Data, &progress) == nil:
			req.Watch(progress)
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return report, err
	case report.Phase == "":
		return report, errors.New("somora stopped before the dream had ended; run it again to go on")
	}
	return report, nil
}

// PlanLearning says what learning from a folder would read and cost.
func (c *Client) PlanLearning(ctx context.Context, req dreams.Request) (rem.Plan, error) {
	return Post[rem.Plan](ctx, c, "/wiki/learn/plan", req)
}
