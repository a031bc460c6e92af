package recall

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/recall/vector"
)

const (
	noModel = "none"
	// foreignShare is the share of a vault's text that, when it is not English,
	// calls for the multilingual model. Once that is in use, half of it does.
	foreignShare = 0.05
	// A failed download or call is tried again after firstRetry, and then ever
	// more rarely.
	firstRetry, lastRetry = time.Minute, time.Hour
)

// filling is the state of the vectors. It is guarded by Index.mu.
type filling struct {
	wanted    string // the name of the model that should run; empty until known
	model     *model // the one that does, which serves on while another loads
	download  *embed.Progress
	trouble   string
	todo      []int32 // passages that need a vector, the newest last
	embedding int     // passages at the model now
}

// A model is an embedder together with its vectors.
type model struct {
	embed.Embedder
	name  string
	info  embed.Info
	store *vector.Store
	scale
	unsaved bool // the last Save failed, and that has been said

	stop    context.CancelFunc
	workers sync.WaitGroup
}

func (x *Index) vectorFile(name string) string {
	if name == embed.Multilingual {
		return filepath.Join(x.Dir, "vectors-multilingual")
	}
	return filepath.Join(x.Dir, "vectors")
}

// lastModel returns the model that the index was last used with, if that is known.
func (x *Index) lastModel() string {
	if name := x.Config.Embedding.Model; name != "" {
		return name
	}
	for _, name := range []string{embed.Multilingual, embed.English} {
		if _, err := os.Stat(x.vectorFile(name)); err == nil {
			return name
		}
	}
	return ""
}

// chooseModel settles which model is wanted: the configured one, or else the
// one for the languages of the vault and its user.
func (x *Index) chooseModel() {
	total := 0
	for _, terms := range x.terms {
		total += terms
	}
	threshold := foreignShare
	if x.wanted == embed.Multilingual || x.wanted == "" && x.lastModel() == embed.Multilingual {
		threshold /= 2
	}
	switch {
	case x.Config.Embedding.Model != "":
		x.wanted = x.Config.Embedding.Model
	case !x.scanned && (total == 0 || x.wanted != ""):
	case x.fallback != lang.English || float64(total-x.terms[lang.English]) > threshold*float64(total):
		x.wanted = embed.Multilingual
	default:
		x.wanted = embed.English
	}
}

// runModels keeps the wanted model loaded until the index is closed. It starts
// with the one that is named, if any.
func (x *Index) runModels(name string) {
	defer x.install(nil)
	for retry := firstRetry; ; {
		if name != "" && name != noModel {
			if m, err := x.loadModel(name); err == nil {
				x.install(m)
				retry = firstRetry
			} else if !x.stall(x.ctx, err, &retry) {
				return
			}
		}
		err := x.await(x.ctx, func() bool {
			name = x.wanted
			return name != "" && name != noModel && (x.model == nil || x.model.name != name)
		})
		if err != nil {
			return
		}
	}
}

// stall reports trouble and waits before the next try. It returns false if
// there is to be none.
func (x *Index) stall(ctx context.Context, cause error, retry *time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	x.Log.Warn("vectors are held up; keyword search goes on", "cause", cause)
	x.update(func() { x.trouble = cause.Error() })
	select {
	case <-ctx.Done():
		return false
	case <-time.After(*retry):
		*retry = min(2**retry, lastRetry)
		return true
	}
}

func (x *Index) loadModel(name string) (*model, error) {
	config := x.Config.Embedding
	config.Model = name
	embedder, err := x.OpenEmbedder(x.ctx, config, func(p embed.Progress) { x.update(func() { x.download = &p }) })
	defer x.update(func() { x.download = nil })
	if err != nil {
		return nil, err
	}
	m := &model{Embedder: embedder, name: name}
	if m.scale, err = measureScale(x.ctx, embedder, filepath.Join(x.Dir, "yardsticks")); err != nil {
		return nil, errors.Join(err, embedder.Close())
	}
	m.info = embedder.Info()
	m.store = vector.Open(x.vectorFile(name), m.info.ID, m.info.Dims)
	return m, nil
}

// install puts m in the place of the running model, so that the vectors of two
// models never meet.
func (x *Index) install(m *model) {
	old := x.model // only runModels changes it
	if old != nil {
		old.stop()
		old.workers.Wait()
	}
	x.update(func() {
		x.saveVectors()
		x.model, x.trouble = m, ""
		x.matchVectors()
	})
	if old != nil {
		if err := old.Close(); err != nil {
			x.Log.Warn("cannot close the model", "cause", err)
		}
	}
	if m == nil {
		return
	}
	for _, other := range []string{embed.English, embed.Multilingual} {
		if file := x.vectorFile(other); file != x.vectorFile(m.name) {
			_ = os.Remove(file) // there is seldom one
		}
	}
	var ctx context.Context
	ctx, m.stop = context.WithCancel(x.ctx)
	for range max(1, m.info.Workers) {
		m.workers.Go(func() { x.fill(ctx, m) })
	}
}
