package web

import (
	"context"
	"io"
	"strings"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

func TestOnlySoManyLargeBodiesAreReadAtOnce(t *testing.T) {
	places := make(chan struct{}, largeBodies)
	late, cancel := context.WithCancel(t.Context())
	cancel()
	read := func(ctx context.Context, size int) (*meteredBody, int, error) {
		b := &meteredBody{ReadCloser: io.NopCloser(strings.NewReader(strings.Repeat(" ", size))), ctx: ctx, places: places}
		data, err := io.ReadAll(b)
		return b, len(data), err
	}
	var held *meteredBody
	for range largeBodies {
		held, _, _ = read(t.Context(), maxBody)
	}
	if _, n, err := read(late, maxBody); err == nil || n > 2*smallBody {
		t.Errorf("one more was read for %d bytes (%v)", n, err)
	}
	if _, _, err := read(late, smallBody); err != nil {
		t.Errorf("a small one gave %v", err)
	}
	held.release()
	if _, n, err := read(t.Context(), maxBody); err != nil || n != maxBody {
		t.Errorf("after one had ended, another was read for %d bytes (%v)", n, err)
	}
}

func TestCallersShareOneAnswerAboutGames(t *testing.T) {
	var cache gamesAnswer
	editionOf := func(game string) *recommend.Edition {
		return &recommend.Edition{Edition: &edition.Edition{Games: plays.Catalogue{game: {}}}}
	}
	e := editionOf("keno")
	first, _ := cache.of(e)
	second, _ := cache.of(e)
	next, _ := cache.of(editionOf("craps"))
	if &first[0] != &second[0] || !strings.Contains(string(first), "keno") || !strings.Contains(string(next), "craps") {
		t.Errorf("got %s, a copy of it, or for the next edition %s", first, next)
	}
}
