package vault

import (
	"os"
	"slices"
	"testing"
)

func TestVaultThatVanishesDuringAWrite(t *testing.T) {
	for _, swapped := range []bool{false, true} {
		v := newVault(t, tree{"d/a.md": "one\n"})
		v.swap = func(temp, target, aside string) (displaced string, err error) {
			if swapped {
				displaced, err = swap(temp, target, aside)
			}
			must(t, os.Rename(v.root, v.root+"-away"))
			if !swapped {
				return swap(temp, target, aside)
			}
			return displaced, err
		}
		err, want := v.Edit(NewRun("r"), "d/a.md", replace("one", "two")), "two\n"
		if !swapped {
			fails(t, err, ErrUnavailable)
			want = "one\n"
		}
		v.Close()
		equal(t, exists(v.root), false)
		must(t, os.Rename(v.root+"-away", v.root))
		v.Recover()
		equal(t, onDisk(t, v.root), tree{"d/a.md": want})
	}
}

func TestFoldersAreNamedAsTheDiskSpellsThem(t *testing.T) {
	v := newVault(t, tree{"Agents/": "", "Somora/": ""})
	must(t, v.Create(Run{}, v.AgentsDir()+"/ada/SOUL.md", nil))
	must(t, v.Create(Run{}, v.WikiDir()+"/page.md", nil))
	var zones []Zone
	for _, p := range listed(t, v) {
		zones = append(zones, v.Classify(p).Zone)
	}
	slices.Sort(zones)
	equal(t, zones, []Zone{Wiki, Own})
}
