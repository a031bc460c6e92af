package daemon

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestKeepRestartsUntilACleanEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, ends := time.Now(), []error{errors.New("crash"), errors.New("bad settings"), nil}
		err := Keep(t.Context(), func() (err error) {
			err, ends = ends[0], ends[1:]
			return err
		})
		if err != nil || len(ends) > 0 || time.Since(began) != 2*restartPause {
			t.Errorf("%v after %s, with %d runs left", err, time.Since(began), len(ends))
		}
	})
}
