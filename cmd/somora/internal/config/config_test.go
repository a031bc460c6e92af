package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/docs"
)

const sample = `# Mine.
obsidian:
  vault: /notes
server: {port: 4000}
wiki:
  language: de
privacy:
  localOnly:
    folders: [Journal]
    tags:
      - health
`

func load(t testing.TB, source string) (*Config, error) {
	home := Home(t.TempDir())
	if err := os.WriteFile(home.File(), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(home)
}

func mustLoad(t testing.TB, source string) *Config {
	t.Helper()
	c, err := load(t, source)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSpellingsOfOneFile(t *testing.T) {
	want := mustLoad(t, sample)
	if want.Server.Port != 4000 || !slices.Equal(want.Privacy.LocalOnly.Tags, []string{"health"}) {
		t.Fatalf("read %+v", want)
	}
	t.Setenv("PORT", "4000")
	for name, source := range map[string]string{
		"BOM and CRLF": bom + strings.ReplaceAll(sample, "\n", "\r\n"),
		"blank lines":  strings.ReplaceAll(sample, "\n", "  \n\n"),
		"a document":   "---\n" + sample + "...\n",
		"quoted":       strings.Replace(sample, "4000", `"4000"`, 1),
		"a variable":   strings.Replace(sample, "4000", `"${PORT}"`, 1),
		"one value":    strings.Replace(sample, "[Journal]", "Journal", 1),
		"a language":   strings.Replace(sample, ": de", ": German", 1),
	} {
		got := mustLoad(t, source)
		if changed := Changed(want, got); changed != nil || got.Problems != nil {
			t.Errorf("%s: differs in %v, with problems %v", name, changed, got.Problems)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		"\nserver: {port: 70000}":                        ":2: server.port must be at most",
		"server:\n  port: -1":                            ":2: server.port must be a whole number",
		"server:\n  prot: 1":                             ":2: unknown key server.prot; did you mean server.port?",
		"server:\n  port:\u00a01":                        ":2: a no-break space",
		"server.port: 1":                                 ":1: unknown key server.port; write `server:`",
		"server: {}\nserver: {}":                         ":2: ",
		"wiki:\n  language: fr":                          ":2: wiki.language must be de or en",
		"wiki: {vaultSubfolder: ../out}":                 ":1: wiki.vaultSubfolder must name a folder inside",
		"watch:\n  pollInterval: 5":                      ":2: watch.pollInterval must be a time with its unit",
		"privacy:\n  hidden: [Journal]":                  ":2: unknown key privacy.hidden",
		"localOnly: {folders: [Journal]}":                ":1: unknown key localOnly; did you mean privacy.localOnly?",
		"privacy:\n localOnly:\n  tags:\n   - #health\n": ":4: privacy.localOnly.tags has an empty item",
		"obsidian:\n  vault: ${SOMORA_NO_SUCH_NAME}":     ":2: obsidian.vault uses ${SOMORA_NO_SUCH_NAME}, which is not set",
		"x: " + strings.Repeat("[", 100_000):             ":1: the file is nested too deeply",
		"x:\n" + strings.Repeat("- ", 1000) + "a":        ":2: the file is nested too deeply",
		"x: [" + strings.Repeat("*a, ", 1000) + "]":      ":1: the file has over 100 aliases",
		"x: [" + strings.Repeat("a, ", 20_000) + "]":     ":1: the file has too many",
		"providers:\n  a:\n    engine: steam":            ":3: providers.a.engine",
	} {
		if _, err := load(t, source); err == nil || !strings.Contains(err.Error(), "config.yaml"+want) {
			t.Errorf("%.80q: got %v, want %s", source, err, want)
		}
	}
}

func TestAVariableStaysText(t *testing.T) {
	t.Setenv("FOLDER", "a, b: [c] # ${d}")
	got := mustLoad(t, "privacy:\n  localOnly:\n    folders: ${FOLDER}").Privacy.LocalOnly.Folders
	if !slices.Equal(got, []string{"a, b: [c] # ${d}"}) {
		t.Errorf("read %q", got)
	}
}

func TestSamplingMayBeNegative(t *testing.T) {
	c := mustLoad(t, `providers: {a: {engine: openai-compatible, baseUrl: "http://127.0.0.1:1", models: [{id: m, sampling: {presence_penalty: -0.5}}]}}`)
	if got := c.Team.Providers["a"].Models[0].Sampling.PresencePenalty; got == nil || *got != -0.5 {
		t.Errorf("read %v", got)
	}
}

func TestChangedAndWith(t *testing.T) {
	old, next := mustLoad(t, sample), mustLoad(t, strings.NewReplacer("4000", "4001", "health", "money").Replace(sample))
	if got := Changed(old, next); !slices.Equal(got, []string{"server.port", "privacy.localOnly.tags"}) {
		t.Errorf("changed: %v", got)
	}
	if got := Changed(old.With(next, []string{"privacy"}), next); !slices.Equal(got, []string{"server.port"}) {
		t.Errorf("left after With: %v", got)
	}
}

func TestSetKeepsTheRest(t *testing.T) {
	home := Home(t.TempDir())
	layouts := []string{
		"", "# only a comment", "obsidian:\n", "obsidian: {}\n", "obsidian: {vault: /old} # mine\n",
		"obsidian:\n    vault: '/old' # mine\n", bom + "obsidian:\r\n  vault: /old\r\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		const rest = "\nserver:   {port: 7}  # spaced so\n"
		source := rapid.SampledFrom(layouts).Draw(t, "layout") + rest
		dir := filepath.Join(string(home), "..", "v"+rapid.StringOf(rapid.RuneFrom([]rune(`ab é日#:'"{}[]$&*,\`))).Draw(t, "name"))
		edited, err := set("config.yaml", []byte(source), "obsidian", "vault", dir)
		if err != nil {
			t.Fatal(err)
		}
		c, err := fromSource(home, edited)
		if err != nil || c.Obsidian.Vault != dir || !strings.Contains(c.Source(), rest) || strings.Count(c.Source(), "# mine") != strings.Count(source, "# mine") {
			t.Fatalf("%q became %q: %v", source, edited, err)
		}
	})
}

// The decoder knows the kinds of all keys, and the manual names each.
func TestEveryKeyIsReadableAndDocumented(t *testing.T) {
	var manual strings.Builder
	pages, _ := fs.Glob(docs.FS, "*.md")
	for _, page := range pages {
		text, _ := docs.FS.ReadFile(page)
		manual.Write(text)
	}
	var check func(key string, typ reflect.Type)
	check = func(key string, typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			check(key, typ.Elem())
		case reflect.Struct:
			for _, f := range fields(typ) {
				if !strings.Contains(manual.String(), f.name) {
					t.Errorf("no page in docs/ names %s", join(key, f.name))
				}
				check(join(key, f.name), f.typ)
			}
		case reflect.String, reflect.Bool, reflect.Int, reflect.Int64, reflect.Float32, reflect.Float64:
		default:
			t.Errorf("%s is a %s, which the decoder cannot fill", key, typ)
		}
	}
	check("", reflect.TypeFor[Config]())
}

func TestSaveLeavesAnEditThatCameBetween(t *testing.T) {
	home, notes := Home(t.TempDir()), t.TempDir()
	write := func(text string) {
		if err := os.WriteFile(home.File(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(sample)
	old, err := Load(home)
	if err != nil {
		t.Fatal(err)
	}
	filled, err := old.Fill(home, notes, "")
	if err != nil {
		t.Fatal(err)
	}
	const later = sample + "      - money\n"
	write(later)
	unedited, edited := old.Save(home), filled.Save(home)
	if now, _ := Read(home); now != later || unedited != nil || edited == nil {
		t.Errorf("%v, %v, and the file is\n%s", unedited, edited, now)
	}
}

func TestAsksOtherPrivacy(t *testing.T) {
	c := mustLoad(t, sample)
	for source, want := range map[string]bool{
		"":                                   false,
		sample + "# soon\nserver: {prot: 1}": false,
		strings.ReplaceAll(sample, "\n", "\r\n") + "[":            false,
		sample + "      - #money":                                 true,
		sample + "privcy: {localOnly: {tags: [a]}}":               true,
		sample + "localOnly:\n  folders: [Work]":                  true,
		strings.Replace(sample, "[Journal]", "[Journal, Work", 1): true,
	} {
		if c.AsksOtherPrivacy(source) != want {
			t.Errorf("%q: want %t", source, want)
		}
	}
}

func TestPrivateFoldersAsPeopleWriteThem(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	if err := os.MkdirAll(filepath.Join(user, "Notes", "Life", "Journal"), 0o700); err != nil {
		t.Fatal(err)
	}
	const start = "obsidian: {vault: ~/Notes}\nprivacy:\n  localOnly:\n    folders: "
	for written, private := range map[string]bool{
		"life/journal": true, "/Life/Journal/": true, "Life/Journal/**": true, "Life/*": true, "~/Notes/Life": true, "~/Notes": true,
		filepath.Join(user, "Notes", "Life"): true, "Journal": false, "Life, Work": false,
	} {
		c := mustLoad(t, start+written)
		if missing := c.MissingFolders(); c.Privacy.LocalOnly.Covers("Life/Journal/a.md", nil) != private || private != (missing == nil) {
			t.Errorf("%s is read as %q, with the problems %q", written, c.Privacy.LocalOnly.Folders, missing)
		}
	}
	if _, err := load(t, start+"'**/Journal'"); err == nil {
		t.Error("a pattern is accepted")
	}
	if tags := mustLoad(t, start+"Life\n    tags: health, money").Privacy.LocalOnly.Tags; !slices.Equal(tags, []string{"health", "money"}) {
		t.Errorf("the tags are %q", tags)
	}
}
