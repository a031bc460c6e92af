package main

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"

	"github.com/viterin/vek/vek32"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/recall/embed"
	"github.com/somora/somora/vault"
)

// syntheticVectors is an endless, repeatable series of unit vectors. They
// cluster around the real model's vectors of the synthetic topics, so that a
// real query is near some and far from most, as it is in a real index.
type syntheticVectors struct{ centres [][]float32 }

func newSyntheticVectors(ctx context.Context, model embed.Embedder, a *author) (syntheticVectors, error) {
	texts := make([]string, topics)
	for topic := range texts {
		texts[topic] = a.title(topic) + "\n" + a.prose(topic, minShortNote)
	}
	centres, err := model.Passages(ctx, texts)
	return syntheticVectors{centres}, err
}

// at gives the i-th vector: its centre plus noise of the same length, which
// makes a cosine of about 0.7 with the centre and 0.5 within the cluster.
func (s syntheticVectors) at(i int) []float32 {
	r := rand.New(rand.NewPCG(2, uint64(i)))
	centre := s.centres[r.IntN(len(s.centres))]
	v := make([]float32, len(centre))
	for d := range v {
		v[d] = float32(r.NormFloat64())
	}
	vek32.DivNumber_Inplace(v, vek32.Norm(v))
	vek32.Add_Inplace(v, centre)
	vek32.DivNumber_Inplace(v, vek32.Norm(v))
	return v
}

// write saves the first n vectors as rows of little-endian float32.
func (s syntheticVectors) write(path string, n int) (err error) {
	data := make([]byte, 0, 4*n*len(s.centres[0]))
	for i := range n {
		if data, err = binary.Append(data, binary.LittleEndian, s.at(i)); err != nil {
			return err
		}
	}
	return writeFile(path, data)
}

// seeder is the real model, except that it deals out synthetic vectors for passages.
type seeder struct {
	embed.Embedder
	vectors syntheticVectors
	dealt   atomic.Int64
}

func (s *seeder) Passages(_ context.Context, texts []string) ([][]float32, error) {
	first := int(s.dealt.Add(int64(len(texts)))) - len(texts)
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = s.vectors.at(first + i)
	}
	return vectors, nil
}

// Close leaves the real model to its owner.
func (*seeder) Close() error { return nil }

// seed builds the index of a home in this process, with the product's own
// code, so that the binary needs no way to load foreign vectors.
func (s *seeder) seed(ctx context.Context, target somora) (err error) {
	v, err := vault.Open(vault.Config{Root: target.vault, Home: target.home})
	if err != nil {
		return err
	}
	listing, err := v.Scan()
	if err != nil {
		return err
	}
	config := recall.DefaultConfig()
	config.Embedding.Model = s.Info().Name
	index, err := recall.Open(recall.Options{
		Dir: filepath.Join(target.home, "index"), Vault: v, Config: config, Language: "en",
		OpenEmbedder: func(context.Context, embed.Config, func(embed.Progress)) (embed.Embedder, error) {
			return s, nil
		},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, index.Close()) }()
	if err := index.Sync(ctx, listing); err != nil {
		return err
	}
	return index.WaitVectors(ctx)
}
