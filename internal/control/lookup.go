package control

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/progress"
)

// Suppressed is a suppression that is in force. Its JSON is public.
type Suppressed struct {
	Player  string    `json:"player_id"`
	Reason  string    `json:"reason"`
	Until   time.Time `json:"until,omitzero"`      // zero if it has no end
	Decided time.Time `json:"decided_at,omitzero"` // zero if that is not known
}

// TimeOf turns Unix milliseconds into a time, and those that stand for none into the zero time.
func TimeOf(millis int64) time.Time {
	if millis <= player.LongAgo || millis == player.Forever {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

// SuppressionsOf returns a record's suppressions that are in force at the time now.
func SuppressionsOf(id string, r *player.Record, now int64) (held []Suppressed) {
	for _, s := range r.Suppressions(now) {
		held = append(held, Suppressed{id, s.Reason, TimeOf(s.Until), TimeOf(s.At)})
	}
	return held
}

// Suppressions returns the suppressions of players that are in force, in their order.
// If some records are damaged, it returns those of the others with format.ErrDamaged.
func Suppressions(ctx context.Context, n *namespace.Namespace, players []string, report progress.Func) ([]Suppressed, error) {
	held, now := []Suppressed{}, time.Now().UnixMilli()
	var r player.Record
	damaged, err := n.ScanDecided(ctx, players, &r, report, func(id string) error {
		held = append(held, SuppressionsOf(id, &r, now)...)
		return nil
	})
	if err == nil && len(damaged) > 0 {
		err = fmt.Errorf("the records of %d players, such as %q, are %w, or not yet mended, so they may be suppressed: restore the keys from a backup or erase the players, and have a consumer running", len(damaged), damaged[0], format.ErrDamaged)
	}
	return held, err
}

// NearMiss is an id that was named and has never played, and that of a player which
// differs from it only in padding, letter case or leading zeros. Its JSON is public.
type NearMiss struct {
	Named  string `json:"named"`
	Player string `json:"player_id"`
}

// NearMisses calls act, which acts on the named players, and returns those whom it may have
// been meant for. It leaves out those for whom covered, which may be nil, reports true.
//
// It asks who has played before act, which may erase that. The search of all ids comes
// after, so that it does not hold up a suppression.
func NearMisses(ctx context.Context, n *namespace.Namespace, named []string, covered func(*player.Record) bool, act func() error) ([]NearMiss, error) {
	misses, played := []NearMiss{}, make(map[string]bool, len(named))
	for _, id := range named {
		played[id] = false
	}
	var r player.Record
	hasPlayed := func() bool { return len(r.Streamed)+len(r.Imported) > 0 }
	if _, err := n.Scan(ctx, named, &r, nil, func(id string) error {
		played[id] = hasPlayed()
		return nil
	}); err != nil {
		return nil, err
	}
	if err := act(); err != nil {
		return nil, err
	}
	strangers := map[string]string{}
	for _, id := range named {
		if !played[id] {
			strangers[likeness(id)] = id
		}
	}
	if len(strangers) == 0 {
		return misses, nil
	}
	players, err := n.Players(ctx)
	if err != nil {
		return nil, err
	}
	alike := slices.DeleteFunc(players, func(id string) bool {
		_, isNamed := played[id]
		return isNamed || strangers[likeness(id)] == ""
	})
	_, err = n.Scan(ctx, alike, &r, nil, func(id string) error {
		if hasPlayed() && (covered == nil || !covered(&r)) {
			misses = append(misses, NearMiss{strangers[likeness(id)], id})
		}
		return nil
	})
	return misses, err
}

// likeness is what is left of an id after all that exports and spreadsheets do to one.
func likeness(id string) string {
	unseen := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
	return strings.TrimLeft(strings.ToLower(norm.NFKC.String(strings.TrimFunc(id, unseen))), "0")
}

// IsSuppressed is what covers a near miss of a suppression.
func IsSuppressed(r *player.Record) bool { return r.Suppressed(time.Now().UnixMilli()) }

// IsFree is what covers a near miss of a restoring.
func IsFree(r *player.Record) bool { return !IsSuppressed(r) }
