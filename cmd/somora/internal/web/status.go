package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/cmd/somora/internal/server"
)

const (
	spendDays = 30
	colours   = 8 // --series-0 and on
)

type statusView struct {
	server.Status
	Today gate.Day
	// Unit is what the chart shows: paid tokens or, if there are none, calls.
	Unit     string
	Peak     int
	Days     []spendDay // the oldest first
	Spenders []spender  // the largest first
}

type spendDay struct {
	gate.Tally
	Label string
	Parts []spendPart
}

type spendPart struct {
	bar
	Colour int
}

type spender struct {
	gate.Tally
	Name   string
	Colour int
}

func (s *site) status(r *http.Request) (view, error) {
	status, err := get[server.Status](s, r, "/status")
	if err != nil {
		return view{Nav: "status"}, err
	}
	data := statusView{Status: status}
	if spend, err := get[server.Spend](s, r, fmt.Sprintf("/spend?days=%d", spendDays)); err == nil { // the status names the trouble
		data.chart(spend, time.Now())
	}
	return view{Name: "status", Title: "Status", Data: data}, nil
}

func (v *statusView) chart(spend server.Spend, now time.Time) {
	v.Today = spend.Today
	type key struct{ date, agent string } // either is empty in a sum over all
	sums := map[key]gate.Tally{}
	for _, use := range spend.Uses {
		agent := cmp.Or(use.Agent, "("+use.Purpose+")")
		for _, k := range []key{{use.Date, agent}, {use.Date, ""}, {"", agent}, {}} {
			sum := sums[k]
			sums[k] = gate.Tally{Calls: sum.Calls + use.Calls, Tokens: sum.Tokens + use.Tokens, Money: sum.Money + use.Money}
		}
	}
	measure := func(t gate.Tally) int { return t.Tokens }
	if v.Unit = "paid token"; sums[key{}].Tokens == 0 {
		v.Unit, measure = "call", func(t gate.Tally) int { return t.Calls }
	}
	for k, sum := range sums {
		if k.date == "" && k.agent != "" {
			v.Spenders = append(v.Spenders, spender{Tally: sum, Name: k.agent})
		} else if k.date != "" {
			v.Peak = max(v.Peak, measure(sum))
		}
	}
	slices.SortFunc(v.Spenders, func(a, b spender) int {
		return cmp.Or(cmp.Compare(measure(b.Tally), measure(a.Tally)), cmp.Compare(a.Name, b.Name))
	})
	for i := range v.Spenders {
		v.Spenders[i].Colour = min(i, colours-1)
	}
	for i := range spendDays {
		moment := now.AddDate(0, 0, i+1-spendDays)
		date := moment.Format(time.DateOnly)
		day, top := spendDay{Tally: sums[key{date, ""}], Label: moment.Format("2 Jan")}, 1.0
		for _, who := range v.Spenders {
			if amount := measure(sums[key{date, who.Name}]); amount > 0 {
				size := float64(amount) / float64(v.Peak)
				top -= size
				title := fmt.Sprintf("%s, %s: %s", day.Label, who.Name, count(amount, v.Unit))
				day.Parts = append(day.Parts, spendPart{bar{Start: percent(top), Size: percent(size), Title: title}, who.Colour})
			}
		}
		v.Days = append(v.Days, day)
	}
}
