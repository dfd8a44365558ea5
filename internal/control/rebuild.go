package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// Rebuilt is what a rebuild did. Its JSON is public.
type Rebuilt struct {
	Source string           `json:"source"` // as flags
	Losses []string         `json:"losses"` // that were accepted
	Counts namespace.Counts `json:"counts"`
}

// Rebuild takes all streamed play out of the namespace, and counts the topic again.
// Each record is changed in place, so its decisions, imports and market are never
// absent. Unless acceptLoss is set, it refuses to drop play that it cannot count again.
//
// The change of source is the one step that matters: from then on, running consumers
// or the same call again finish the rest.
func (o Operator) Rebuild(ctx context.Context, counter stream.Counter, change SourceChange, acceptLoss bool) (Rebuilt, error) {
	n, result := o.Namespace, Rebuilt{Losses: []string{}}
	old, source, err := o.draftSource(ctx, counter.Kafka, change)
	if err != nil {
		return result, err
	}
	if source.Registry = source.Registry || counter.Registry != nil; counter.Registry != nil {
		err = counter.Registry.Check(ctx)
	}
	if err := cmp.Or(err, counter.Check(source)); err != nil {
		return result, fmt.Errorf("nothing was changed, as %w", err)
	}
	left, err := counter.Left(ctx, old)
	if err != nil {
		return result, err
	}
	same := slices.Equal(source.Rounds(), old.Rounds()) && source.Impressions() == old.Impressions() && source.Registry == old.Registry && source.Mapping.Same(old.Mapping)
	if left > 0 && same && !acceptLoss && !change.Start.Given() {
		source = old // it was cut short
	} else if result.Losses, err = o.beginRebuild(ctx, counter.Kafka, old, source, change.Start, acceptLoss); err != nil {
		return result, err
	}
	if err := o.finishRebuild(ctx, counter, source); err != nil {
		return result, fmt.Errorf("the rebuild has begun, and a running consumer or this command again will finish it: %w", err)
	}
	result.Source = source.String()
	result.Counts, _, err = n.Counts(ctx)
	hadRecords := slices.ContainsFunc(source.Topics, func(t namespace.Topic) bool { return !t.Impressions && !slices.Equal(t.From, t.Until) })
	if c := result.Counts; err == nil && c.Events+c.Erased == 0 && hadRecords {
		err = fmt.Errorf("the topic was read again with `%s`, and no record counted: see foldin status, correct --field and --where, and rebuild again", source)
	}
	return result, err
}

func (o Operator) beginRebuild(ctx context.Context, k *stream.Kafka, old, next *namespace.Source, start stream.Start, acceptLoss bool) ([]string, error) {
	if x := o.Namespace.Serving().Experiment; x.Running() {
		return nil, invalid.Errorf("the experiment %q is running, and would measure old rounds against today's lists: stop it first", x.Name)
	}
	losses, err := k.PlanRebuild(ctx, o.Namespace, old, next, start)
	if err != nil {
		return nil, err
	}
	if len(losses) > 0 && !acceptLoss {
		return nil, invalid.Errorf("nothing was changed, as a rebuild would lose play: %s. Use foldin source set to keep that play and change only what is read from now on, "+
			"or pass --accept-loss and import the lost period from a file", strings.Join(losses, "; "))
	}
	next.Rebuild = old.Rebuild + 1
	return append([]string{}, losses...), o.storeSource(ctx, old, next)
}

func (o Operator) finishRebuild(ctx context.Context, counter stream.Counter, source *namespace.Source) error {
	if err := o.Namespace.ForgetStream(ctx, source.Rebuild, o.Progress); err != nil {
		return err
	}
	if err := counter.Recount(ctx, source); err != nil {
		return err
	}
	if err := cmp.Or(o.RecordSource(ctx), o.catchUp(ctx)); err != nil {
		return err
	}
	return o.Namespace.ForgetUnplayedGames(ctx, o.Progress)
}
