package remote

import (
	"context"
	"fmt"
	"strconv"

	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/mockserver"
)

// Emit makes the endpoint gain events.
type Emit func(ctx context.Context, batch harness.Batch) error

// EmitByControl asks a remote mock.
func EmitByControl(control *mockserver.Control) Emit {
	return func(ctx context.Context, batch harness.Batch) error {
		return control.Emit(ctx, mockserver.Batch{Count: int64(batch.Count), AwkwardText: batch.Trait == harness.AwkwardText})
	}
}

// EmitByCommand runs the user's shell command.
func EmitByCommand(command string) Emit {
	return func(ctx context.Context, batch harness.Batch) error {
		kind := batch.Trait
		if kind == harness.NewDate {
			kind = harness.Any
		}
		if _, err := launcher.Shell(ctx, command, map[string]string{"ENS_EMIT_COUNT": strconv.Itoa(batch.Count), "ENS_EMIT_KIND": string(kind)}); err != nil {
			return fmt.Errorf("--emit-cmd failed: %w", err)
		}
		return nil
	}
}
