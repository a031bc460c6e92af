package enginetest

import (
	"fmt"
	"net/http"
	"slices"
)

// streamMessage answers as Anthropic's Messages API does.
func streamMessage(w http.ResponseWriter, r *http.Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event))
		_ = http.NewResponseController(w).Flush() // fails only if the client left
	}
	index := 0
	block := func(start object, kind, field, text string) {
		send("content_block_start", object{"index": index, "content_block": start})
		for piece := range slices.Chunk([]rune(text), 5) {
			send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: string(piece)}})
		}
		if field == "thinking" {
			send("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": "signed:" + text}})
		}
		if !reply.Break {
			send("content_block_stop", object{"index": index})
		}
		index++
	}

	u := reply.Usage
	send("message_start", object{"message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "content": []object{},
		"usage": object{"input_tokens": u.In - u.Cached, "cache_read_input_tokens": u.Cached, "output_tokens": 0},
	}})
	send("ping", object{})
	if reply.Reasoning != "" {
		block(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", reply.Reasoning)
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	stop := "end_turn"
	for _, call := range reply.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
		stop = "tool_use"
	}
	if reply.Stall {
		<-r.Context().Done()
	}
	if reply.Stall || reply.Break {
		return
	}
	if reply.Finish == "length" {
		stop = "max_tokens"
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": u.Out}})
	send("message_stop", object{})
}
