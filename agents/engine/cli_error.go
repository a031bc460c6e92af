package engine

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"
)

var cliPatterns = sync.OnceValue(func() (p struct{ status, retry, ordinal *regexp.Regexp }) {
	p.status = regexp.MustCompile(`(?i)(?:status"?:?|API Error:)\s*([45]\d\d)\b`)
	p.retry = regexp.MustCompile(`(?i)try again at (.*?[AP]M)`)
	p.ordinal = regexp.MustCompile(`(\d)(?:st|nd|rd|th),`)
	return p
})

func (p program) down(cause string) *Error {
	return &Error{
		Kind: Unavailable, Provider: p.Provider, Cause: cause,
		Remedy: fmt.Sprintf("check that `%s` runs in a terminal, or give its path as providers.%s.command in config.yaml", p.Command, p.Provider),
	}
}

// strayed is the error for a program that uses a tool of its own, which none of
// somora's limits would hold.
func (p program) strayed(tool string) *Error {
	return &Error{
		Kind: Rejected, Provider: p.Provider, Cause: fmt.Sprintf("used its own tool %s, though told not to, and was stopped", p.quote(tool)),
		Remedy: fmt.Sprintf("update `%s` and somora, or choose another provider", p.Command),
	}
}

// explain classifies a program's complaint. The status is 0 if it gave none.
func (p program) explain(status int, message string) *Error {
	if m := cliPatterns().status.FindStringSubmatch(message); status == 0 && m != nil {
		status, _ = strconv.Atoi(m[1]) // three digits
	}
	said := "(" + p.quote(message) + ")"
	e := p.down("failed " + said)
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden ||
		mentions(message, "/login", "not logged in", "sign in again", "invalid api key", "unauthorized"):
		e.Kind, e.Cause, e.Remedy = Auth, "is not signed in "+said, fmt.Sprintf("run `%s` in a terminal", p.login)
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired ||
		mentions(message, "usage limit", "rate limit", "hit your", "quota exceeded", "credit balance"):
		e.Kind, e.Cause, e.Remedy = RateLimit, "has reached a rate or usage limit "+said, "ask again later"
		e.RetryAfter = resetIn(message, time.Now())
	case saysOverflow(message):
		e.Kind, e.Cause, e.Remedy = Overflow, "found the request too long "+said, "lower the model's contextWindow in config.yaml"
	case mentions(message, "unknown option", "unexpected argument"):
		e.Kind, e.Cause, e.Remedy, e.objection = Rejected, "is too old "+said, fmt.Sprintf("update `%s`", p.Command), message
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError || mentions(message, "invalid_request_error"):
		e.Kind, e.Cause, e.Remedy, e.objection = Rejected, "refused the request "+said, "check the model's id in config.yaml", message
	}
	return e
}

// resetIn reads codex's "try again at 3:04 PM" or "at Jan 2nd, 2027 3:04 PM".
func resetIn(message string, now time.Time) time.Duration {
	m := cliPatterns().retry.FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	const date = "Jan 2, 2006 "
	when := cliPatterns().ordinal.ReplaceAllString(m[1], "$1,")
	for _, text := range []string{when, now.Format(date) + when} {
		if at, err := time.ParseInLocation(date+"3:04 PM", text, now.Location()); err == nil {
			return max(0, at.Add(time.Minute).Sub(now).Round(time.Second)) // the seconds were cut off
		}
	}
	return 0
}
