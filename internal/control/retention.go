package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"foldin/internal/clock"
	"foldin/internal/decision"
	"foldin/internal/invalid"
	"foldin/internal/player"
	"foldin/internal/stream"
)

// Idle is what EraseIdle found. Its JSON is public.
type Idle struct {
	Since   time.Time `json:"idle_since"`
	Players int       `json:"players"` // in the namespace
	Erased  int       `json:"erased"`  // or to be erased, in a dry run
	Undated int       `json:"undated"` // left, because their imported rows have no time
}

const (
	idleReason = "idle"

	// shortestIdle stops a mistyped unit from erasing nearly everybody.
	shortestIdle = 24 * time.Hour
	// countPatience is how long the consumers may stand still before EraseIdle gives up on them.
	countPatience = 5 * time.Second
)

// EraseIdle erases the players who have had neither a round nor a market after since.
// Each erasure is a decision of its own, so it outlives Redis and rebuilds.
//
// A player looks idle if Redis lacks their latest play, as behind a backlog or in a
// rebuild. So it refuses unless the topic has been counted and every import is there.
func (o Operator) EraseIdle(ctx context.Context, counter stream.Counter, since time.Time, dryRun bool) (Idle, error) {
	n, result := o.Namespace, Idle{Since: since.Truncate(time.Second)}
	if time.Since(since) < shortestIdle {
		return result, invalid.Errorf("the idle time must be a day or more")
	}
	if err := n.CheckExists(ctx); err != nil {
		return result, err
	}
	if err := o.catchUp(ctx); err != nil {
		return result, err
	}
	before, err := o.awaitAllPlay(ctx, counter)
	if err != nil {
		return result, err
	}
	players, err := n.Players(ctx)
	if err != nil {
		return result, err
	}
	var r player.Record
	var idle []string
	cutoff := result.Since.UnixMilli()
	_, err = n.Scan(ctx, players, &r, o.Progress, func(id string) error {
		switch last, undated := r.LastActive(); {
		case last > cutoff || last == 0 && !undated: // active, or with nothing to erase
		case undated && before.imported > cutoff:
			result.Undated++
		default:
			idle = append(idle, id)
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	if after, err := o.awaitAllPlay(ctx, counter); err != nil || after != before {
		return result, cmp.Or(err, errors.New("nobody was erased, as a rebuild or an import began while the players were being read: try again"))
	}
	if result.Players = len(players); dryRun {
		result.Erased = len(idle)
		return result, nil
	}
	for some := range slices.Chunk(idle, n.DecisionsInBatch()) {
		erased, err := o.eraseIfIdle(ctx, some, cutoff)
		if result.Erased += erased; err != nil {
			return result, err
		}
	}
	return result, nil
}

// eraseIfIdle leaves a player who has played since they were chosen. It records only the
// erasures that took place: in an empty Redis, any other would take place too.
func (o Operator) eraseIfIdle(ctx context.Context, players []string, since int64) (erased int, err error) {
	decided := decision.Decision{Action: decision.Erase, Reason: idleReason, IdleSince: since}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// An interrupt must not part the erasures from their records.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	done, failure := o.Namespace.Decide(ctx, ForEach(players, decided))
	if failure != nil { // a commit whose reply was lost shows only in its records
		var r player.Record
		if _, err := o.Namespace.Scan(ctx, players, &r, nil, func(id string) error {
			if r.ErasedAt == since {
				done[id] = true
			}
			return nil
		}); err != nil {
			failure = fmt.Errorf("Redis may hold further erasures that are not recorded: %w", failure) //nolint:staticcheck // a name
		}
	}
	decided.At = time.Now().UnixMilli()
	return len(done), errors.Join(failure, o.record(ctx, ForEach(slices.Sorted(maps.Keys(done)), decided)))
}

// playSources identifies what a namespace's play has come from.
type playSources struct {
	rebuild  int64
	imported int64 // when the latest import began
}

// awaitAllPlay returns once Redis has all the play that there was at the call.
func (o Operator) awaitAllPlay(ctx context.Context, counter stream.Counter) (s playSources, err error) {
	n := o.Namespace
	in, err := n.TakeSource(ctx, nil)
	if err = cmp.Or(err, in.Move.Refusal()); err != nil {
		return s, err
	}
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("nobody was erased, as players who only look idle would be too: "+format, args...)
	}
	state, _, err := ReadState(ctx, n, nil)
	if err != nil {
		return s, err
	} else if len(state.LostImports) > 0 {
		return s, refuse("Redis has lost the import of %s (see foldin status)", state.LostImports[0].Name)
	}
	var unfinished string
	if s.imported, unfinished, err = n.LatestImport(ctx); err != nil {
		return s, err
	} else if unfinished != "" {
		return s, refuse("the import of %s has not finished", unfinished)
	}
	if in.Source != nil {
		s.rebuild = in.Source.Rebuild
		if left, err := counter.Left(ctx, in.Source); err != nil || left > 0 {
			return s, cmp.Or(err, refuse("a rebuild has not finished"))
		}
	}
	k, err := counter.Kafka.Of(ctx, n)
	if err != nil {
		return s, err
	}
	var ends map[string]int64 // by partition
	for least, advanced := int64(-1), time.Now(); ; {
		partitions, err := k.Positions(ctx, n)
		if err != nil {
			return s, err
		}
		if ends == nil {
			ends = map[string]int64{}
			for _, p := range partitions {
				ends[p.Name] = p.End
			}
		}
		var left int64
		for _, p := range partitions {
			if left += max(0, ends[p.Name]-p.Position); p.Stopped != nil || p.Error != "" {
				return s, refuse("partition %s cannot be read on (see foldin status)", p.Name)
			}
		}
		switch {
		case left == 0:
			return s, nil
		case left != least:
			least, advanced = left, time.Now()
		case time.Since(advanced) > countPatience:
			return s, refuse("%d records of the topic are not being counted (see foldin status)", left)
		}
		if err := clock.Sleep(ctx, 200*time.Millisecond); err != nil {
			return s, err
		}
	}
}
