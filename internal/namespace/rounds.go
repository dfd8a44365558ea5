package namespace

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

var errHistoryTooLong = fmt.Errorf("the player has %d games, which is the limit", plays.MaxGamesPerPlayer)

// roundScratch is what counting one player's rounds needs beside their record.
type roundScratch struct {
	touched     byte // see Messages.touch
	message     Message
	measurement player.Measurement
	lastGame    string // of the round before

	before       player.Record // as it was before this batch
	ranked       bool          // own and popular are its lists
	own, popular recommend.Listing
}

// countRounds applies one player's messages, and reports whether any counted.
func (u *recordUpdate) countRounds(t *Tally, places []messagePlace, settled int64) bool {
	counted, seen, s, parts := u.counts.Events, false, &u.rounds, t.batch.parts
	s.lastGame, s.ranked = "", false
	m, label := &s.message, []byte(nil)
	m.Player, m.ReadTo = u.id, t.readTo
	for scattered := range slices.Chunk(places, 32) {
		for _, place := range scattered { // in so tight a loop, their cache misses overlap
			s.touched += parts[place.part].Messages.touch(int(place.at))
		}
		for _, place := range scattered {
			part := &parts[place.part]
			p := part.Messages.packedAt(int(place.at))
			if !bytes.Equal(p.label, label) {
				label = p.label
				p.unpackLabel(m)
			}
			part.Messages.unpackRest(m, &p)
			if m.partition = part.Partition; part.Messages.impressions != nil {
				seen = u.countImpression(t, m, &part.Messages.impressions[m.Rounds]) || seen
			} else if reason, err := u.countRound(t, m); err != nil {
				from := t.partitions[m.partition]
				u.refused = append(u.refused, Reject{from.Topic, from.Number, m.Offset, m.Stamp, reason, err.Error(), string(m.AppendJSON(nil)), m.Player})
			}
		}
	}
	m.ID = "" // or it would keep the batch in memory
	u.apply(player.SealLedger{Horizon: horizon(u.edition, settled)})
	return u.counts.Events > counted || seen
}

// unusable says why the record can take no event, if it cannot.
func (u *recordUpdate) unusable(t *Tally) error {
	if u.damage == nil && !u.unmended {
		return nil
	}
	return fmt.Errorf("the record at %s is %w", t.namespace.RecordKey(u.id), cmp.Or(u.damage, errUnmended))
}

// countImpression applies one impression from a topic, and reports whether the record has changed.
func (u *recordUpdate) countImpression(t *Tally, m *Message, e *player.Impression) (changed bool) {
	if err := u.unusable(t); err != nil {
		from := t.partitions[m.partition]
		u.refused = append(u.refused, Reject{from.Topic, from.Number, m.Offset, m.Stamp, "damaged_record", err.Error(), "", m.Player})
		return false
	}
	u.counts.Impressions++
	return u.see(e)
}

// countRound applies one round, or says why it is rejected.
func (u *recordUpdate) countRound(t *Tally, m *Message) (reason string, err error) {
	round := &m.Round
	switch err := u.unusable(t); {
	case err != nil:
		return "damaged_record", err
	case t.batch.games.refused[round.Game] && (u.ErasedAt == 0 || round.Stamp > u.ErasedAt): // erased play is dropped below
		return "too_many_games", errTooManyGames
	}
	switch facts := player.Apply(&u.Record, round, u.now); facts.Outcome {
	case player.HistoryTooLong:
		return "history_too_long", errHistoryTooLong
	case player.Erased:
		u.counts.Erased++
	case player.Duplicate:
		u.counts.Duplicates++
	case player.NeedsChunk: // the later rounds still show what else is wanted
	default:
		u.counts.countEvent(round, &facts, u.now)
		if !round.OnlyMarket() {
			u.edition.JoinFacts(&u.Record, round, &facts)
			u.noteActivity(round, &facts)
			if at := recommend.TrendTime(&facts, u.now); at != 0 && !t.isRecount(m) {
				u.firstPlays = append(u.firstPlays, firstPlay{u.edition.Aliases.Main(round.Game), at})
			}
			u.measure(round, &facts)
		}
	}
	return "", nil
}

// measure adds a counted round to the live measure and the running experiment. Play
// while suppressed is left out, as the player was shown no list.
func (u *recordUpdate) measure(round *player.Round, facts *player.Facts) {
	if facts.Withdrawn != nil {
		u.counts.countFirstPlay(facts.Withdrawn, -1)
	}
	x := u.edition.Experiment
	inExperiment := x.Running() && facts.At >= x.Started
	if !inExperiment && !facts.FirstPlay || u.Suppressed(u.now) {
		return
	}
	m := &u.rounds.measurement
	if *m = (player.Measurement{At: facts.At, Voided: round.Voided}); inExperiment {
		speed := u.edition.Speed(round.Game)
		m.Experiment, m.Millis = x.Started, int64(math.Round((facts.Added.Seconds(speed)-facts.Removed.Seconds(speed))*1000))
	}
	if facts.FirstPlay {
		m.FirstPlay = u.firstPlayOf(round.Game)
		u.creditRow(m)
		u.counts.countFirstPlay(m.FirstPlay, 1)
	}
	u.apply(m)
}

// firstPlayOf looks for a game in the lists that the player had before this batch.
func (u *recordUpdate) firstPlayOf(game string) *player.FirstPlay {
	s := &u.rounds
	if !s.ranked {
		_ = s.before.Decode(u.stored, u.readBy) // it has been decoded once already, or there is none
		s.own = recommend.List(u.edition, &s.before, recommend.Query{Player: u.id}, u.now)
		s.popular, s.ranked = recommend.List(u.edition, &s.before, recommend.Query{Popular: true}, u.now), true
	}
	return &player.FirstPlay{Game: game, Listed: s.own.Place(game) >= 0, InPopular: s.popular.Place(game) >= 0}
}

func (c *Counts) countFirstPlay(p *player.FirstPlay, n int64) {
	if c.FirstPlays += n; p.Listed {
		c.Hits += n
	}
	if p.InPopular {
		c.PopularHits += n
	}
}
