package namespace

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"

	"foldin/internal/edition"
)

// Amend stores the edition that edit makes of the current one, unless it is the
// same, and then serves it. Refresh brings stored lists in line.
//
// It calls edit again if another amendment came first, or if a reply was lost, so
// editing twice must do no harm.
func (n *Namespace) Amend(ctx context.Context, edit func(*edition.Draft) error) error {
	return n.amend(ctx, 0, edit)
}

// amend is Amend for an edition whose number must be above the given one.
func (n *Namespace) amend(ctx context.Context, above int64, edit func(*edition.Draft) error) error {
	for stored := false; !stored; {
		old, err := n.readEdition(ctx)
		if err != nil {
			return err
		}
		kept, d := old.Versions(), &edition.Draft{Content: old.Content}
		if d.Seen, err = n.seenGames(ctx); err != nil {
			return err
		}
		if err := edit(d); err != nil {
			return err
		}
		number := max(old.number+1, above+1, time.Now().UnixMilli())
		if d.Finish(); d.Decides {
			d.DecidedIn = number
		}
		encoded, err := d.Encode()
		if err != nil {
			return err
		}
		// Games that have been seen go along with any change, but are none by themselves:
		// a mistyped id must not cost a refresh of every list.
		if old.format == edition.Format && old.number >= above && !d.Renewed && len(d.Added) == 0 &&
			bytes.Equal(encoded.State, old.encoded.State) && bytes.Equal(encoded.Catalogue, old.encoded.Catalogue) {
			break
		}
		set, remove := fieldsOf(d, encoded, kept)
		if stored, err = n.SwapEdition(ctx, old.number, number, set, remove, d.Decides || old.format != edition.Format); err != nil {
			return err
		}
	}
	_, err := n.Edition(ctx)
	return err
}

// fieldsOf returns the fields to set for a draft, and those of the kept models that it has dropped.
func fieldsOf(d *edition.Draft, encoded edition.Encoded, kept []string) (set map[string][]byte, remove []string) {
	set = map[string][]byte{
		formatField: []byte(strconv.Itoa(edition.Format)),
		stateField:  encoded.State, catalogueField: encoded.Catalogue, seenField: encoded.Seen,
	}
	for _, m := range d.Added {
		set[modelField+m.Version] = m.Encode()
	}
	wanted := d.Versions()
	for _, version := range kept {
		if !slices.Contains(wanted, version) {
			remove = append(remove, modelField+version)
		}
	}
	return set, remove
}

// catchUp loads the numbering, and an edition that a bucket which has seen number will accept. If there
// is none, the edition's own master has gone back in time, and it is numbered anew.
func (n *Namespace) catchUp(ctx context.Context, number int64) error {
	if _, err := n.loadNumbering(ctx); err != nil {
		return err
	}
	if e, err := n.Edition(ctx); err != nil || e.Number >= number {
		return err
	}
	return n.amend(ctx, number, func(*edition.Draft) error { return nil })
}
