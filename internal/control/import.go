package control

import (
	"context"
	"slices"
	"time"

	"foldin/internal/clock"
	"foldin/internal/edition"
	"foldin/internal/files"
	"foldin/internal/invalid"
	"foldin/internal/launch"
	"foldin/internal/namespace"
	"foldin/internal/plays"
)

// ImportHistory adds a file's totals to the players' records. A namespace that has
// no model yet is left serving the popular list.
func (o Operator) ImportHistory(ctx context.Context, name string, totals *files.Totals, mode string) (namespace.Imported, error) {
	go totals.Digest() // it takes one core a while, and is kept
	n := o.Namespace
	if err := n.PrepareJob(ctx); err != nil {
		return namespace.Imported{}, err
	}
	if err := o.restoreDecisions(ctx); err != nil {
		return namespace.Imported{}, err
	}
	if err := o.awaitOlderRounds(ctx, totals, mode); err != nil {
		return namespace.Imported{}, err
	}
	_, players, err := n.Counts(ctx)
	first := players == 0 && n.Serving().Trained == nil
	if err == nil && first {
		err = o.servePopularOf(ctx, totals)
	}
	if err != nil {
		return namespace.Imported{}, err
	}
	result, err := n.Import(ctx, name, totals, mode, o.Progress)
	if err == nil {
		err = o.recordImport(ctx, totals.Digest(), result.Repeat)
	}
	if err == nil && !first && !result.Repeat {
		_, err = o.applyCatalogue(ctx)
	}
	return result, err
}

// awaitOlderRounds lets the consumers count the rounds that an undated file may hold, and
// refuses the file if they do not. The import sets it only against what has been counted.
// Where no consumer has begun, the first one makes this check instead.
func (o Operator) awaitOlderRounds(ctx context.Context, totals *files.Totals, mode string) error {
	const advice = "or use --add if the file holds only play that the topic lacks"
	file := namespace.UndatedOf(totals, mode)
	if file.Until == 0 || file.ByID || mode != namespace.Refuse || o.Topic == nil {
		return nil
	}
	bindings, err := o.Namespace.Bindings(ctx)
	if err != nil || len(bindings) == 0 {
		return err
	}
	if begun, err := o.Namespace.HasImport(ctx, totals); begun || err != nil {
		return err
	}
	for deadline := time.Now().Add(kafkaPatience); ; {
		unread, err := o.Topic.UnreadBefore(ctx, o.Namespace, file.Until)
		switch {
		case err != nil:
			return invalid.Errorf("the file has rows with no timestamp, and Kafka cannot say whether it has unread rounds that the file may hold (%v): give the consumers' Kafka settings, %s", err, advice)
		case unread == 0:
			return nil
		case time.Now().After(deadline):
			return invalid.Errorf("the file has rows with no timestamp, and %d records from before it was written are still unread, which would count twice if it holds them too: let the consumers catch up, %s", unread, advice)
		}
		if err := clock.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// servePopularOf learns what is popular from a first file before it is imported, so
// that each of its players' lists is written only once.
func (o Operator) servePopularOf(ctx context.Context, totals *files.Totals) error {
	if err := o.Namespace.NoteGames(ctx, totals.Games(), totals.Categories()); err != nil {
		return err
	}
	games, err := o.Namespace.Games(ctx, o.Namespace.Serving().Catalogue)
	if err != nil {
		return err
	}
	sample, players := plays.NewBuilder(games, 0), totals.Players()
	var history plays.History
	for i := 0; i < len(players); i += 1 + len(players)/launch.PopularSample {
		history = totals.History(i, history)
		sample.Add(players[i], history)
	}
	m := launch.Popular(sample.Dataset(), time.Now().Unix())
	_, err = o.amend(ctx, func(d *edition.Draft) error {
		if d.Model == "" && len(m.Games) > 0 {
			d.SetInterim(m, "")
		}
		return nil
	})
	return err
}

// recordImport notes an import in the topic, so that status can say if Redis loses it.
func (o Operator) recordImport(ctx context.Context, digest string, repeat bool) error {
	key := namespace.ImportKey + digest
	if notes, err := o.Namespace.Notes(ctx); err != nil || repeat && notes[key].At != 0 {
		return err
	}
	deserved, err := o.Namespace.ImportNotes(ctx)
	if err != nil {
		return err
	}
	return o.Note(ctx, key, deserved[key].Value)
}

// ForgetImport stops status from asking for a lost import, by its file's name.
func (o Operator) ForgetImport(ctx context.Context, name string) error {
	notes, err := o.Namespace.Notes(ctx)
	if err != nil {
		return err
	}
	lost, err := o.Namespace.LostImports(ctx, notes)
	if err != nil {
		return err
	}
	if lost = slices.DeleteFunc(lost, func(i namespace.ImportNote) bool { return !i.IsCalled(name) }); len(lost) == 0 {
		return invalid.Errorf("no import of %q is lost: foldin status names those that are", name)
	}
	for _, i := range lost {
		if err := o.Note(ctx, i.Key, nil); err != nil {
			return err
		}
	}
	return nil
}
