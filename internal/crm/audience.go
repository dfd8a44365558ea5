package crm

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"

	"foldin/internal/invalid"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

// AudienceQuery asks for the players who are likeliest to take up a game.
type AudienceQuery struct {
	Game          string
	Size          int
	IncludePlayed bool // also those who have played it
}

// Audience writes a row for each of the game's likeliest players, best first. They are
// fewer than were asked for only if no more may be offered the game.
func (j Job) Audience(ctx context.Context, out io.Writer, q AudienceQuery) (total Summary, err error) {
	r, err := j.begin(ctx)
	if err != nil {
		return total, err
	}
	games, err := j.Namespace.Games(ctx, r.edition.Catalogue)
	if err != nil {
		return total, err
	}
	q.Game = r.edition.Aliases.Main(q.Game)
	if err := r.checkGame(games, q.Game); err != nil {
		return total, err
	}
	c := newCrowd(games, r.now/1000)
	c.members = make([]member, 0, len(r.players))
	// The rules are those of the game's release. A suppression counts today, even if it ends before then.
	offeredAt := max(r.now, games[q.Game].Released*1000)
	type page struct {
		members []member
		Summary
	}
	newWorker := func() func(context.Context, []string) (page, error) {
		var record player.Record
		var history plays.History
		return func(ctx context.Context, players []string) (p page, err error) {
			damaged, err := j.Namespace.CurrentPlayers(ctx, players, &record, func(id string) error {
				history = r.edition.History(&record, history)
				m := c.memberOf(id, history)
				m.eligible = r.admits(&record, &p.Summary) && (q.IncludePlayed || !m.hasPlayed(c.numbers[q.Game])) &&
					recommend.MayOffer(r.edition, &record, recommend.Query{Player: id}, q.Game, offeredAt)
				if len(m.pairs) > 0 {
					p.members = append(p.members, m)
				}
				return nil
			})
			p.Damaged = len(damaged)
			return p, err
		}
	}
	err = eachPage(ctx, r, newWorker, func(p page) error {
		c.members = append(c.members, p.members...)
		total.add(p.Summary)
		return nil
	})
	if err != nil {
		return total, err
	}
	c.score(q.Game)
	chosen := c.best(q.Size)
	total.Written = len(chosen)
	w := bufio.NewWriter(out)
	_, _ = w.WriteString("player_id,score\n") // Flush reports a failure
	for _, m := range chosen {
		row := append(j.appendID(w.AvailableBuffer(), m.id, &total), ',')
		_, _ = w.Write(append(strconv.AppendFloat(row, m.score, 'f', 6, 64), '\n'))
	}
	return total, w.Flush()
}

// checkGame refuses a game that nobody may be offered, now or at its release.
func (r *reading) checkGame(games plays.Catalogue, id string) error {
	switch game, known := games[id]; {
	case !known:
		return invalid.Errorf("no game has the id %q: add a new one with foldin import games, with its release date", id)
	case game.Disabled:
		return invalid.Errorf("the game %q is disabled, and may be offered to nobody: to hold a game back until its launch, give it a release date instead", id)
	case game.Unlisted && r.edition.ListedOnly:
		return invalid.Errorf("the game %q is not in the catalogue, and may be offered to nobody", id)
	}
	return nil
}

// best returns up to size of the eligible members, by falling score and then by id.
func (c *crowd) best(size int) []*member {
	var eligible []*member
	for i := range c.members {
		if c.members[i].eligible {
			eligible = append(eligible, &c.members[i])
		}
	}
	slices.SortFunc(eligible, func(a, b *member) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.id, b.id)
	})
	return eligible[:min(len(eligible), size)]
}
