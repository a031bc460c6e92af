package engine

import (
	"errors"
	"slices"
	"strings"
)

// adjustments are how a request is worded for a server that refused it before.
type adjustments struct {
	effort     string // the thinking level on the wire; "" for none
	rethought  bool   // effort has been refused once
	newMaxName bool   // max_completion_tokens in place of max_tokens
	noUsage    bool   // stream_options is left out
	reworded   uint   // a bit for each of the rewordings that has been tried
}

// negotiate makes a call, and makes it again without an optional setting that
// the server refuses. Each setting is given up once, so this ends.
func negotiate(req Request, try func(Request) (Reply, error)) (Reply, error) {
	req.effort = req.Reasoning.word(req.Thinking)
	for {
		reply, err := try(req)
		failure, ok := errors.AsType[*Error](err)
		if !ok || failure.objection == "" || reply.Text != "" || !req.relax(strings.ToLower(failure.objection)) {
			return reply, err
		}
	}
}

// relax gives up what the objection names, and reports whether there was any.
func (r *Request) relax(objection string) bool {
	sampled := len(r.Sampling.Fields()) > 0
	names := func(words ...string) bool { return mentions(objection, words...) }
	for i, rewording := range rewordings() {
		if r.reworded&(1<<i) == 0 && names(rewording.objections...) {
			r.reworded |= 1 << i
			r.Messages = rewording.apply(slices.Clone(r.Messages))
			return true
		}
	}
	switch {
	case !r.noUsage && names("stream_options", "include_usage"):
		r.noUsage = true
	case !r.rethought && names("reasoning_effort to 'none'"): // OpenAI's models that call tools only without reasoning
		r.rethought, r.effort, r.Reasoning.Param = true, "none", ""
	case !r.newMaxName && r.MaxTokens > 0 && names("max_completion_tokens"):
		r.newMaxName = true
	case sampled && names("temperature", "top_", "min_p", "penalty", "seed", "stop"):
		r.Sampling = Sampling{}
	case r.Thinking != "" && names("reasoning", "think", "effort", "chat_template_kwargs"):
		if r.rethought {
			r.Thinking, r.effort = "", ""
		} else {
			r.rethought, r.effort = true, nearestEffort(r.effort, objection)
		}
	case r.Schema != nil && names("schema", "format", "grammar", "output_config"):
		r.Schema = nil
	case r.User != "" && names(`"user"`, "'user'", "`user`", "user_id", "metadata"):
		r.User = ""
	case names("tool", "image"):
		return false
	case sampled || r.Schema != nil: // many servers do not say what they dislike
		r.Sampling, r.Schema = Sampling{}, nil
	default:
		return false
	}
	return true
}

// nearestEffort picks, of the levels that an objection lists, the one closest
// to the refused one, or "".
func nearestEffort(refused, objection string) string {
	scale := []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	listed := strings.FieldsFunc(objection, func(r rune) bool { return (r < 'a' || r > 'z') && r != '_' })
	at := slices.Index(scale, refused)
	for distance := 1; at >= 0 && distance < len(scale); distance++ {
		for _, i := range []int{at - distance, at + distance} {
			if 0 <= i && i < len(scale) && slices.Contains(listed, scale[i]) {
				return scale[i]
			}
		}
	}
	return ""
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}
