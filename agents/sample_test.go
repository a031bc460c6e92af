package agents

import (
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
)

// sample is the sample vault and the starter team, with a real keyword index.
type sample struct {
	*fixture
	index *recall.Index
}

func newSample(t *testing.T) sample {
	root := t.TempDir()
	f := &fixture{T: t, vault: openVault(t, root)}
	f.must(os.CopyFS(root, os.DirFS("../templates/sample")))
	_, err := Init(f.vault, "en")
	f.must(err)
	config := recall.DefaultConfig()
	config.Embedding.Model = "none"
	index, err := recall.Open(recall.Options{Dir: t.TempDir(), Vault: f.vault, Config: config, Language: "en"})
	f.must(err)
	t.Cleanup(func() { f.must(index.Close()) })
	f.configure(Config{})
	return sample{f, index}
}

func (s sample) ask(session, text string) string {
	s.Helper()
	listing, err := s.vault.Scan()
	s.must(err)
	s.must(s.index.Sync(s.Context(), listing))
	s.team.recall = s.index
	return s.answer(inbox.Job{Agent: Somora, Session: session, Text: text, Origin: inbox.OriginCLI})
}

const boilerQuestion = "what did we decide about the boiler?"

func TestSampleVaultWithNoModel(t *testing.T) {
	s := newSample(t)
	first := s.ask("one", boilerQuestion)
	if !strings.HasPrefix(first, "[[House/Boiler#Decision]]\n> We decided to replace the boiler before winter") {
		t.Fatalf("got:\n%s", first)
	}
	for _, session := range []string{"one", "two"} {
		if again := s.ask(session, boilerQuestion); again != first {
			t.Errorf("asked again in %s:\n%s", session, again)
		}
	}
	if got := s.ask("one", "how do zebras sleep?"); got != nothingFound {
		t.Errorf("got:\n%s", got)
	}
}

func TestSampleVaultWithARemoteModel(t *testing.T) {
	s := newSample(t)
	s.write("Worries.md", "---\nsomora: local\n---\nWe decided to pay for the boiler with SECRET money.")
	s.model(false, enginetest.Reply{Text: "We decided that the boiler goes."})
	s.ask("one", boilerQuestion)
	first := s.lastRequest()[1].Content
	s.has(first, "[[House/Boiler#Decision]]", "4,200 €")
	s.lacks(s.sent(), "SECRET")
	s.ask("two", boilerQuestion)
	_, sources, _ := strings.Cut(first, "\n") // without the date
	s.has(s.lastRequest()[1].Content, sources)
}
