package namespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"foldin/internal/edition"
	"foldin/internal/format"
	"foldin/internal/model"
	"foldin/internal/recommend"
)

// The fields of the stored edition.
const (
	formatField    = "format"
	stateField     = "state"
	catalogueField = "catalogue"
	seenField      = "seen"
	modelField     = "model:" // and a version
)

// loadTimeout bounds the loading of one edition, which no single caller owns.
const loadTimeout = time.Minute

// Serving returns the edition last loaded, without asking Redis. It is nil
// until Edition has succeeded once.
func (n *Namespace) Serving() *recommend.Edition {
	if e := n.serving.Load(); e != nil {
		return e.Edition
	}
	return nil
}

// Edition returns an edition that was the current one during the call, and loads it
// if it has changed. Commits go on under the old one meanwhile.
func (n *Namespace) Edition(ctx context.Context) (*recommend.Edition, error) {
	e, err := n.current(ctx)
	if err != nil {
		return nil, err
	}
	return e.Edition, nil
}

// current holds no lock while it waits for Redis, and returns as soon as ctx ends.
// However many callers there are, one load runs at a time.
func (n *Namespace) current(ctx context.Context) (*loadedEdition, error) {
	for {
		number, err := n.EditionNumber(ctx)
		if e := n.serving.Load(); err != nil || e != nil && e.Number == number {
			return e, err
		}
		loaded := n.loading.DoChan("", func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
			defer cancel()
			return nil, stopIfLater(n.load(ctx))
		})
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("loading the edition from Redis at %s: %w", n.Address(), ctx.Err())
		case result := <-loaded:
			if result.Err != nil {
				return nil, result.Err
			}
		}
	}
}

// load starts serving the stored edition, unless that changes while it is read.
func (n *Namespace) load(ctx context.Context) error {
	stored, err := n.readEdition(ctx)
	old := n.serving.Load()
	if err != nil || old != nil && old.Number == stored.number {
		return err
	}
	if stored.format == 1 { // it is being read and not yet upgraded, and has no seen games of its own
		if stored.Seen, err = n.seenGames(ctx); err != nil {
			return err
		}
	}
	e, err := edition.New(stored.number, stored.Content, func(version string) (*model.Model, error) {
		if old != nil && old.Loaded(version) != nil {
			return old.Loaded(version), nil
		}
		return n.ReadModel(ctx, version)
	})
	if err != nil {
		return err
	}
	if _, err := n.loadNumbering(ctx); err != nil {
		return err
	}
	if _, err := n.LoadDamaged(ctx); err != nil {
		return err
	}
	loaded := &loadedEdition{Edition: recommend.Prepare(e), format: stored.format}
	counts, revision, err := n.readTrends(ctx, loaded.Edition)
	if err != nil {
		return err
	} else if counts != nil {
		loaded.Edition, loaded.trends = loaded.WithTrends(counts), revision
	}
	// An amendment between the reads could have removed a model, which would look like damage.
	number, err := n.EditionNumber(ctx)
	if err == nil && number == e.Number {
		n.serving.Store(loaded)
	}
	return err
}

// A storedEdition is an edition but for its models.
type storedEdition struct {
	edition.Content
	number  int64 // 0 if there is none
	format  int
	encoded edition.Encoded
}

func (n *Namespace) readEdition(ctx context.Context) (e storedEdition, err error) {
	var fields []string
	if e.number, fields, err = n.EditionFields(ctx, formatField, stateField, catalogueField, seenField); err != nil {
		return e, err
	}
	if e.format, err = strconv.Atoi(cmp.Or(fields[0], "0")); err != nil || e.number != 0 && (fields[1] == "" || fields[2] == "") {
		return e, fmt.Errorf("the edition in Redis at %s is %w: its format, state or catalogue is missing", n.Address(), format.ErrDamaged)
	}
	e.encoded = edition.Encoded{State: []byte(fields[1]), Catalogue: []byte(fields[2]), Seen: []byte(fields[3])}
	e.Content, err = edition.Decode(e.encoded, e.format)
	return e, stopIfLater(err)
}

// ReadModel reads a kept model. The error wraps format.ErrDamaged if it is
// missing or unusable, but not if a later release wrote it.
func (n *Namespace) ReadModel(ctx context.Context, version string) (*model.Model, error) {
	_, fields, err := n.EditionFields(ctx, modelField+version)
	if err != nil {
		return nil, err
	}
	m, err := model.Decode([]byte(fields[0]))
	if _, later := errors.AsType[*format.LaterError](err); err != nil && !later {
		return nil, fmt.Errorf("model %s is %w: %w", version, format.ErrDamaged, err)
	}
	return m, err
}
