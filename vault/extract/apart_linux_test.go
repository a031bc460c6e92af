package extract

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A package manager removes the old program while its service still runs.
func TestReadsAfterTheProgramIsRemoved(t *testing.T) {
	const variable = "SOMORA_TEST_COPY"
	if copied := os.Getenv(variable); copied != "" {
		if err := os.Remove(copied); err != nil {
			t.Fatal(err)
		}
		if text, err := HTML([]byte("<p>still here</p>"), "text/html", ""); err != nil || text != "still here" {
			t.Fatalf("got %q, %v", text, err)
		}
		return
	}
	copied := filepath.Join(t.TempDir(), "somora")
	if out, err := exec.CommandContext(t.Context(), "cp", os.Args[0], copied).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.CommandContext(t.Context(), copied, "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{variable + "=" + copied}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
