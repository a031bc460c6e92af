package engine

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"
)

// A Listing is what a server tells of one of its chat models.
type Listing struct {
	ID     string
	Window int // 0 if it does not say
	Vision bool
	Thinks bool
	Remote bool // a local server passes requests for it on
}

// A Lister is an engine that can ask its server for models. That sends the key,
// and no text.
type Lister interface {
	List(ctx context.Context) ([]Listing, error)
}

// ollamaWindow bounds what is asked of Ollama unless the user says more: it
// sets memory aside for the whole window.
const ollamaWindow = 32768

// List implements [Lister].
func (o *OpenAI) List(ctx context.Context) (models []Listing, err error) {
	ollama, err := o.ollamaVersion(ctx)
	if err != nil {
		return nil, err
	}
	list, err := o.at.fetch(ctx, strings.TrimRight(o.at.BaseURL, "/")+"/models", nil)
	if err != nil {
		return nil, o.at.failure(context.WithoutCancel(ctx), ctx, err)
	}
	extra := func(path string, body any) gjson.Result {
		if o.vendor {
			return gjson.Result{}
		}
		answer, _ := o.at.fetch(ctx, o.at.root()+path, body) // other servers lack the route
		return answer
	}
	var props, studio, tags gjson.Result
	if ollama == "" {
		props, studio = extra("/props", nil), extra("/api/v0/models", nil)
	} else {
		tags = extra("/api/tags", nil)
	}
	entries := list.Get("data").Array()
	slices.SortStableFunc(entries, func(a, b gjson.Result) int { return cmp.Compare(b.Get("created").Int(), a.Get("created").Int()) })
	for _, entry := range entries {
		m := Listing{ID: entry.Get("id").Str}
		chats := m.ID != "" && !mentions(m.ID, "embed", "whisper", "tts", "transcribe", "rerank", "moderation", "dall-e", "-image", "realtime", "audio", "sora")
		if ollama != "" {
			show := extra("/api/show", object{"model": m.ID})
			can := show.Get("capabilities").Raw
			chats = chats && (can == "" || strings.Contains(can, "completion"))
			m.Vision, m.Thinks = strings.Contains(can, "vision"), strings.Contains(can, "thinking")
			m.Remote = OllamaCloud(m.ID) || remoteHost(tags, m.ID) != ""
			m.Window = min(ollamaWindow, int(show.Get(`model_info.*\.context_length`).Int()))
		} else {
			loaded := studio.Get("data.#(id==" + strconv.Quote(m.ID) + ")")
			m.Vision = props.Get("modalities.vision").Bool() || loaded.Get("type").Str == "vlm" || strings.Contains(entry.Get("architecture.input_modalities").Raw, "image")
			m.Window = int(cmp.Or(props.Get("default_generation_settings.n_ctx").Int(), loaded.Get("loaded_context_length").Int(),
				entry.Get("max_model_len").Int(), entry.Get("context_length").Int()))
		}
		if chats {
			models = append(models, m)
		}
	}
	return models, nil
}

// List implements [Lister].
func (a *Anthropic) List(ctx context.Context) (models []Listing, err error) {
	service := anthropic.NewModelService(a.messages.Options...)
	page, err := service.List(ctx, anthropic.ModelListParams{Limit: anthropic.Int(100)})
	if err != nil {
		return nil, a.at.failure(context.WithoutCancel(ctx), ctx, err)
	}
	for _, m := range page.Data {
		models = append(models, Listing{ID: m.ID, Window: int(m.MaxInputTokens), Vision: true, Thinks: true})
	}
	return models, nil
}
