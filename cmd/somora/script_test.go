package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/somora/somora/agents/engine/enginetest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"somora":  main,
		"environ": func() { fmt.Print(strings.Join(os.Environ(), "\x00")) },
	})
}

// baseConfig needs no download and no fixed port.
const baseConfig = `obsidian: {vault: ../vault}
server: {port: 0}
memory: {embedding: {model: none}}
`

// TestScript runs each transcript in testdata/, in a folder of its own and with
// none of the user's variables, so no provider's key reaches it.
//
// The vault is vault/ and the home is home/. Unless a transcript brings
// home/config.yaml, that is baseConfig followed by its file config.yaml, if any.
// [real] holds when SOMORA_TEST_REAL=1. Besides testscript's own commands:
//
//	serve [ARG...]                 start the service and wait until the vault is searchable;
//	                               sets $URL and $KEY, and logs to serve.log
//	unserve [-kill]                stop it, which must succeed; or kill it
//	await FILE REGEXP              wait until a file (or one of a glob) matches
//	until REGEXP PROGRAM ARG...    run a program until its output matches
//	poll PATH REGEXP               GET a route until its reply matches
//	append FILE LINE...            add lines to a file, creating it and its folder
//	configure FILE                 make home/config.yaml baseConfig followed by FILE
//	capture NAME REGEXP            set $NAME to the first group in the last stdout
//	model NAME [FILE]              start a scripted model, and set $NAME to its baseUrl;
//	                               FILE holds one enginetest.Reply a line, as JSON
//	requests NAME [N]              print the bodies that it got, a line each, once there are N
//	http [-H 'K: V']... METHOD PATH [BODY]
//	                               print the service's status and reply; `! http` expects a refusal
func TestScript(t *testing.T) { testscript.Run(t, scriptParams("testdata")) }

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup:               setUpScript,
		Condition:           scriptCondition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"append":    cmdAppend,
			"await":     cmdAwait,
			"capture":   cmdCapture,
			"configure": cmdConfigure,
			"http":      cmdHTTP,
			"model":     cmdModel,
			"poll":      cmdPoll,
			"requests":  cmdRequests,
			"serve":     cmdServe,
			"unserve":   cmdUnserve,
			"until":     cmdUntil,
		},
	}
}

func scriptCondition(name string) (bool, error) {
	if name != "real" {
		return false, os.ErrInvalid
	}
	return os.Getenv("SOMORA_TEST_REAL") == "1", nil
}

func setUpScript(env *testscript.Env) error {
	path := func(name string) string { return filepath.Join(env.WorkDir, name) }
	env.Values[stateKey{}] = &scriptState{models: map[string]*enginetest.Server{}}
	env.Setenv("SOMORA_HOME", path("home"))
	env.Setenv("HOME", path("user"))
	env.Setenv("USERPROFILE", path("user"))
	env.Setenv("TZ", "UTC")
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Setenv("TESTDATA", must(filepath.Abs("testdata")))
	err := cmp.Or(os.MkdirAll(path("home"), 0o700), os.MkdirAll(path("user"), 0o700), os.MkdirAll(path("vault"), 0o700))
	if _, missing := os.Stat(path("home/config.yaml")); err != nil || missing == nil {
		return err
	}
	more, _ := os.ReadFile(path("config.yaml")) // it is optional
	return os.WriteFile(path("home/config.yaml"), append([]byte(baseConfig), more...), 0o600)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
