package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/store"
)

// maxActivityBytes holds an activity with domain.MaxItems items, also in UTF-16.
const maxActivityBytes = 2 << 20

type activityCommand struct {
	Apply applyActivityCommand `cmd:"" help:"Create an activity, or replace all of its settings."`
}

type applyActivityCommand struct {
	queryFlags
	File string `short:"f" required:"" env:"-" placeholder:"FILE" help:"The activity as YAML or JSON, with its activityId. - is standard input."`
}

func (c *applyActivityCommand) Run(ctx context.Context, out terminal) error {
	text, err := c.read()
	if failure, is := errors.AsType[*fs.PathError](err); is {
		err = fmt.Errorf("cannot read the file: %w", failure.Err)
	}
	if err == nil {
		text, err = fileToJSON(text)
	}
	if err == nil {
		err = query(ctx, out, c.queryFlags, func(db *store.Store) (*domain.ActivityView, error) {
			activity, err := httpapi.ApplyActivity(ctx, db, text)
			if err != nil {
				return nil, err
			}
			return activity, warnOfNoStock(ctx, out, db, activity)
		}, describeActivity)
	}
	return printable(explainSpelling(err))
}

// warnOfNoStock names each product whose orders would be refused for want of stock, as a misspelt
// one's are. That is no failure, since stock may be added after the activity.
func warnOfNoStock(ctx context.Context, out terminal, db *store.Store, activity *domain.ActivityView) error {
	for _, item := range activity.Items {
		if item.Remaining > 0 {
			continue
		}
		switch product, err := db.Product(ctx, item.ProductID); {
		case errors.Is(err, store.ErrNotFound):
			fmt.Fprintf(out.stderr, "pintuan: warning: product %q has no stock, and never had: check its spelling, or run pintuan stock add\n", item.ProductID)
		case err != nil:
			return fmt.Errorf("the activity is saved, but its stock cannot be read: %w", err)
		case product.Available == 0:
			fmt.Fprintf(out.stderr, "pintuan: warning: product %q has no stock left: run pintuan stock add\n", item.ProductID)
		}
	}
	return nil
}

// printable is for an error that may repeat a user's text. It keeps nil.
func printable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.1000s", httpapi.Printable(err.Error()))
}

func (c *applyActivityCommand) read() (text []byte, err error) {
	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	if text, err = io.ReadAll(io.LimitReader(file, maxActivityBytes+1)); len(text) > maxActivityBytes {
		return nil, fmt.Errorf("the file is over %d MiB", maxActivityBytes>>20)
	}
	return text, err
}

func describeActivity(a *domain.ActivityView) []table {
	facts := table{
		{"Activity", string(a.ActivityID)}, {"Starts", a.StartsAt.String()}, {"Ends", a.EndsAt.String()}, {"Paused", fmt.Sprint(a.Paused)},
		{"Groups", fmt.Sprintf("%d buyers within %v", a.GroupSize, a.GroupTTL)}, {"Time to pay", a.PayTimeout.String()},
	}
	items := table{{"PRODUCT", "PRICE", "REMAINING", "OTHER PRICES"}}
	for _, item := range a.Items {
		items.add(string(item.ProductID), fmt.Sprint(*item.Price), fmt.Sprint(item.Remaining), otherPrices(item.Item))
	}
	return []table{facts, items}
}

func otherPrices(item domain.Item) string {
	var prices []string
	if item.SoloPrice != nil {
		prices = append(prices, fmt.Sprint(*item.SoloPrice, " alone"))
	}
	if item.LeaderPrice != nil {
		prices = append(prices, fmt.Sprintf("%d for %d of the leader's", *item.LeaderPrice, max(item.LeaderUnits, 1)))
	}
	for _, tier := range item.Tiers {
		prices = append(prices, describeTier(&tier))
	}
	return strings.Join(prices, ", ")
}
