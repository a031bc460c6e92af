// Package child starts the programs of tools: with no key in their environment,
// and so that each can be ended together with all that it has started.
package child

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/agents/tool"
)

// Environ returns somora's environment without the variables that hold one of
// its keys, and without those that are named like secrets, unless keep lists them.
func Environ(secrets tool.Secrets, keep []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return secrets.In(value) || tool.SecretName(name) && !slices.Contains(keep, name)
	})
}

// Start starts cmd. The function that it returns ends the program and its
// descendants at once; call it also after the program has ended by itself.
func Start(cmd *exec.Cmd) (end func(), err error) {
	if end, err = start(cmd); err != nil {
		return nil, err
	}
	return sync.OnceFunc(end), nil
}

// A Log keeps the start and the end of a program's output. It is safe for
// concurrent use.
type Log struct {
	Keep int // bytes at each end

	mu         sync.Mutex
	head, tail []byte
	size       int64
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.size += int64(len(p))
	n := min(l.Keep-len(l.head), len(p))
	l.head, l.tail = append(l.head, p[:n]...), append(l.tail, p[n:]...)
	if len(l.tail) > 2*l.Keep {
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-l.Keep:]...)
	}
	return len(p), nil
}

// Since returns what is kept of the output from an offset on, and the offset of its end.
func (l *Log) Since(offset int64) (text string, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := l.tail[max(len(l.tail)-l.Keep, 0):]
	headEnd, tailStart := int64(len(l.head)), l.size-int64(len(tail))
	text = string(l.head[min(offset, headEnd):])
	if lost := tailStart - max(offset, headEnd); lost > 0 {
		text += fmt.Sprintf("\n[%d bytes left out]\n", lost)
	}
	return strings.ToValidUTF8(text+string(tail[max(offset-tailStart, 0):]), "\uFFFD"), l.size
}
