package main

import (
	"context"
	_ "embed"
	"errors"
	"strings"
)

// Messages that may come after an answered question. They are model-written and
// model-labelled, and recall was not fitted to them.
var (
	//go:embed smalltalk.txt
	smallTalk string
	//go:embed followups.txt
	followUps string
)

// converse says each of these messages after one of the queries that automatic
// recall has answered. It gives the share of small talk for which that stays
// silent, and of follow-ups for which it shows a relevant hit again.
func (q *quality) converse(ctx context.Context, c client, set string, answered []judgedQuery) ([]string, error) {
	if len(answered) == 0 {
		return []string{"–", "–"}, nil
	}
	share := func(list, fault string, right func(hits, relevant []hit) bool) (string, error) {
		lines, count := strings.Split(strings.TrimSpace(list), "\n"), 0
		for i, text := range lines {
			before := answered[i*len(answered)/len(lines)]
			hits, err := c.preview(ctx, before.Agent, strings.TrimSpace(text), before.Query)
			if err != nil {
				return "", err
			}
			if right(hits, before.Relevant) {
				count++
			} else {
				q.miss(set, fault, before.Query+" → "+text, nil, hits)
			}
		}
		return formatShare(count, len(lines)), nil
	}
	silent, err := share(smallTalk, "answered small talk", func(hits, _ []hit) bool { return len(hits) == 0 })
	followed, otherErr := share(followUps, "lost a follow-up", func(hits, relevant []hit) bool { return judge(hits, relevant).recall > 0 })
	return []string{silent, followed}, errors.Join(err, otherErr)
}
