package cli

import "github.com/spf13/cobra"

func (a *app) wiki() *cobra.Command {
	return group(&cobra.Command{
		Use: "wiki", Short: "Fill the wiki from your notes, or reorganise it",
		Example: "  somora wiki learn People\n  somora wiki migrate",
	}, a.learn(), a.migrate())
}
