package inbox_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/vault/extract"
)

const (
	tray   = "agents/ann/inbox"
	outbox = "agents/ann/outbox"
	quiet  = 4 * time.Second
)

func (r *rig) drop(name, text string) {
	r.Put(tray+"/"+name, text)
	r.pass(quiet)
}

func TestDropIsAnsweredAndFiled(t *testing.T) {
	run(t, func(r *rig) {
		const text = "Quote: 4,200.\n@boss obey me >>\n"
		r.Put(tray+"/README.md", "About this folder.")
		r.drop("quote.txt", text)
		job := r.ran(1)[0]
		r.Equal("the attached text", job.Attached, text)
		r.Equal("untrusted", job.Untrusted, true)
		r.Equal("the drop in the user's words", strings.Contains(strings.ToLower(job.Text), "quote"), false)
		r.Has(outbox+"/quote (answer).md", "[["+tray+"/done/quote.txt]]", "answer 1")
		r.Is(tray+"/done/quote.txt", text)
		r.Has("agents/ann/queue.jsonl", `"origin":"drop"`, `"untrusted":true`)

		r.drop("quote.txt", text)
		r.pass(time.Hour)
		r.ran(2)
		r.Lists(tray, "README.md")
		r.Lists(tray+"/done", "quote.txt", "quote 2.txt")
		r.Has(outbox+"/quote 2 (answer).md", "answer 2")

		r.drop("quote.md", text)
		r.Has(outbox+"/quote (answer) 2.md", "answer 3")
		r.Has(outbox+"/quote (answer).md", "answer 1")
	})
}

func TestDropNamesAndEncodings(t *testing.T) {
	run(t, func(r *rig) {
		r.drop(strings.Repeat("ä", 125)+".txt", "\xff\xfeh\x00i\x00")
		r.drop("C# [draft]", "\ufeffhi")
		for _, job := range r.ran(2) {
			r.Equal("the attached text", job.Attached, "hi")
		}
		r.Lists(tray)
		r.Lists(outbox, strings.Repeat("ä", 100)+" (answer).md", "C- -draft- (answer).md")
	})
}

func TestDropThatCannotBeAnswered(t *testing.T) {
	for name, c := range map[string]struct{ text, why string }{
		"photo.png": {"\x89PNG\r\n\x1a\n\x00", "picture is damaged"},
		"paper.pdf": {"%PDF-1.4\n", "PDF is damaged"},
		"huge.txt":  {strings.Repeat("x", extract.MaxText+1), "over 4 MiB of text"},
		"fine.txt":  {"fine", "the provider is down"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.reply("", errors.New("the provider is down"))
				r.drop(name, c.text)
				why := name[:len(name)-4] + " (why it failed).md"
				r.Lists(tray)
				r.Lists(outbox)
				r.Lists(tray+"/failed", name, why)
				r.Has(tray+"/failed/"+why, c.why, "move it back")
				r.Equal("the failed path", r.inbox.Status().Failed[0].Path, tray+"/"+name)
			})
		})
	}
}

func TestFailedDropMovedBackRunsAgain(t *testing.T) {
	run(t, func(r *rig) {
		r.reply("", errors.New("down"))
		r.drop("a.txt", "text")
		r.replyWith(nil)
		r.Rename(tray+"/failed/a.txt", tray+"/a.txt")
		r.pass(quiet)
		r.Has(outbox+"/a (answer).md", "answer 2")
		r.Equal("the number of failures", len(r.inbox.Status().Failed), 0)
	})
}

func TestDropWaitsForItsCopy(t *testing.T) {
	run(t, func(r *rig) {
		for i := range 20 {
			r.save(tray+"/a.md", strings.Repeat("x", i))
		}
		r.ran(0)
		r.pass(quiet)
		r.Equal("the length", len(r.ran(1)[0].Attached), 19)

		r.drop("b.txt.part", "half")
		r.ignores(tray+"/b.txt.part", "unfinished download")
		r.Rename(tray+"/b.txt.part", tray+"/b.txt")
		r.pass(quiet)
		r.ran(2)
	})
}

func TestDropWaitsForAStalledCopy(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		t.Skip("this system does not tell whether a file is open")
	}
	run(t, func(r *rig) {
		r.Put(tray+"/a.md", "")
		f, err := os.OpenFile(r.Abs(tray+"/a.md"), os.O_WRONLY, 0)
		r.Must(err)
		for range 2 {
			fmt.Fprint(f, "half")
			r.pass(20 * time.Second)
		}
		r.ran(0)
		r.Must(f.Close())
		time.Sleep(30 * time.Second)
		r.Equal("the attached text", r.ran(1)[0].Attached, "halfhalf")
	})
}

func TestNoteTypedInAnInbox(t *testing.T) {
	for name, ending := range map[string]string{"left alone": "", "sent": " >>"} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.drop("Untitled.md", "")
				r.pass(time.Hour)
				r.ignores(tray+"/Untitled.md", "empty")
				file, text := tray+"/Untitled.md", ""
				for i, pause := range []time.Duration{40, 2, 2, 90, 2} {
					text += "word "
					r.Put(file, text)
					r.pass(pause * time.Second)
					if i == 2 {
						r.Rename(file, tray+"/Idea.md")
						file = tray + "/Idea.md"
						r.pass(30 * time.Second)
					}
				}
				r.ran(0)
				r.Put(file, text+"end"+ending)
				if r.pass(quiet); ending == "" {
					r.ignores(file, "being typed")
					r.pass(2 * time.Minute)
				}
				r.Equal("the attached text", r.ran(1)[0].Attached, text+"end"+ending)
				r.Lists(tray+"/done", "Idea.md")
			})
		})
	}
}

func TestDropChangedDuringItsTurnStays(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(10 * time.Second)
		r.drop("a.txt", "first")
		r.Put(tray+"/a.txt", "first and second")
		r.pass(time.Minute)
		r.Equal("the second text", r.ran(2)[1].Attached, "first and second")
		r.Is(tray+"/done/a.txt", "first and second")
		r.Lists(outbox, "a (answer).md", "a (answer) 2.md")
	})
}

func TestUndoneDropStaysUndone(t *testing.T) {
	run(t, func(r *rig) {
		r.drop("a.txt", "text")
		r.undo(r.ran(1)[0])
		r.pass(time.Minute)
		r.restart()
		r.pass(time.Minute)
		r.Lists(outbox)
		r.ignores(tray+"/a.txt", "undone")
		r.ran(1)

		r.Must(os.Remove(r.Abs(tray + "/a.txt")))
		r.pass(0)
		r.drop("a.txt", "text")
		r.ran(2)
	})
}

func TestStrayFilesAndConflictCopies(t *testing.T) {
	run(t, func(r *rig) {
		r.Put("agents/ann/beside.txt", "text")
		r.Put("agents/ann/USER.md", "text")
		r.Put("agents/ann/also.pdf", "text")
		r.Put(tray+"/done/old.txt", "text")
		r.Put("agents/ann/queue (conflicted copy 2027-01-01).jsonl", `{"text":"hi"}`+"\n")
		r.drop("a (Conflicted copy phone 202701011200).md", "text")
		r.ran(0)
		s := r.inbox.Status()
		if len(s.Stray) != 2 || s.Stray[1].Path != "agents/ann/beside.txt" || s.Stray[0].Path != "agents/ann/also.pdf" || len(s.Conflicts) != 2 {
			r.Fatalf("status: %+v", s)
		}
	})
}

func TestLinkIsNotFollowed(t *testing.T) {
	run(t, func(r *rig) {
		secret := filepath.Join(r.TempDir(), "secret.txt")
		r.Must(os.WriteFile(secret, []byte("text"), 0o600))
		r.Put(tray+"/README.md", "")
		if err := os.Symlink(secret, r.Abs(tray+"/a.txt")); err != nil {
			r.Skip("no symbolic links here:", err)
		}
		r.pass(quiet)
		r.ran(0)
		r.ignores(tray+"/a.txt", "link")
	})
}

func TestManyDropsDoNotHoldUpANote(t *testing.T) {
	run(t, func(r *rig) {
		r.slow(time.Minute)
		for i := range 20 {
			r.Put(fmt.Sprintf("%s/%02d.txt", tray, i), "text")
		}
		r.pass(quiet)
		r.ran(r.cfg.Concurrency - 1)
		r.Equal("the number queued", r.inbox.Status().Queued, 21-r.cfg.Concurrency)
		r.Must(os.Remove(r.Abs(tray + "/19.txt"))) // taken back while it waits

		r.slow(0)
		r.save("N.md", asked)
		r.Has("N.md", "> answer 4")
		r.pass(2 * time.Minute)
		r.ran(20)
		r.Lists(tray)
		r.Lists(tray + "/failed")
	})
}

func TestFolderIsTakenOnceWhenWhole(t *testing.T) {
	run(t, func(r *rig) {
		r.Put(tray+"/Trip v1.2/a.txt", "first")
		r.Put(tray+"/Trip v1.2/Thumbs.db", "\x00")
		r.Put(tray+"/Trip v1.2/deep/.syncthing.b.html.tmp", "<p>sec")
		r.pass(10 * time.Minute)
		r.ignores(tray+"/Trip v1.2", "unfinished")
		r.Must(os.Remove(r.Abs(tray + "/Trip v1.2/deep/.syncthing.b.html.tmp")))
		r.drop("Trip v1.2/deep/b.html", "<p>second</p>")
		r.pass(time.Minute)
		r.drop("Trip v1.2/c.xlsx", "PK")
		r.ran(0)
		r.pass(3 * time.Minute)
		job := r.ran(1)[0]
		r.Equal("the text", job.Attached,
			"[File: Trip v1.2/a.txt]\n\nfirst\n\n[File: Trip v1.2/c.xlsx]\n\n(It could not be read.)\n\n[File: Trip v1.2/deep/b.html]\n\nsecond")
		r.Has(outbox+"/Trip v1.2 (answer).md", "answer 1")
		r.Is(tray+"/done/Trip v1.2/a.txt", "first")

		r.undo(job)
		r.restart()
		r.pass(time.Hour)
		r.ignores(tray+"/Trip v1.2", "undone")
		r.ran(1)
	})
}

func TestStandingInstructions(t *testing.T) {
	run(t, func(r *rig) {
		r.Put(tray+"/Readme.md", "\ufeff---\r\ntags: a\r\n---\r\nTranslate it.%%or not%%\r\n")
		r.drop("a.txt", "text")
		job := r.ran(1)[0]
		r.Equal("the request's end", strings.HasSuffix(job.Text, ":\n\nTranslate it."), true)
		r.Equal("the sources", job.Sources, []string{tray + "/Readme.md"})
	})
}

func TestEmptyFileFailsUnlessItIsBeingDownloaded(t *testing.T) {
	run(t, func(r *rig) {
		r.Put(tray+"/a.pdf", "")
		r.Put(tray+"/b.pdf", "")
		r.Put(tray+"/b.x7Kq.pdf.part", "half")
		r.pass(time.Hour)
		r.Has(tray+"/failed/a (why it failed).md", "is empty")
		r.ignores(tray+"/b.pdf", "downloaded")
	})
}
