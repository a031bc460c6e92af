package browser

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
)

func picture(s *site) []byte {
	var data bytes.Buffer
	s.Must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 48, 32))))
	return data.Bytes()
}

// The turn can begin before the reply to the send is there.
func testSentIsNoDraft(t *testing.T, s *site) {
	s.replies(enginetest.Reply{Text: "Got it."})
	p := s.open(t, "chat?agent=keeper")
	eval[bool](p, `{
		const real = fetch;
		window.fetch = (address, options) => real(address, options).then(reply => address.endsWith("chat/send") ? new Promise(() => {}) : reply);
		true }`)
	p.say("Only once")
	p.see(".said", "Got it.")
	p.reload()
	if draft := eval[string](p, `document.querySelector("#message").value`); draft != "" {
		t.Errorf("%q was sent, and is offered again", draft)
	}
}

// A message looks the same as it happens and as it was recorded.
func testHeardLive(t *testing.T, s *site) {
	s.script(callOnce("ask the keeper", "agent_ask", map[string]any{"agent": "keeper", "session": "main", "message": "Is it warm?", "wait": true}))
	p := s.open(t, "chat?agent=keeper")
	p.gone("#loading")
	eval[bool](p, fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([Uint8Array.from(atob(%q), c => c.charCodeAt(0))], "meter.png"));
		document.querySelector("#message").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true})) }`, base64.StdEncoding.EncodeToString(picture(s))))
	p.see("#attached button", "meter.png")
	p.say("Read the meter")
	p.await(`document.querySelector(".asked img")?.naturalWidth === 48`)
	s.Run("run", "ask the keeper")
	p.see(".asked.other .label", "From coordinator")
	p.look("chat-heard")
}
