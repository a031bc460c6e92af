package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/somora/somora/agents/engine"
)

// backgroundShare of the cap is all that work nobody asked for may use.
const backgroundShare = 0.25

func (s Spend) tokens() int {
	if s.DailyTokens == nil {
		return DefaultDailyTokens
	}
	return *s.DailyTokens
}

// A meter is the cap that applies to a call.
type meter struct {
	key   string
	limit float64
	read  func(Tally) float64
	show  func(float64) string
}

func (s Spend) meter(priced bool) meter {
	if s.DailyMoney != nil && priced {
		return meter{"spend.dailyMoney", *s.DailyMoney, func(t Tally) float64 { return t.Money }, money}
	}
	read := func(t Tally) float64 { return float64(t.Tokens) }
	if s.DailyMoney != nil {
		read = func(t Tally) float64 { return float64(t.unpriced) }
	}
	return meter{"spend.dailyTokens", float64(s.tokens()), read, func(n float64) string { return humanize.Comma(int64(n)) + " tokens" }}
}

func money(sum float64) string {
	if 0 < sum && sum < 0.01 {
		return strconv.FormatFloat(sum, 'f', 4, 64)
	}
	return strconv.FormatFloat(sum, 'f', 2, 64)
}

// admits tells whether a call fits under a cap, beside some under way.
func (l *ledger) admits(m meter, want Row, underway []*Row) error {
	all, background, alone := l.all, l.background, Tally{}
	alone.add(want)
	for _, row := range underway {
		if all.add(*row); row.Background {
			background.add(*row)
		}
	}
	check := func(what string, used, limit float64) error {
		need, cause := m.read(alone), &Failure{Kind: "cap", Subject: m.key, Err: ErrCap}
		if need > limit || limit == 0 { // waiting for tomorrow would not help
			return fmt.Errorf("%w: this call needs about %s, and %s is %s; raise %s in config.yaml", cause, m.show(need), what, m.show(limit), m.key)
		}
		if used+need <= limit {
			return nil
		}
		return &Hold{Until: l.midnight.AddDate(0, 0, 1), cause: cause, Reason: fmt.Sprintf(
			"%v: %s is %s, of which %s are used, and this call needs about %s; wait for midnight, or raise %s in config.yaml",
			ErrCap, what, m.show(limit), m.show(used), m.show(need), m.key)}
	}
	if want.Background {
		if err := check("the share for background work", m.read(background), m.limit*backgroundShare); err != nil {
			return err
		}
	}
	return check("the cap", m.read(all), m.limit)
}

// A Day is what has been spent since local midnight.
type Day struct {
	Tally
	Cap      int     `json:"cap"`                // of tokens
	MoneyCap float64 `json:"moneyCap,omitempty"` // 0 if none is set
}

// Today reports the day's spend.
func (g *Gate) Today() (Day, error) {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	err := g.ledger.catchUp(g.now())
	caps := g.Config().Spend
	day := Day{Tally: g.ledger.all, Cap: caps.tokens()}
	if caps.DailyMoney != nil {
		day.MoneyCap = *caps.DailyMoney
	}
	return day, err
}

// A Use is what one agent spent on one day for one purpose.
type Use struct {
	Date    string `json:"date"` // 2006-01-02
	Agent   string `json:"agent,omitempty"`
	Purpose string `json:"purpose"`
	Tally
}

// Spending reports the last days, today included, newest first.
func (g *Gate) Spending(days int) ([]Use, error) {
	today := midnight(g.now())
	sums := map[Use]Tally{}
	_, err := g.ledger.scan(0, today.AddDate(0, 0, 1-days), today.AddDate(0, 0, 1), func(row Row) {
		key := Use{Date: time.UnixMilli(row.TS).In(today.Location()).Format(time.DateOnly), Agent: row.Agent, Purpose: row.Purpose}
		sum := sums[key]
		sum.add(row)
		sums[key] = sum
	})
	uses := make([]Use, 0, len(sums))
	for use, sum := range sums {
		use.Tally = sum
		uses = append(uses, use)
	}
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(b.Date, a.Date), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Purpose, b.Purpose))
	})
	return uses, err
}

// An Estimate is what a planned job would cost.
type Estimate struct {
	Model  string  `json:"model"`
	Calls  int     `json:"calls"`
	Tokens int     `json:"tokens"`
	Money  float64 `json:"money,omitempty"` // 0 if the model has no price
	Local  bool    `json:"local,omitempty"`
	Fits   bool    `json:"fits"` // under what is left of today's cap
}

// Estimate prices a job of so many calls, with these totals of tokens in and out.
func (g *Gate) Estimate(call Call, calls, in, out int) Estimate {
	row := Row{Background: call.Background}.using(engine.Usage{In: in, Out: out}, call.Model.Price)
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	fits := call.Model.Local || g.ledger.catchUp(g.now()) == nil && g.ledger.admits(g.Config().Spend.meter(row.Cost > 0), row, nil) == nil
	return Estimate{Model: call.Model.String(), Calls: calls, Tokens: in + out, Money: row.Cost, Local: call.Model.Local, Fits: fits}
}

// String words the estimate for someone who is to agree to it.
func (e Estimate) String() string {
	text := fmt.Sprintf("about %s tokens in %s to %s", humanize.Comma(int64(e.Tokens)), english.Plural(e.Calls, "call", ""), e.Model)
	switch {
	case e.Local:
		return text + ", which is local and not capped"
	case e.Money > 0:
		text += ", costing about " + money(e.Money)
	}
	if !e.Fits {
		text += "; that is more than is left of today's cap"
	}
	return text
}
