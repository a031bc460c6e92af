package main

import (
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func smallSurvey(t *testing.T) *survey {
	s := &survey{binary: rig.New(t).Command().Path, sample: "../../templates/sample"}
	must(t, s.choose("", []string{"small"}))
	return s
}

// Every case checks its own result, so this fails when one no longer fits the product.
func TestEveryFeatureRuns(t *testing.T) {
	s := smallSurvey(t)
	wrong := do("Wrong", get("/healthz").shows("no such text"))
	s.cases = append([]feature{wrong}, s.cases...)
	var out strings.Builder
	err := s.run(t.Context(), t.TempDir(), &out)
	wantError(t, err, "Wrong (HTTP)", "no such text")
	if strings.Count(out.String(), "**failed**") != 1 || strings.Count(out.String(), "\n|") != len(s.cases)+1 {
		t.Errorf("want a row for each of %d cases, and only one that failed:\n%s\n%v", len(s.cases), &out, err)
	}
}
