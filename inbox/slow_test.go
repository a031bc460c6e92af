package inbox_test

import (
	"os"
	"strings"
	"testing"
	"time"
)

// slowly starts a turn of 20 seconds in N.md, and waits for its callout.
func slowly(r *rig) {
	r.slow(20 * time.Second)
	r.save("N.md", asked)
	r.Is("N.md", asked)
	r.pass(time.Second)
	r.Has("N.md", "@ann when?\n> [!somora] ann\n> Working on it…")
}

func TestTypingAllThroughASlowTurn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.Equal("the running note", r.inbox.Status().Running[0].Path, "N.md")
		waiting := r.Read("N.md")
		r.save("N.md", "stale\n\n"+asked)
		r.Is("N.md", "stale\n\n"+waiting)
		r.pass(time.Minute)
		r.Is("N.md", "stale\n\n"+answered)
		r.save("N.md", waiting+"\nmore")
		r.Is("N.md", answered+"\nmore")
		r.ran(1)
	})
}

func TestRequestEditedDuringItsTurn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.edit("N.md", "when?", "when exactly?")
		r.pass(time.Minute)
		r.Is("N.md", strings.Replace(answered, "when?", "when exactly?", 1))
		r.ran(1)
	})
}

func TestRequestEditedAndSentDuringItsTurn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.edit("N.md", "when?", "why? >>")
		r.ran(1) // one session, one turn at a time
		r.pass(time.Minute)
		r.Is("N.md", "@ann why?\n> [!somora] ann\n> answer 2\n")
		r.Lists("agents/ann/outbox") // the first was stopped
	})
}

func TestTextTypedIntoTheWorkingCalloutSurvives(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.save("N.md", r.Read("N.md")+"> my thought\n")
		r.pass(time.Minute)
		r.Has("N.md", answered, "> my thought\n")
		r.Lacks("N.md", "Working")
		r.Lacks("N.md", "Stop")
	})
}

func TestRequestDeletedDuringItsTurn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.edit("N.md", "@ann when?\n", "")
		r.pass(6 * time.Second)
		r.Equal("the running turns", len(r.inbox.Status().Running), 0)
		r.Lists("agents/ann/outbox")
		r.Is("N.md", "> [!somora] ann\n> Stopped.\n")
	})
}

func TestRequestThatIsOnlyHiddenOrBrieflyCutGoesOn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		waiting := r.Read("N.md")
		r.save("N.md", "")
		r.pass(3 * time.Second)
		r.save("N.md", "```\n"+waiting)
		r.pass(10 * time.Second)
		r.save("N.md", waiting)
		r.pass(time.Minute)
		r.Is("N.md", answered)
	})
}

func TestStopBox(t *testing.T) {
	for _, ticked := range []string{"- [x] Stop", "- [X] Stop ✅ 2026-09-12", "* [-] Stop"} {
		t.Run(ticked, func(t *testing.T) {
			run(t, func(r *rig) {
				slowly(r)
				stopping := strings.Replace(r.Read("N.md"), "- [ ] Stop", ticked, 1)
				for range 2 { // the second time from a stale buffer
					r.save("N.md", stopping)
					r.Has("N.md", "@ann when?\n> [!somora] ann\n> Stopped. To send")
					r.Lacks("N.md", "] Stop")
				}
				r.edit("N.md", "when?", "when? >>")
				r.pass(time.Minute)
				r.Is("N.md", "@ann when?\n> [!somora] ann\n> answer 2\n")
			})
		})
	}
}

func TestStopThatArrivesAfterTheAnswer(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		stopping := strings.Replace(r.Read("N.md"), "[ ]", "[x]", 1)
		r.pass(time.Minute)
		r.save("N.md", stopping)
		r.Is("N.md", answered)
	})
}

func TestStopTickedWhileSomoraIsOff(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.save("N.md", r.Read("N.md")+"\n@ann why? >>\n")
		r.pass(time.Second)
		r.Stop()
		text := r.Read("N.md")
		at := strings.LastIndex(text, "[ ]")
		r.Put("N.md", text[:at]+"[x]"+text[at+3:])
		r.start()
		r.pass(time.Minute)
		r.Has("N.md", "@ann why?\n> [!somora] ann\n> Stopped.")
		r.ran(1)
	})
}

func TestNoteDeletedDuringItsTurn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.Must(os.Remove(r.Abs("N.md")))
		r.pass(10 * time.Second)
		r.save("N.md", "another note\n")
		r.pass(time.Minute)
		r.Has("agents/ann/outbox/N (answer).md", "answer 1")
		r.Is("N.md", "another note\n")
	})
}

func TestNoteCopiedDuringItsTurn(t *testing.T) {
	run(t, func(r *rig) {
		slowly(r)
		r.save("Copy.md", r.Read("N.md"))
		r.pass(time.Minute)
		r.Is("N.md", answered)
		r.Has("Copy.md", "is in [[N]].")
		r.ran(1)
	})
}

func TestSessionFollowsARename(t *testing.T) {
	for name, rename := range map[string]func(*rig){
		"afterwards": func(r *rig) {
			r.save("N.md", asked)
			r.Rename("N.md", "Dir/M.md")
		},
		"with a stale buffer": func(r *rig) {
			r.save("N.md", asked)
			r.Rename("N.md", "Dir/M.md")
			r.Put("Dir/M.md", asked)
		},
		"while stopped": func(r *rig) {
			r.save("N.md", asked)
			r.Stop()
			r.Rename("N.md", "Dir/M.md")
			r.start()
		},
		"with its folder, while stopped": func(r *rig) {
			r.save("Old/M.md", asked)
			r.Must(os.Chtimes(r.Abs("Old/M.md"), time.Now(), time.Now().Add(-time.Hour)))
			r.restart()
			r.Stop()
			r.Rename("Old", "Dir")
			r.start()
		},
		"before the working callout": func(r *rig) {
			r.slow(900 * time.Millisecond)
			r.save("N.md", asked)
			r.Rename("N.md", "Dir/M.md")
			r.Put("Dir/M.md", asked)
		},
		"during the turn": func(r *rig) {
			slowly(r)
			r.Rename("N.md", "Dir/M.md")
		},
		"seen only after the turn": func(r *rig) {
			slowly(r)
			r.Rename("N.md", "Dir/M.md")
			time.Sleep(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				rename(r)
				r.pass(time.Minute)
				r.Is("Dir/M.md", answered)
				r.Lists(".")
				r.save("Dir/M.md", answered+"\n@ann why? >>\n")
				jobs := r.ran(2)
				r.Equal("the session", jobs[1].Session, jobs[0].Session)
				r.Equal("the path", jobs[1].Path, "Dir/M.md")
			})
		})
	}
}

func TestSessionFollowsARenameWithNoAnswerLeft(t *testing.T) {
	run(t, func(r *rig) {
		r.save("N.md", asked)
		r.save("N.md", "cleared\n")
		r.Rename("N.md", "M.md")
		r.pass(0)
		r.save("M.md", "@ann why? >>\n")
		jobs := r.ran(2)
		r.Equal("the session", jobs[1].Session, jobs[0].Session)
	})
}

func TestEachNoteFromATemplateAsksOnce(t *testing.T) {
	run(t, func(r *rig) {
		r.reply("the same answer", nil)
		r.save("Monday.md", asked)
		r.save("Untitled.md", asked)

		// The name is used again: at once, while stopped, and after a deletion.
		r.Rename("Untitled.md", "Tuesday.md")
		r.save("Untitled.md", asked)
		r.Stop()
		r.Rename("Untitled.md", "Wednesday.md")
		r.Put("Untitled.md", asked)
		r.start()
		r.pass(time.Minute)
		r.Must(os.Remove(r.Abs("Untitled.md")))
		r.pass(10 * time.Second)
		r.save("Untitled.md", asked)

		sessions := map[string]bool{}
		for _, job := range r.ran(5) {
			sessions[job.Session] = true
		}
		r.Equal("the number of sessions", len(sessions), 5)
		r.Has("Untitled.md", "the same answer")
	})
}
