package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"
)

// A few hostile or damaged bytes make the libraries for PDF, HTML and pictures
// ask for all the memory there is, or run for ever, and Go can recover from
// neither. So each such file is read apart, by a new process of this program.

// The limits of one reading.
const (
	maxMemory = 1 << 30
	maxTime   = time.Minute
	maxResult = 50 << 20 // bytes of text
)

// jobVariable holds a reader's job; the file is its standard input.
const jobVariable = "SOMORA_READ"

// outOfBounds is how a reader exits at a limit.
const outOfBounds = 3

var errBounds = fmt.Errorf("it takes over %d GiB of memory or a minute to read: save the part that matters as a file of its own", maxMemory>>30)

type job struct{ Format, Type, Address string }

type result struct {
	Pages        []string
	Text, Remark string
	Image        []byte
	MIME         string
	Failure      *failure
}

// A failure is an error that has come from another process.
type failure struct {
	Message string
	Cause   int // index in causes, or -1
}

var causes = []error{ErrEncrypted, ErrNoText, ErrDamaged, ErrTooLarge, ErrLimit}

func (f *failure) Error() string { return f.Message }
func (f *failure) Is(target error) bool {
	return f.Cause >= 0 && f.Cause == slices.Index(causes, target)
}

// apart has a job done by a process of its own.
func (j job) apart(ctx context.Context, data []byte) (r result, err error) {
	program, err := self()
	if err != nil {
		return r, fmt.Errorf("start a reader: %w", err)
	}
	order, _ := json.Marshal(j) // texts always encode
	cmd := exec.CommandContext(ctx, program)
	cmd.Env = []string{jobVariable + "=" + string(order), "GORACE=atexit_sleep_ms=0"} // and no key
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.Output()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return r, context.Cause(ctx)
	case ran && (exit.ExitCode() == outOfBounds || bytes.Contains(exit.Stderr, []byte("out of memory"))):
		return r, errBounds
	case ran:
		cause, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		return r, fmt.Errorf("it is damaged in a way that stops its reader (%.200s; %w): save it again", cause, exit)
	case err != nil:
		return r, fmt.Errorf("start a reader: %w", err)
	}
	if err := json.Unmarshal(out, &r); err != nil {
		return r, fmt.Errorf("the reader's answer: %w", err)
	}
	if r.Failure != nil {
		return result{}, r.Failure
	}
	return r, nil
}

// self names this program. Linux can start it even after an upgrade has removed
// or replaced its file.
func self() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// Any program that links this package can be a reader, tests included.
func init() {
	var j job
	if order := os.Getenv(jobVariable); order == "" || json.Unmarshal([]byte(order), &j) != nil {
		return
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // the parent must not take its own end for a damaged file
	go keepBounds()
	var r result
	data, err := io.ReadAll(os.Stdin)
	if err == nil {
		r, err = j.do(data)
	}
	if len(r.Text) > maxResult {
		err = errText
	}
	if err != nil {
		r = result{Failure: &failure{err.Error(), slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) })}}
	}
	if json.NewEncoder(os.Stdout).Encode(r) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func (j job) do(data []byte) (r result, err error) {
	switch j.Format {
	case "pdf":
		r.Pages, err = readPDF(data)
	case "html":
		r.Text, err = readHTML(data, j.Type, j.Address)
	case "word":
		r.Text, r.Remark, err = readWord(data)
	default:
		r.Image, r.MIME, err = readPicture(data, j.Type)
	}
	return r, err
}

// keepBounds ends the reader at its limits, also if its parent has gone.
func keepBounds() {
	debug.SetMaxStack(maxMemory / 16)
	debug.SetMemoryLimit(maxMemory * 3 / 4) // garbage is collected before it counts
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64() > maxMemory || time.Since(start) > maxTime {
			os.Exit(outOfBounds)
		}
	}
}
