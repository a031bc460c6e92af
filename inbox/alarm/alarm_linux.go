package alarm

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func wait(ctx context.Context, at time.Time) error {
	spec, err := unix.TimeToTimespec(at)
	if err != nil {
		return err
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return err
	}
	timer := os.NewFile(uintptr(fd), "timer")
	defer func() { _ = timer.Close() }() // it holds no data
	if err := unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &unix.ItimerSpec{Value: spec}, nil); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = timer.Close() })()
	if _, err = timer.Read(make([]byte, 8)); errors.Is(err, unix.ECANCELED) { // the clock was set
		return nil
	}
	return err
}
