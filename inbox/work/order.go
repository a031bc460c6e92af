package work

import (
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
)

// An Order is what an asker says of a job. All of it is recorded, so a field
// added here reaches the turn, also after a restart.
type Order struct {
	// ID is made if it is empty. An asker that derives it from its cause can
	// submit again after a crash: an id that is on record queues nothing.
	ID      string `json:"id"`
	Agent   string `json:"agent"`   // as the team spells it
	Session string `json:"session"` // as the asker spelled it
	Text    string `json:"text"`
	Origin  string `json:"origin"`
	// Parent is the job that asked for this one. Root, which is filled in, is
	// the job at the top of that tree, and empty for that job itself.
	Parent string `json:"parent,omitempty"`
	Root   string `json:"root,omitempty"`
	// Brief is set if an agent's turn has made the job.
	Brief *Brief `json:"brief,omitempty"`
	// MaxSteps replaces the config's budget for the job and all that it hands over.
	MaxSteps int `json:"maxSteps,omitempty"`
	// Whole says that the asker takes one answer, and sees no later turn.
	Whole bool `json:"whole,omitempty"`

	Path      string `json:"path,omitempty"`      // the note or drop
	Attached  string `json:"attached,omitempty"`  // its text: context, not the user's words
	Untrusted bool   `json:"untrusted,omitempty"` // it holds clipped, dropped or fetched text; children inherit this
	// Private says that Text or Frame comes from a turn that held private text.
	Private bool `json:"private,omitempty"`

	Attachments []Attachment `json:"attachments,omitempty"`
	// Pieces are the files of a drop, which is read when its turn begins.
	Pieces []extract.Piece `json:"-"`
	// Sources are further notes that Text or Attached is taken from. The turn is
	// private or untrusted if one of them is.
	Sources []string `json:"sources,omitempty"`
	// Frame is shown to the model beside the message, but is not stored as it.
	Frame string `json:"frame,omitempty"`

	// Provider, Model and MaxRounds override the agent's own for this turn.
	Provider  string `json:"provider,omitempty"`
	Model     string `json:"model,omitempty"`
	MaxRounds int    `json:"maxRounds,omitempty"`

	// UserWords says that the user wrote Text, so that it can approve things.
	UserWords bool `json:"userWords,omitempty"`
	// Attended says that someone can answer a prompt. It does not outlast a
	// restart or a hold.
	Attended bool `json:"-"`
	// Background work is that which nobody waits for. It runs after other
	// work, and within a part of the spend cap. Children inherit this.
	Background bool `json:"background,omitempty"`

	// Run groups everything that the job writes, for history and undo. It is
	// made if it is empty.
	Run vault.Run `json:"run"`
}

// An Attachment is a file that goes with a message.
type Attachment struct {
	Name string `json:"name"`
	MIME string `json:"mime,omitempty"`
	// Path is absolute. The asker keeps the file there until the job has ended.
	Path string `json:"path"`
}

// OriginRoutine is the Origin of the jobs that routines submit.
const OriginRoutine = "routine"
