package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// parseWords reads the flags of a command that takes free text, and returns the
// text. Only two dashes start a flag, because -word is a search filter and
// "-5 degrees" is a sentence. The command must set DisableFlagParsing.
func parseWords(cmd *cobra.Command, args []string) (string, error) {
	var flags, words []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, long := strings.CutPrefix(arg, "--")
		name, _, hasValue := strings.Cut(name, "=")
		switch {
		case arg == "--":
			words = append(words, args[i+1:]...)
			i = len(args)
		case arg == "-h" || long && !strings.Contains(name, " "):
			flags = append(flags, arg)
			if f := cmd.Flags().Lookup(name); f != nil && f.NoOptDefVal == "" && !hasValue && i+1 < len(args) {
				i++
				flags = append(flags, args[i])
			}
		default:
			words = append(words, arg)
		}
	}
	if err := cmd.Flags().Parse(flags); err != nil {
		return "", usagef("%w; to use it as text, put -- before it", err)
	}
	if cmd.Flags().Changed("help") {
		return "", pflag.ErrHelp
	}
	return strings.TrimSpace(strings.Join(words, " ")), nil
}
