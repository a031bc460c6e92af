// Command somora watches an Obsidian vault and gives it a team of agents with
// a memory.
//
// The program is wired from the bottom up. vault reads and writes the files;
// watch turns changes into listings; recall indexes each listing and inbox
// finds the requests in it; agents answers them. Under internal/, config reads
// the home's settings, service runs those parts as the home's one owner, and
// server puts them behind HTTP. cli and mcp reach that handler through client,
// whether the owner is another process or their own.
package main

import (
	"os"
	"runtime/debug"

	"github.com/somora/somora/cmd/somora/internal/cli"
)

// version is set by `make build`; `go install` records the module's instead.
var version string

func main() {
	if version == "" {
		if info, ok := debug.ReadBuildInfo(); ok {
			version = info.Main.Version
		}
	}
	os.Exit(cli.Main(version, os.Args[1:]))
}
