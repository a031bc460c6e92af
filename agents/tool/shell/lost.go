package shell

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/somora/somora/vault"
)

// Each background job has a file in this folder of the home until its agent has
// been told of its end, so that a crash leaves no agent waiting.
const recordDir = "commands"

func (s *Shell) record(id string) string { return filepath.Join(s.opts.Home, recordDir, id+".jsonl") }

func (s *Shell) remember(j *job) error {
	if !j.background {
		return nil
	}
	row := j.describe()
	row.Command = ""
	return vault.AppendRecord(s.record(j.ID), row)
}

func (s *Shell) forget(id string) { _ = os.Remove(s.record(id)) } // a foreground job has none

func (s *Shell) remembered() (jobs []Job) {
	files, _ := os.ReadDir(filepath.Join(s.opts.Home, recordDir)) // it appears with the first job
	for _, file := range files {
		rows, _ := vault.ReadRows[Job](filepath.Join(s.opts.Home, recordDir, file.Name())) // the next start tries again
		jobs = append(jobs, rows...)
	}
	return jobs
}

// TellLost wakes the agents whose jobs a crash of the last service cut off.
// Call it once, when turns can be queued.
func (s *Shell) TellLost() {
	for _, j := range s.lost {
		j.State = "somora was cut off, and the job's output is lost"
		s.tell(j)
		s.forget(j.ID)
	}
}

// tell leaves the command and its output out of the queue, since they may be private.
func (s *Shell) tell(j Job) {
	s.opts.Wake(j, fmt.Sprintf("[background job] Job %s has ended: %s.", j.ID, j.State))
}
