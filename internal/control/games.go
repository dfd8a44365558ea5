package control

import (
	"context"
	"time"

	"foldin/internal/edition"
	"foldin/internal/files"
)

// ImportGames adds a file's games to the catalogue, or changes them.
func (o Operator) ImportGames(ctx context.Context, file *files.CatalogueFile) (lists int, err error) {
	now := time.Now().Unix()
	return o.amendGames(ctx, func(d *edition.Draft) error { return d.SetCatalogue(file.Apply(d.Catalogue), now) })
}

// SetGameEnabled offers a game, or stops offering it.
func (o Operator) SetGameEnabled(ctx context.Context, id string, enabled bool) (lists int, err error) {
	return o.amend(ctx, func(d *edition.Draft) error { return d.SetGameEnabled(id, enabled) })
}
