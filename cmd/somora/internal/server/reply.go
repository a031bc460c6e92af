package server

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"strconv"
)

// accepted is a route's result for work that goes on after the reply: a 202.
type accepted struct{ body any }

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the caller has gone
}

// Fail replies with an error.
func Fail(w http.ResponseWriter, err error) {
	failure := Failure(err)
	reply(w, failure.Status, failure)
}

func readJSON(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errorf(http.StatusRequestTimeout, "the body did not arrive within %s", requestTime)
	} else if err != nil || len(body) == 0 {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return errorf(http.StatusBadRequest, "the body is not the JSON object that this route takes: %v", err)
	}
	return nil
}

// withBody gives a JSON route its request's body. An empty body is a zero T.
func withBody[T any](serve func(*http.Request, T) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		var body T
		if err := readJSON(r, &body); err != nil {
			return nil, err
		}
		return serve(r, body)
	}
}

// orEmpty makes a list that JSON shows as [], never as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// number reads a parameter of the query, which may be left out.
func number(r *http.Request, name string, usual, least int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return usual, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < least {
		return 0, errorf(http.StatusBadRequest, "%s must be a whole number, %d or more, not %.20q", name, least, text)
	}
	return int(n), nil
}

// paged returns the part of a list that offset and limit ask for.
func paged[T any](r *http.Request, list []T) ([]T, error) {
	offset, err := number(r, "offset", 0, 0)
	if err != nil {
		return nil, err
	}
	limit, err := number(r, "limit", math.MaxInt32, 1)
	list = list[min(offset, len(list)):]
	return orEmpty(list[:min(limit, len(list))]), err
}
