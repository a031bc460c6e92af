package agents

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/persona"
)

// Config holds the top-level keys of config.yaml that choose models. Its zero
// value is the default: no model.
type Config = gate.Config

// TurnConfig holds the top-level keys of config.yaml that shape a turn. Zero
// stands for each default.
type TurnConfig struct {
	Loop       LoopConfig       `yaml:"agentLoop"`
	Compaction CompactionConfig `yaml:"compaction"`
	Vision     VisionConfig     `yaml:"vision"`
	Budgets    Budgets          `yaml:"promptBudgets"`

	Transcription TranscriptionConfig `yaml:"transcription"`
}

// LoopConfig caps the turns of agents that set no caps of their own.
type LoopConfig struct {
	persona.Loop `yaml:",inline"`
	// QuestionMs is how long a risky call waits for the user.
	QuestionMs int `yaml:"permissionTimeoutMs"`
	// A turn waits WaitMs for work that it has handed over, or up to MaxWaitMs if
	// it asks to, and is woken WakeGraceMs after work that it did not wait for.
	WaitMs      int  `yaml:"longTaskDefaultTimeoutMs"`
	MaxWaitMs   int  `yaml:"longTaskMaxTimeoutMs"`
	WakeGraceMs *int `yaml:"wakeGraceMs"`
}

// CompactionConfig says when old turns are summarised, and by whom.
type CompactionConfig struct {
	TriggerRatio float64 `yaml:"triggerRatio"`
	Cushion      int     `yaml:"safetyCushionPairs"` // the turns that stay whole
	// The summariser is the first that works of Model, the session's own model
	// (unless PreferSessionModel is false) and Workers.
	Model              string   `yaml:"modelOverride"`
	PreferSessionModel *bool    `yaml:"preferSessionModel"`
	Workers            []string `yaml:"workers"`
}

// VisionConfig names the model that describes images for those without vision.
type VisionConfig struct {
	Model string `yaml:"model"`
}

// Budgets are sizes, in characters, past which a prompt draws a warning.
type Budgets struct {
	TeamBlock    int `yaml:"teamBlockChars" json:"teamBlockChars"`
	PersonaFile  int `yaml:"personaFileChars" json:"personaFileChars"`
	PersonaTotal int `yaml:"personaTotalChars" json:"personaTotalChars"`
}

// Validate returns the first mistake, given the models that are configured.
func (c TurnConfig) Validate(models Config) error {
	if l := c.Loop; min(l.MaxRounds, l.MaxToolCalls, l.MaxTurnMs, l.ToolCallMs, l.QuestionMs) < 0 {
		return errors.New("agentLoop: a cap is negative; write a positive number, or leave the key out")
	}
	if r := c.Compaction.TriggerRatio; r < 0 || r > 1 {
		return errors.New("compaction.triggerRatio: write a number between 0 and 1")
	}
	if c.Compaction.Cushion < 0 || c.Compaction.Cushion > maxTurns/2 {
		return fmt.Errorf("compaction.safetyCushionPairs: write a number from 1 to %d", maxTurns/2)
	}
	for _, ref := range append([]string{c.Compaction.Model}, c.Compaction.Workers...) {
		if _, err := models.Resolve(ref); ref != "" && err != nil {
			return fmt.Errorf("compaction: %w", err)
		}
	}
	if c.Vision.Model == "" {
		return nil
	}
	model, err := models.Resolve(c.Vision.Model)
	if err != nil {
		return fmt.Errorf("vision.model: %w", err)
	}
	if !model.Vision() {
		return fmt.Errorf("vision.model: %s takes no images; add image to its capabilities, or name another", model)
	}
	return nil
}

func (c TurnConfig) withDefaults() TurnConfig {
	c.Loop.Loop = over(c.Loop.Loop, persona.Loop{MaxRounds: 8, MaxToolCalls: 30, MaxTurnMs: 3_600_000, ToolCallMs: 30_000})
	c.Loop.QuestionMs = cmp.Or(c.Loop.QuestionMs, 600_000)
	c.Compaction.TriggerRatio, c.Compaction.Cushion = cmp.Or(c.Compaction.TriggerRatio, 0.8), cmp.Or(c.Compaction.Cushion, 4)
	c.Budgets = Budgets{cmp.Or(c.Budgets.TeamBlock, 3000), cmp.Or(c.Budgets.PersonaFile, 8000), cmp.Or(c.Budgets.PersonaTotal, 14000)}
	return c
}

// Waits returns the usual and the longest wait for work that was handed over,
// and the grace before a wake.
func (t *Team) Waits() (usual, longest, grace time.Duration) {
	l := t.turns.Load().Loop
	longest = millis(cmp.Or(l.MaxWaitMs, 1_800_000))
	return min(millis(cmp.Or(l.WaitMs, 300_000)), longest), longest, millis(*cmp.Or(l.WakeGraceMs, new(3000)))
}

func over(own, base persona.Loop) persona.Loop {
	return persona.Loop{
		MaxRounds: cmp.Or(own.MaxRounds, base.MaxRounds), MaxToolCalls: cmp.Or(own.MaxToolCalls, base.MaxToolCalls),
		MaxTurnMs: cmp.Or(own.MaxTurnMs, base.MaxTurnMs), ToolCallMs: cmp.Or(own.ToolCallMs, base.ToolCallMs),
	}
}

// millis is a duration of at most a year, so that no setting overflows.
func millis(ms int) time.Duration {
	return time.Duration(min(int64(ms), (365*24*time.Hour).Milliseconds())) * time.Millisecond
}
