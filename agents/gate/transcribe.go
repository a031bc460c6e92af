package gate

import (
	"context"
	"fmt"

	"github.com/somora/somora/agents/engine"
)

// audioBytesPerToken suits compressed speech. It prices a call whose server
// reports no tokens.
const audioBytesPerToken = 1000

// Transcribe turns an audio file into text with the model that ref names as an
// alias or provider/model. The model need not be listed, so ref must come from
// config.yaml. Of call, the Model and Fallback are not used; of name, only the
// extension is sent.
func (g *Gate) Transcribe(ctx context.Context, call Call, ref, name string, audio []byte) (text string, err error) {
	s := g.setup.Load()
	var ok bool
	if call.Model, ok = s.unlisted(ref); !ok {
		if call.Model, err = s.Resolve(ref); err != nil {
			return "", err
		}
	}
	transcriber, ok := s.engines[call.Model.Provider].(engine.Transcriber)
	if !ok {
		return "", fmt.Errorf("provider %q cannot transcribe; name a model of an %s one", call.Model.Provider, OpenAICompatible)
	}
	call.Purpose = "transcribe"
	in := 1 + len(audio)/audioBytesPerToken
	tab, err := g.open(ctx, s, call, in)
	if err != nil {
		return "", err
	}
	text, usage, err := transcriber.Transcribe(ctx, call.Model.ID, name, audio)
	_, err = tab.close(usage, engine.Usage{In: in, Out: engine.Tokens(text)}, err)
	return text, err
}
