package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/somora/somora/agents/internal/clip"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/work"
)

const (
	maxBatch      = 8
	defaultListed = 20
)

func (c *Crew) subTools() []tool.Tool {
	idle := c.noneOut(work.Sub)
	return []tool.Tool{
		newTool("spawn_subagent", c.spawnOne), newTool("spawn_subagents", c.spawnMany),
		newTool("subagent_status", c.subStatus).IdleIf(idle), newTool("subagent_result", c.subResult).IdleIf(idle),
		newTool("subagent_list", c.subList).IdleIf(idle), newTool("subagent_cancel", c.subCancel).IdleIf(idle),
	}
}

type task struct {
	Task      string   `json:"task"`
	Persona   string   `json:"persona,omitempty"`
	Model     string   `json:"model,omitempty"`
	MaxRounds int      `json:"maxRounds,omitempty"`
	Images    []string `json:"images,omitempty"`
}

type spawnInput struct {
	Task      string   `json:"task"`
	Persona   string   `json:"persona,omitempty" jsonschema:"an agent's name; yours by default"`
	Model     string   `json:"model,omitempty"`
	MaxRounds int      `json:"maxRounds,omitempty"`
	Images    []string `json:"images,omitempty"`
	Wait      bool     `json:"wait,omitempty"`
	Attention *bool    `json:"attention,omitempty" jsonschema:"false: do not wake me"`
}

type batchInput struct {
	Tasks     []task `json:"tasks"`
	Wait      bool   `json:"wait,omitempty"`
	Attention *bool  `json:"attention,omitempty"`
}

func (c *Crew) spawnOne(ctx context.Context, u *tool.Turn, in spawnInput) (tool.Result, error) {
	id, err := c.spawn(ctx, u, task{in.Task, in.Persona, in.Model, in.MaxRounds, in.Images}, in.Attention)
	if err != nil {
		return tool.Result{}, err
	}
	result, err := c.answer(ctx, u, id, in.Wait, time.Until(c.deadline(in.Wait)))
	if err != nil {
		return tool.Result{}, err
	}
	return c.Tell(result, result)
}

func (c *Crew) deadline(wait bool) time.Time {
	if _, longest, _ := c.team.Waits(); wait {
		return time.Now().Add(longest)
	}
	return time.Time{}
}

func (c *Crew) spawn(ctx context.Context, u *tool.Turn, t task, attention *bool) (string, error) {
	images, err := c.pictures(u, t.Images)
	if err != nil {
		return "", err
	}
	from, err := c.Caller(u)
	if err != nil {
		return "", err
	}
	return c.Start(ctx, from, Work{
		Sub: true, Agent: t.Persona, Text: t.Task, Model: t.Model, MaxRounds: t.MaxRounds, Attachments: images, Quiet: !*cmp.Or(attention, new(true)),
	})
}

// spawnMany gives one result for each task. If the caller waits, a task that finds
// a cap full takes the place of an earlier one of the batch.
func (c *Crew) spawnMany(ctx context.Context, u *tool.Turn, in batchInput) (tool.Result, error) {
	if len(in.Tasks) == 0 || len(in.Tasks) > maxBatch {
		return tool.Result{}, fmt.Errorf("give 1 to %d tasks", maxBatch)
	}
	deadline, results := c.deadline(in.Wait), make([]Result, len(in.Tasks))
	for i, t := range in.Tasks {
		for again := true; again; {
			running := c.running(results)
			id, err := c.spawn(ctx, u, t, in.Attention)
			if results[i] = (Result{TaskID: id}); err != nil {
				results[i] = Result{State: inbox.StateFailed, Error: err.Error()}
			}
			again = errors.Is(err, ErrFull) && len(running) > 0 && time.Now().Before(deadline) && c.wait(ctx, u, time.Until(deadline), running...) == nil
		}
	}
	for i, r := range results {
		if r.State != "" {
			continue
		}
		var err error
		if results[i], err = c.answer(ctx, u, r.TaskID, in.Wait, time.Until(deadline)); err != nil {
			return tool.Result{}, err
		}
	}
	return c.Tell(map[string]any{"results": results}, results...)
}

// running returns the tasks of a batch that are under way.
func (c *Crew) running(batch []Result) (jobs []work.Job) {
	for _, r := range batch {
		if job, known := c.inbox.Record(r.TaskID); known && !job.Finished() && job.HeldUntil == 0 {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

type taskInput struct {
	ID string `json:"task_id"`
}

func (c *Crew) subStatus(_ context.Context, u *tool.Turn, in taskInput) (tool.Result, error) {
	job, err := c.own(u, in.ID)
	if err != nil {
		return tool.Result{}, err
	}
	return c.Tell(summarise(job))
}

type subResultInput struct {
	ID      string `json:"task_id"`
	Wait    bool   `json:"wait_until_done,omitempty"`
	Timeout int    `json:"timeout_ms,omitempty"`
}

func (c *Crew) subResult(ctx context.Context, u *tool.Turn, in subResultInput) (tool.Result, error) {
	return c.askResult(ctx, u, askResultInput(in))
}

type listInput struct {
	State string `json:"state,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

func (c *Crew) subList(_ context.Context, u *tool.Turn, in listInput) (tool.Result, error) {
	return c.Tell(map[string]any{"tasks": c.Subagents(u.Agent, u.Session, in.State, cmp.Or(max(0, in.Limit), defaultListed))})
}

type cancelInput struct {
	ID     string `json:"task_id"`
	Reason string `json:"reason,omitempty"`
}

func (c *Crew) subCancel(_ context.Context, u *tool.Turn, in cancelInput) (tool.Result, error) {
	job, _ := c.own(u, in.ID)
	if kindOf(job) == work.Ask {
		return tool.Result{}, errors.New("this is a message to a colleague; take it back with agent_ask_cancel")
	}
	if job.ID != "" && !u.Private() { // the work's own marks say who may read its record
		c.inbox.Stage(func(j *work.Job) { j.Why = clip.Line(in.Reason, openingBytes) }, job.ID)
	}
	open, err := c.Cancel(u, in.ID)
	if err != nil {
		return tool.Result{}, err
	}
	return c.Tell(map[string]bool{"cancelled": open})
}
