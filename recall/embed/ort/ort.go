// Package ort calls ONNX Runtime's C API without cgo.
//
// It covers one use: a text encoder that maps a row of token ids to a float
// tensor. Each run stays on the calling thread, so an idle session owns no
// thread at all. A loaded library stays loaded until the process ends.
package ort

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// apiVersion is the version of the C API in use, and so the oldest release
// (1.17) that will do.
const apiVersion = 17

// function is a position in struct OrtApi, which only ever grows at its end.
type function int

const (
	getErrorMessage                function = 2
	createEnv                      function = 3
	disableTelemetryEvents         function = 6
	createSession                  function = 7
	run                            function = 9
	createSessionOptions           function = 10
	disableMemPattern              function = 17
	setIntraOpNumThreads           function = 24
	sessionGetInputCount           function = 30
	sessionGetOutputCount          function = 31
	sessionGetInputName            function = 36
	sessionGetOutputName           function = 37
	createTensorWithDataAsOrtValue function = 49
	getTensorMutableData           function = 51
	getTensorElementType           function = 60
	getTensorShapeElementCount     function = 64
	getTensorTypeAndShape          function = 65
	createCPUMemoryInfo            function = 69
	allocatorFree                  function = 76
	getAllocatorWithDefaultOptions function = 78
	releaseStatus                  function = 93
	releaseSession                 function = 95
	releaseValue                   function = 96
	releaseTensorTypeAndShapeInfo  function = 99
	releaseSessionOptions          function = 100
	addSessionConfigEntry          function = 130
)

// Library is a loaded copy of ONNX Runtime.
type Library struct {
	api                    *[addSessionConfigEntry + 1]uintptr
	env, memory, allocator uintptr
}

var (
	loadMu sync.Mutex
	loaded = map[string]*Library{}
)

// Load opens the shared library at path, with its telemetry off.
func Load(path string) (*Library, error) {
	loadMu.Lock()
	defer loadMu.Unlock()
	if l := loaded[path]; l != nil {
		return l, nil
	}
	// The API's own switch comes too late for the event sent at start-up.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return nil, err
	}
	getAPIBase, err := lookup(path, "OrtGetApiBase")
	if err != nil {
		return nil, err
	}
	base := pointer[struct{ getAPI, getVersion uintptr }](call(getAPIBase))
	version := goString(pointer[byte](call(base.getVersion)))
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major == 1 && minor < apiVersion {
		return nil, fmt.Errorf("%s is version %s, and 1.%d or later is needed", path, version, apiVersion)
	}
	l := &Library{api: pointer[[addSessionConfigEntry + 1]uintptr](call(base.getAPI, apiVersion))}
	if l.api == nil {
		return nil, fmt.Errorf("%s (version %s) lacks version %d of the C API", path, version, apiVersion)
	}
	if err := l.start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	loaded[path] = l
	return l, nil
}

func (l *Library) start() error {
	const logFatal = 4 // errors come back as statuses, so the log would only repeat them
	if err := l.try(createEnv, logFatal, uintptr(unsafe.Pointer(cString("somora"))), uintptr(unsafe.Pointer(&l.env))); err != nil {
		return err
	}
	return errors.Join(
		l.try(disableTelemetryEvents, l.env),
		l.try(createCPUMemoryInfo, 0, 0, uintptr(unsafe.Pointer(&l.memory))),
		l.try(getAllocatorWithDefaultOptions, uintptr(unsafe.Pointer(&l.allocator))),
	)
}

// try calls a function that returns an OrtStatus.
//
//go:uintptrescapes
func (l *Library) try(f function, args ...uintptr) error {
	status := call(l.api[f], args...)
	if status == 0 {
		return nil
	}
	defer l.release(releaseStatus, status)
	return errors.New(strings.TrimSpace(goString(pointer[byte](call(l.api[getErrorMessage], status)))))
}

func (l *Library) release(f function, object uintptr) { call(l.api[f], object) }

func call(fn uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(fn, args...)
	return result
}

// pointer types an address of C memory, which the collector never moves.
func pointer[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
