// Somora-bench measures the real somora binary from outside, as a user runs it.
//
// "speed" times it beside a baseline of SQLite FTS5, sqlite-vec and ONNX
// Runtime on the same model file. "quality" scores its search on judged sets.
// "features" times every feature through every interface, at three sizes.
// All work on copies in a temporary folder, print markdown tables to standard
// output and progress to standard error, and fail rather than print a figure
// for replies that are empty or wrong. docs/benchmarks.md gives the method.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root := &cobra.Command{Use: "somora-bench", Short: "Measure somora's speed and the quality of its recall", SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true
	binary := root.PersistentFlags().String("somora", "bin/somora", "the binary to measure")
	root.AddCommand(speedCommand(binary), qualityCommand(binary), featuresCommand(binary), peerCommand(binary))
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
