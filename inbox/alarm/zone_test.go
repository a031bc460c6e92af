package alarm

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// fixedZone is a TZif file of one zone that is hours east of UTC.
func fixedZone(hours byte) []byte {
	data := append([]byte("TZif"), make([]byte, 16+4*4)...)
	east := int(hours) * 3600
	return append(data, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, byte(east>>8), byte(east), 0, 0, 'X', 0)
}

func TestZoneFollowsItsFile(t *testing.T) {
	var z zoneFile
	name := filepath.Join(t.TempDir(), "localtime")
	if z.read(name) != time.Local {
		t.Error("without a file, it is not the process's zone")
	}
	for _, hours := range []byte{1, 9} {
		if err := os.WriteFile(name, fixedZone(hours), 0o600); err != nil {
			t.Fatal(err)
		}
		zone := z.read(name)
		if _, east := time.Now().In(zone).Zone(); east != int(hours)*3600 || z.read(name) != zone {
			t.Errorf("it is %d s east, want %d h, or is not the same twice", east, hours)
		}
	}
}
