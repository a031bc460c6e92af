package main

import (
	"net/http"

	"github.com/rogpeppe/go-internal/testscript"
)

func cmdPoll(ts *testscript.TestScript, neg bool, args []string) {
	wantArgs(ts, neg, args, 2)
	eventually(ts, func() (string, bool) {
		_, body := callService(ts, nil, http.MethodGet, args[0], "")
		return body, pattern(args[1]).MatchString(body)
	})
}
