package note_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/vault/note"
)

// BenchmarkVault parses every note of the vault that SOMORA_BENCH_VAULT names.
func BenchmarkVault(b *testing.B) {
	root := os.Getenv("SOMORA_BENCH_VAULT")
	if root == "" {
		b.Skip("set SOMORA_BENCH_VAULT to a vault's folder")
	}
	var notes [][]byte
	size, vault := 0, os.DirFS(root)
	err := fs.WalkDir(vault, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".md") {
			return err
		}
		src, err := fs.ReadFile(vault, path)
		notes, size = append(notes, src), size+len(src)
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, src := range notes {
			note.Parse(src).Requests()
		}
	}
}

// BenchmarkDeep nests ever deeper, and fills the frontmatter with what is slowest.
func BenchmarkDeep(b *testing.B) {
	var stairs strings.Builder
	for depth := 0; stairs.Len() < 1<<20; depth++ {
		stairs.WriteString(strings.Repeat("  ", depth) + "- a\n")
	}
	for name, text := range map[string]string{
		"list":              stairs.String(),
		"lazy quote":        strings.Repeat("> ", 1000) + strings.Repeat("a\n", 1<<19),
		"blank after list":  strings.Repeat("- ", 1000) + "a" + strings.Repeat("\n", 1<<20),
		"brackets":          "---\na: " + strings.Repeat("[", 1<<17) + "\n---\n",
		"closed brackets":   "---\ntags: " + strings.Repeat("[", 9000) + "1" + strings.Repeat("]", 9000) + "\n---\n",
		"broken properties": "---\n" + strings.Repeat("a: [\n", 1<<18) + "---\n",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				note.Parse([]byte(text)).Requests()
			}
		})
	}
}

// BenchmarkNasty repeats one piece for a megabyte. Anything that takes more
// than linear time stands out by orders of magnitude.
func BenchmarkNasty(b *testing.B) {
	for _, piece := range []string{
		"word ", "[[", "[[a]]", "[", "]", "![", "[a](", "[a](<", `[a](b "`, "[a][", "[^", "](", "](a", "![[a", "![a](b)",
		">", "> ", ">\n", "- ", "1. ", "- a\n", "  - a\n", "*", "*a ", "a*", "_a ", "**a*", "==a ", "`", "`a``", "```\n", "``` `\n",
		"%%", "a %% ", "%%\n```\n", "<!--", "a<!--", "<a ", `<a b="`, "<a b='>", "<script>", "<a://", "<", "$", "$a ", "$$\n", "$$ a\n", "&", "&a",
		"#", "#a", "^a", "a://", "a", "|", "a|b\n-|-\n", "\\", "!", "@a b\n", "@a b >>\n", "a\n", "\n", "> [!a]\n", "> [!somora]\n",
	} {
		text := "@a x\n" + strings.Repeat(piece, 1<<20/len(piece)) + " ]] >"
		name := strings.NewReplacer("/", "÷", "\n", "¶").Replace(piece)
		b.Run("Parse/"+name, func(b *testing.B) {
			for b.Loop() {
				note.Parse([]byte(text)).Requests()
			}
		})
		b.Run("Inert/"+name, func(b *testing.B) {
			for b.Loop() {
				note.Inert(text)
			}
		})
	}
}
