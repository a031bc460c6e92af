package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/recall/embed"
)

// A size says how much a site holds.
type size struct {
	name   string
	copies int // of the given vault, beside the sample
	runs   int // in its past; sessions, wiki pages and the rest are in proportion
}

var sizes = []size{{"small", 0, 20}, {"given", 1, 2_000}, {"tenfold", 10, 20_000}}

// survey is one run of the features benchmark.
type survey struct {
	binary, sample, vault, keep string
	sizes                       []size
	cases                       []feature
	spend                       time.Duration  // on repeating one case
	model                       embed.Embedder // nil for keywords only
	script                      *enginetest.Server
	results                     [][]result // by case, then by size
	facts                       []string
}

func featuresCommand(binary *string) *cobra.Command {
	var s survey
	var only string
	var names []string
	var keywords bool
	cmd := &cobra.Command{
		Use:   "features VAULT",
		Short: "Time every feature through every interface, at three sizes, beside the plain cost of its I/O",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := s.choose(only, names)
			if err != nil {
				return err
			}
			if !keywords {
				if s.model, err = embed.Open(cmd.Context(), embed.Config{Model: embed.English}, func(embed.Progress) {}); err != nil {
					return err
				}
				defer func() { _ = s.model.Close() }()
			}
			s.binary = *binary
			return inTemp(func(work string) error {
				set, err := unpack(cmd.Context(), args[0], work)
				if err != nil {
					return err
				}
				s.vault = vaultOf(set)
				return s.run(cmd.Context(), cmp.Or(s.keep, work), cmd.OutOrStdout())
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&only, "only", "", "measure the cases whose name, such as `\"Status (CLI)\"`, matches this regular expression")
	flags.StringSliceVar(&names, "sizes", []string{"small", "given", "tenfold"}, "the sizes to measure")
	flags.StringVar(&s.sample, "sample", "templates/sample", "the sample vault")
	flags.StringVar(&s.keep, "keep", "", "keep the vaults and homes in this folder, and use them again")
	flags.DurationVar(&s.spend, "time", 150*time.Millisecond, "how long to repeat each case")
	flags.BoolVar(&keywords, "keywords", false, "use no embedding model")
	return cmd
}

func (s *survey) choose(only string, names []string) error {
	pattern, err := regexp.Compile("(?i)" + only)
	if err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	if s.cases = slices.DeleteFunc(features(), func(f feature) bool { return !pattern.MatchString(f.title()) }); len(s.cases) == 0 {
		return fmt.Errorf("--only: no case matches %q", only)
	}
	s.sizes = slices.DeleteFunc(slices.Clone(sizes), func(z size) bool { return !slices.Contains(names, z.name) })
	if len(s.sizes) == 0 || len(s.sizes) != len(names) {
		return fmt.Errorf("--sizes: choose from small, given and tenfold, not %q", names)
	}
	return nil
}

// run measures each case at each size. One that fails stops no other.
func (s *survey) run(ctx context.Context, work string, out io.Writer) (err error) {
	if work, err = filepath.Abs(work); err != nil {
		return err
	}
	s.script = enginetest.Func(scripted())
	defer s.script.Close()
	s.results = make([][]result, len(s.cases))
	var failures error
	var past *episode
	for _, z := range s.sizes {
		site, err := s.open(ctx, filepath.Join(work, z.name))
		if err != nil {
			return err
		}
		if built := filepath.Join(work, z.name, "built"); !exists(built) {
			if past == nil {
				if past, err = s.record(ctx); err != nil {
					return fmt.Errorf("record an episode: %w", err)
				}
			}
			if err := errors.Join(site.build(z, past), os.WriteFile(built, nil, 0o600)); err != nil {
				return errors.Join(err, os.RemoveAll(filepath.Dir(built)))
			}
		}
		for i, f := range s.cases {
			r := site.measure(f)
			if ctx.Err() != nil {
				site.stop()
				return ctx.Err()
			}
			if r.err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s, %s: %w", z.name, f.title(), r.err))
			}
			log.Printf("%s, %s: %s, CPU %s", z.name, f.title(), r, formatTime(r.cpu))
			s.results[i] = append(s.results[i], r)
		}
		site.stop()
		s.facts = append(s.facts, fmt.Sprintf("%s: %d files in %d chunks, and %d runs.", z.name, site.index.Files, site.index.Chunks, z.runs))
	}
	s.print(ctx, out)
	return failures
}

// print ranks the cases by their gap at the largest size.
func (s *survey) print(ctx context.Context, out io.Writer) {
	last := len(s.sizes) - 1
	order := make([]int, len(s.cases))
	for i := range order {
		order[i] = i
	}
	gap := func(i int) time.Duration { return s.results[i][last].took - s.results[i][last].floor }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gap(b), gap(a)) })

	head := []string{"Feature"}
	for _, z := range s.sizes {
		head = append(head, capitalise(z.name)+" (floor)")
	}
	t := table{append(head, "Gap", "First", "CPU", "Growth", "Of CPU", "Of the floor")}
	for _, i := range order {
		row, results := []string{s.cases[i].title()}, s.results[i]
		for _, r := range results {
			row = append(row, r.String())
		}
		row = append(row, formatTime(max(gap(i), 0)), formatTime(results[last].first), formatTime(results[last].cpu))
		t.add(append(row,
			growth(results, func(r result) time.Duration { return r.took }),
			growth(results, func(r result) time.Duration { return r.cpu }),
			growth(results, func(r result) time.Duration { return r.floor }))...)
	}
	t.print(out)
	for _, fact := range append(s.facts, "Hardware: "+hardware(ctx)+".") {
		fmt.Fprintf(out, "- %s\n", capitalise(fact))
	}
}

// growth gives the ratio of each size's figure to that of the size before.
func growth(results []result, figure func(result) time.Duration) (text string) {
	for i, r := range results[1:] {
		if i > 0 {
			text += ", "
		}
		if before := figure(results[i]); before > 0 && r.err == nil {
			text += fmt.Sprintf("%.1f×", float64(figure(r))/float64(before))
		} else {
			text += "–"
		}
	}
	return text
}
