package engine

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Kind sorts failures by what a caller can do about them.
type Kind string

// The kinds of failure.
const (
	Auth        Kind = "auth"        // the key is missing, wrong or revoked
	RateLimit   Kind = "rate_limit"  // too many calls, or the account's quota is spent
	Unavailable Kind = "unavailable" // not reached, failing, silent, or broke off
	Overflow    Kind = "overflow"    // the request is larger than the model's window
	Rejected    Kind = "rejected"    // any other refusal of the request
)

// An Error is a provider's failure, worded for the user.
type Error struct {
	Kind       Kind
	Provider   string
	Cause      string // completes "provider NAME …"
	Remedy     string
	RetryAfter time.Duration // 0 unless the server named a wait

	status    int    // of the response, if there was one
	objection string // what a server said against the request's content
}

func (e *Error) Error() string {
	return fmt.Sprintf("provider %q %s; %s", e.Provider, e.Cause, e.Remedy)
}

// Failure gives the kind and the provider, for those who word the error themselves.
func (e *Error) Failure() (kind, subject string) { return string(e.Kind), e.Provider }

// Busy reports whether the server is up, but said that it has no room just now.
func (e *Error) Busy() bool {
	return e.status == statusOverloaded || e.status == http.StatusServiceUnavailable
}

const statusOverloaded = 529 // Anthropic's

const brokeOff = "ended its reply before it was complete"

func (p Endpoint) unavailable(cause string) *Error {
	return &Error{
		Kind: Unavailable, Provider: p.Provider, Cause: cause,
		Remedy: fmt.Sprintf("check that it is running and that providers.%s.baseUrl in config.yaml is right, then ask again", p.Provider),
	}
}

// refusal classifies what a server said, with the HTTP status that it gave.
func (p Endpoint) refusal(status int, header http.Header, message string) *Error {
	said := fmt.Sprintf("(HTTP %d)", status)
	if quoted := p.quote(message); quoted != "" {
		said = fmt.Sprintf("(HTTP %d: %s)", status, quoted)
	}
	e := &Error{Provider: p.Provider, status: status, RetryAfter: retryAfter(header)}
	switch {
	case status == http.StatusForbidden && mentions(message, "moderation", "flagged", "guardrail"):
		e.Kind, e.Cause, e.Remedy = Rejected, "refused what was asked "+said, "word it differently, or choose another model"
	case status == http.StatusUnauthorized || status == http.StatusForbidden || mentions(message, "api key not valid", "incorrect api key"):
		e.Kind, e.Cause = Auth, "refused the key "+said
		e.Remedy = fmt.Sprintf("check providers.%s.apiKey in config.yaml", p.Provider)
		if p.APIKey == "" {
			e.Cause = "wants a key, and none is set " + said
			e.Remedy += " and any environment variable that it names"
		}
	case status == http.StatusTooManyRequests && mentions(message, "request too large"): // no wait would help
		e.Kind, e.Cause = Overflow, "found the request too long for the account's rate limit "+said
		e.Remedy = "lower the model's contextWindow in config.yaml to that limit"
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired || mentions(message, "credit balance is too low", "usage limit"):
		e.Kind, e.Cause, e.Remedy = RateLimit, "has reached a rate or usage limit "+said, "ask again later, or check the account's quota"
		if e.RetryAfter > 0 {
			e.Remedy = "ask again in " + e.RetryAfter.String()
		}
	case status == http.StatusRequestEntityTooLarge || saysOverflow(message):
		e.Kind, e.Cause = Overflow, "found the request too long "+said
		e.Remedy = "set the model's contextWindow in config.yaml to what the server really allows"
	case mentions(message, "does not support tools", "--jinja", "--enable-auto-tool-choice"):
		e.Kind, e.Cause = Rejected, "cannot call tools "+said
		e.Remedy = "choose a model and server settings that can, or give the agent `allowed_tools: []`"
	case status == http.StatusNotImplemented || mentions(message, "input is not supported"): // llama.cpp's 5xx, which no wait mends
		e.Kind, e.Cause, e.Remedy = Rejected, "cannot do that "+said, "check how the server was started, and the model's capabilities in config.yaml"
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		e.Kind, e.Cause, e.Remedy = Unavailable, "failed "+said, "ask again later, or look at the server's log"
	default:
		e.Kind, e.Cause = Rejected, "refused the request "+said
		e.Remedy = fmt.Sprintf("check the model's id and providers.%s.baseUrl, which usually ends in /v1, in config.yaml", p.Provider)
		if status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
			e.objection = cmp.Or(message, said)
		}
	}
	return e
}

// quote makes a server's words fit for a note: one short line, without the
// key that some servers echo.
func (p Endpoint) quote(message string) string {
	const longest = 300
	if len(p.APIKey) >= 8 { // a shorter one is a placeholder, and may be part of any word
		message = strings.ReplaceAll(message, p.APIKey, "[key]")
	}
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return message
}

// saysOverflow goes by wording, as servers share no code for it.
func saysOverflow(message string) bool {
	return mentions(message, "context length", "context size", "context window", "context limit", "maximum context",
		"prompt is too long", "input is too long", "exceeds the maximum number of tokens", "context_length_exceeded",
		"maximum prompt length", "reduce the length of the messages", "exceeded model token limit", "prompt exceeds max length")
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(at).Round(time.Second))
	}
	return 0
}
