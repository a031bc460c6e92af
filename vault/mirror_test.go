package vault_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault"
)

func TestMirrorAgreesWithAskingOfEachFile(t *testing.T) {
	path := func(least int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), least, 3), func(parts []string) string { return strings.Join(parts, "/") })
	}
	rapid.Check(t, func(t *rapid.T) {
		var mirror vault.Mirror
		stamps := map[string]uint64{}
		for range 8 {
			l := &vault.Listing{Scopes: rapid.SliceOfN(path(0), 1, 2).Draw(t, "scopes"), Unsure: rapid.SliceOfN(path(1), 0, 1).Draw(t, "unsure")}
			var want []string
			for _, p := range rapid.SliceOfNDistinct(path(1), 0, 5, strings.Clone).Draw(t, "files") {
				file := vault.File{Path: p, Stamp: rapid.Uint64Range(1, 2).Draw(t, "stamp")}
				if l.Files = append(l.Files, file); stamps[p] != file.Stamp {
					stamps[p], want = file.Stamp, append(want, p)
				}
			}
			for p := range stamps {
				if l.Gone(p) {
					delete(stamps, p)
					want = append(want, p)
				}
			}
			changed, held := mirror.Sync(l, nil), map[string]uint64{}
			for file := range mirror.All() {
				held[file.Path] = file.Stamp
			}
			slices.Sort(want)
			if slices.Sort(changed); !slices.Equal(changed, want) || !maps.Equal(held, stamps) {
				t.Fatalf("changed %q, want %q; holds %v, want %v", changed, want, held, stamps)
			}
		}
	})
}
