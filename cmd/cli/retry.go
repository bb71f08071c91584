package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/cmd/app"
	"github.com/millrace-dev/millrace/queue"
)

func (s *session) retryCommand() *cobra.Command {
	var run int64
	var how launchFlags
	command := &cobra.Command{
		Use:     "retry LAUNCH | --run RUN",
		Short:   "Run again what did not succeed, going on from the rows it had staged",
		Example: s.examples("retry 7", "retry --run 42"),
		Args: func(_ *cobra.Command, args []string) error {
			if _, isID := asID(args); run == 0 && !isID || run != 0 && len(args) > 0 {
				return errors.New("give the number of a launch, or --run")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return s.launchAndFollow(command.Context(), how, func(ctx context.Context, a *app.App) (queue.Launch, error) {
				if launch, isID := asID(args); isID {
					return a.Queue.RetryLaunch(ctx, queue.LaunchID(launch), launcher("cli"))
				}
				return a.Queue.RetryRun(ctx, assets.RunID(run), launcher("cli"))
			})
		},
	}
	command.Flags().Int64Var(&run, "run", 0, "retry only this `run`")
	how.add(command)
	return command
}
