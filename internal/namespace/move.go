package namespace

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"foldin/internal/invalid"
	"foldin/internal/progress"
	"foldin/internal/store"
)

// Move is a move of the namespace to another Redis. From its start, the old
// namespace is held: it counts no round and takes no import. Decisions still reach
// its lists, as lobbies read those until they are switched.
type Move struct {
	ID string `json:"id"`
	To string `json:"to"` // the address, without credentials
}

// Refusal says why the old namespace does not do something. It is nil if m is.
func (m *Move) Refusal() error {
	if m == nil {
		return nil
	}
	return fmt.Errorf("the namespace has moved, or is moving, to Redis at %s: set FOLDIN_REDIS to that once foldin migrate has finished, "+
		"or go on here with foldin migrate --cancel", m.To)
}

func (n *Namespace) checkInPlace(ctx context.Context) error {
	in, err := n.Intake(ctx)
	return cmp.Or(err, in.Move.Refusal())
}

// A bucket's position in holdSource is held during and after a move, and otherwise "".
const holdSource, held = "hold", "held"

// setHold moves every bucket to a position in holdSource.
func (n *Namespace) setHold(ctx context.Context, to string) error {
	for {
		positions, err := n.BucketPositions(ctx, holdSource)
		if err != nil {
			return err
		}
		var changes []*change
		for b, from := range positions {
			if from != to {
				c := n.newChange(b, nil, nil)
				c.Moves, changes = []store.Move{{Source: holdSource, From: from, To: to}}, append(changes, c)
			}
		}
		if err := n.newWriter(0).Write(ctx, storeChanges(changes)); !errors.Is(err, store.ErrMoved) {
			return err
		}
	}
}

// CancelMove lets a held namespace count again. It returns the move, or nil if there was none.
func (n *Namespace) CancelMove(ctx context.Context) (cancelled *Move, err error) {
	if err := n.Prepare(ctx); err != nil {
		return nil, err
	}
	if err := n.setHold(ctx, ""); err != nil {
		return nil, err
	}
	_, err = n.EditIntake(ctx, func(in *Intake) error {
		cancelled, in.Move = cmp.Or(in.Move, cancelled), nil
		return nil
	})
	return cancelled, err
}

// CheckExists refuses a namespace that nothing has ever written to, as after a typing error.
func (n *Namespace) CheckExists(ctx context.Context) error {
	number, err := n.EditionNumber(ctx)
	if err == nil && number == 0 {
		return invalid.Errorf("there is no namespace %q in Redis at %s", n.Name(), n.Address())
	}
	return err
}

// TopicOffsets are offsets by topic and partition.
type TopicOffsets map[string][]int64

// A Leveller counts a held namespace's topics on to at least the given offsets, and
// brings every bucket to the same position.
type Leveller func(ctx context.Context, source *Source, until TopicOffsets) error

// MoveTo holds the namespace, and copies all of it but the lists to another server.
// After any failure it can be called again, and once the copy is whole it does nothing.
func (n *Namespace) MoveTo(ctx context.Context, to *Namespace, level Leveller, report progress.Func) error {
	if err := cmp.Or(n.upgrade(ctx), to.CheckEviction(ctx)); err != nil {
		return err
	}
	replaced, arrived, err := n.checkDestination(ctx, to)
	if err != nil || arrived {
		return err
	}
	if err := n.checkImportsFinished(ctx, to); err != nil {
		return err
	}
	c, err := store.BeginCopy(ctx, n.Store, to.Store, replaced, n.recordForms(to))
	if err != nil {
		return err
	}
	in, err := n.EditIntake(ctx, func(in *Intake) error {
		in.Move = cmp.Or(in.Move, &Move{ID: rand.Text(), To: to.Address()})
		return nil
	})
	if err == nil {
		err = n.comeToRest(ctx, in.Source, to, level, report)
	}
	if err == nil {
		err = n.copyTo(ctx, to, c, in, report)
	}
	if err != nil {
		return fmt.Errorf("%w (no round is counted until you run foldin migrate again, or with --cancel)", err)
	}
	return nil
}

// checkDestination returns the number of the edition that the move may replace there,
// or reports that the move has arrived. Only the copy that this namespace left behind
// in an earlier move is ever replaced.
func (n *Namespace) checkDestination(ctx context.Context, to *Namespace) (replaced int64, arrived bool, err error) {
	number, err := to.EditionNumber(ctx)
	if err != nil && !errors.Is(err, store.ErrArriving) {
		return 0, false, err
	}
	here, err := n.Intake(ctx)
	if err != nil {
		return 0, false, err
	}
	there, err := to.Intake(ctx)
	switch {
	case err != nil:
		return 0, false, err
	case number != 0 && here.Move != nil && slices.Contains(there.Arrived, here.Move.ID):
		return 0, true, nil
	case here.Move != nil && here.Move.To != to.Address():
		return 0, false, here.Move.Refusal()
	case number != 0 && (there.Move == nil || !slices.Contains(here.Arrived, there.Move.ID)):
		return 0, false, invalid.Errorf("the Redis at %s already has a namespace %q: move to another server or database, or delete its keys there first", to.Address(), to.Name())
	}
	return number, false, nil
}

// checkImportsFinished refuses to merge buckets that an import has reached different players in.
func (n *Namespace) checkImportsFinished(ctx context.Context, to *Namespace) error {
	entries, _, err := n.imports(ctx)
	for _, e := range entries {
		if !e.Finished {
			return invalid.Errorf("the import of %s has not finished: run it again before the move to %s", e.Name, to.Address())
		}
	}
	return err
}

// comeToRest stops the stream. Where several buckets are to become one, it then
// brings them to the same offsets, as the new bucket has only one for each partition.
func (n *Namespace) comeToRest(ctx context.Context, source *Source, to *Namespace, level Leveller, report progress.Func) error {
	if err := cmp.Or(n.setHold(ctx, held), n.checkImportsFinished(ctx, to)); err != nil {
		return err
	}
	if source != nil {
		if err := n.ForgetStream(ctx, source.Rebuild, report); err != nil {
			return err
		}
	}
	for !to.Splits(n.Store) {
		until, even, err := n.furthest(ctx, source)
		if even || err != nil {
			return err
		}
		if source == nil {
			return errors.New("the namespace's mapping is not known yet, and the move needs it: run a consumer of this release first")
		}
		if err := level(ctx, source, until); err != nil {
			return err
		}
	}
	return nil
}

// furthest returns the furthest offset that any bucket has reached in each partition
// of the source's topics, and whether they all have.
func (n *Namespace) furthest(ctx context.Context, source *Source) (offsets TopicOffsets, even bool, err error) {
	bindings, err := n.Bindings(ctx)
	if err != nil {
		return nil, false, err
	}
	partitions, err := n.Counted(ctx)
	if err != nil {
		return nil, false, err
	}
	var current []store.Partition
	for name, b := range bindings {
		if source != nil {
			if t, read := source.Topic(name); !read || t.Impressions != b.Impressions || !b.Impressions && source.Rebuild != b.Rebuild {
				continue
			}
		}
		for _, p := range partitions {
			if bound := b.Partition(name, p.Number); bound.Source() == p.Source() {
				current = append(current, bound)
			}
		}
	}
	if len(current) == 0 {
		return nil, true, nil
	}
	at, next, err := n.Offsets(ctx, current)
	offsets, even = TopicOffsets{}, true
	for _, bucket := range at {
		for i, p := range current {
			own := offsets[p.Topic]
			own = append(own, make([]int64, max(0, int(p.Number)+1-len(own)))...)
			own[p.Number], even = max(own[p.Number], bucket[i]), even && bucket[i] <= next[i]
			offsets[p.Topic] = own
		}
	}
	return offsets, even, err
}

func (n *Namespace) copyTo(ctx context.Context, to *Namespace, c *store.Copy, in Intake, report progress.Func) error {
	if err := c.Buckets(ctx, mergePositions); err != nil {
		return err
	}
	offsets, _, err := n.furthest(ctx, in.Source)
	if err != nil {
		return err
	}
	numbering, err := n.loadNumbering(ctx)
	if err == nil {
		err = to.NumberGames(ctx, numbering.Games())
	}
	if err != nil {
		return err
	}
	if _, err := c.Players(ctx, report); err != nil {
		return err
	}
	rejects, err := n.Rejects(ctx, store.KeptRejects)
	if err != nil {
		return err
	}
	encoded := make([]any, len(rejects))
	for i, r := range rejects {
		encoded[i], _ = json.Marshal(r) // it always marshals
	}
	if err := cmp.Or(c.Shared(ctx, encoded), n.checkStillHeld(ctx, in.Source, offsets)); err != nil {
		return err
	}
	_, err = to.EditIntake(ctx, func(there *Intake) error {
		*there = Intake{Source: in.Source, Arrived: append(slices.Clone(in.Arrived), in.Move.ID)}
		return nil
	})
	if err != nil {
		return err
	}
	return c.Open(ctx)
}

// checkStillHeld notices a move that was cancelled during the copy, or a failover that
// undid a hold. The records that were read may then not match the positions.
func (n *Namespace) checkStillHeld(ctx context.Context, source *Source, offsets TopicOffsets) error {
	positions, err := n.BucketPositions(ctx, holdSource)
	if err != nil {
		return err
	}
	now, _, err := n.furthest(ctx, source)
	if err == nil && (slices.Contains(positions, "") || !maps.EqualFunc(now, offsets, slices.Equal)) {
		err = errors.New("the namespace changed while it was being copied")
	}
	return err
}

// mergePositions is a store.Merge. It fails on a source that it does not know.
func mergePositions(source string, positions []string) (string, error) {
	byNumber := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	switch _, isPartition := store.ParseSource(source); {
	case source == holdSource || source == store.RefreshSource:
		return "", nil
	case isPartition: // they are level, but for those below the floor and of topics that are no longer read
		return slices.MaxFunc(positions, byNumber), nil
	case strings.HasPrefix(source, store.ControlSource): // a decision that is applied again changes nothing
		return slices.MinFunc(positions, byNumber), nil
	case source == rebuildSource || strings.HasPrefix(source, fileSource): // these walks are done wherever they had players
		return slices.MaxFunc(positions, byNumber), nil
	}
	return "", errors.New("it is a position that this release cannot move")
}
