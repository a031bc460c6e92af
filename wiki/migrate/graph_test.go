package migrate

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

var wikis = flag.Int("wikis", 0, "how many generated wikis each property is tried on, if more than the usual few")

// grow makes a vault whose wiki has twins, dated reports and every form of link.
func grow(seed uint64, pages int) tree {
	random := rand.New(rand.NewPCG(seed, 1))
	oneOf := func(options ...string) string { return options[random.IntN(len(options))] }
	notes := []string{"somora/projects/voice.md", "Home.md", "Journal/Day one.md", "Journal/anna.md"}
	files := tree{"somora/stuff/plan.png": "\x89PNG", "somora/empty/": ""}
	for i := range pages {
		name := oneOf("anna", "Boiler Room", "café", "v1.2", "東京", "it's", fmt.Sprintf("voice-2026-03-%02d", i%28+1), fmt.Sprint("page-", i), fmt.Sprint("Page ", i))
		notes = append(notes, path.Join("somora", oneOf("", "stuff", "contacts", "people", "Old Things/deep/er", "homelab/servers"), name+".md"))
	}
	link := func(from string) string {
		to := oneOf(append(notes, "somora/stuff/plan.png", "somora/missing.md")...)
		slug, relative := strings.TrimSuffix(strings.TrimPrefix(to, "somora/"), ".md"), strings.Repeat("../", strings.Count(from, "/"))+to
		escaped := (&url.URL{Path: relative}).EscapedPath()
		return oneOf("[["+slug+"]]", "[["+path.Base(slug)+"]]", "[["+strings.ToUpper(path.Base(slug))+"|label]]", "![["+to+"]]", "[["+slug+"#Part]]",
			"[["+slug+"#^b1]]", "[text]("+escaped+")", "[text](<"+relative+">)", "[text]("+escaped+"#Part)", "`[["+slug+"]]`",
			"\n\n| a |\n|---|\n| [["+slug+`\|cell]] |`+"\n\n", fmt.Sprintf("\n\n[ref%d]: %s\n\n", random.Int(), escaped))
	}
	slugOf := func(file string) string { return strings.TrimSuffix(strings.TrimPrefix(file, "somora/"), ".md") }
	for i, file := range notes {
		text := fmt.Sprintf("# %s\n\nFact number %d.\n", path.Base(slugOf(file)), i)
		for range random.IntN(5) {
			text += "\nSee " + link(file) + "\n"
		}
		if random.IntN(2) == 0 {
			text = fmt.Sprintf("---\nslug: %s\nup: \"[[%s]]\"\nrelated:\n  - %s\n---\n\n%s", slugOf(file), slugOf(oneOf(notes...)), slugOf(oneOf(notes[4:]...)), text)
		}
		files[file] = strings.ReplaceAll(text, "\n", oneOf("\n", "\n", "\r\n"))
	}
	cards := []map[string]string{{"file": oneOf(notes...)}, {"text": "[[" + slugOf(oneOf(notes...)) + "]]"}}
	files["Board.canvas"] = string(must(json.Marshal(map[string]any{"nodes": cards})))
	return files
}

// there runs a migration and back, and checks all that must hold on the way.
func (r *rig) thereAndBack(c Choice) (moved, links int) {
	ctx, before := context.Background(), r.files()
	r.approved(c)
	dry := must(r.DryRun(ctx, ""))
	r.same(before)
	report := r.runIt()
	effects := func(r *Report) string {
		_, shown, _ := strings.Cut(string(must(os.ReadFile(r.File))), "anew.\n")
		return shown
	}
	if effects(dry) != effects(report) || effects(dry) == "" {
		r.t.Fatalf("the dry run showed\n%s\nand the run did\n%s", effects(dry), effects(report))
	}
	links = r.sameGraph(before, report)
	after := r.files()
	must(r.Relink(ctx, ""))
	r.same(after)
	must(r.Undo(ctx, ""))
	r.same(before)
	return len(report.Moves), links
}

func TestGeneratedWikisKeepTheirLinks(t *testing.T) {
	for seed := range max(*wikis, 3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if moved, links := newRig(t, grow(uint64(seed), 25)).thereAndBack(everything); moved < 10 || links < 10 {
				t.Errorf("only %d pages moved, with %d links", moved, links)
			}
		})
	}
}

// grownRig copies the folder that SOMORA_TEST_WIKI names into a vault, as its wiki.
func grownRig(t testing.TB) *rig {
	from := os.Getenv("SOMORA_TEST_WIKI")
	if from == "" {
		t.Skip("SOMORA_TEST_WIKI names no folder of notes")
	}
	dir := t.TempDir()
	check0(os.CopyFS(filepath.Join(dir, "vault", "somora"), os.DirFS(from)))
	r := openRig(t, dir)
	t.Cleanup(r.Vault.Close)
	return r
}

func TestARealWikiKeepsItsLinks(t *testing.T) {
	r := grownRig(t)
	pages := must(r.Plan()).Pages
	moved, links := r.thereAndBack(everything)
	if t.Logf("%d of %d pages moved; %d links followed", moved, pages, links); moved < pages/2 || links == 0 {
		t.Error("that shows too little")
	}
}
