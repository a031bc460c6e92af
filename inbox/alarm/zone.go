package alarm

import (
	"bytes"
	"os"
	"sync"
	"time"
)

// Now returns the time in the zone that the machine is set to now. [time.Local]
// is read once, and a laptop travels for longer than that. While the setting
// stays the same, so does the pointer to the zone.
func Now() time.Time {
	if _, fixed := os.LookupEnv("TZ"); fixed {
		return time.Now()
	}
	return time.Now().In(machine.read("/etc/localtime"))
}

var machine zoneFile

type zoneFile struct {
	mu   sync.Mutex
	data []byte
	zone *time.Location
}

func (z *zoneFile) read(name string) *time.Location {
	z.mu.Lock()
	defer z.mu.Unlock()
	if data, err := os.ReadFile(name); err == nil && !bytes.Equal(data, z.data) {
		if zone, err := time.LoadLocationFromTZData("Local", data); err == nil {
			z.data, z.zone = data, zone
		}
	}
	if z.zone == nil { // Windows has no such file
		return time.Local
	}
	return z.zone
}
