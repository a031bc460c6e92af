package cli

import "github.com/spf13/cobra"

func (a *app) wiki() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wiki",
		Short:   "Fill the wiki from your notes, or reorganise it",
		Example: "  somora wiki learn People",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.learn(), a.migrate())
	return cmd
}
