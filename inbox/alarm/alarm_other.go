//go:build !linux

package alarm

import (
	"context"
	"errors"
	"time"
)

func wait(context.Context, time.Time) error { return errors.ErrUnsupported }
