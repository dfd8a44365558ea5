package store

import (
	"context"
	"encoding/json"
	"time"
)

// A visit is a player in a game, moving the hour in which they last played it.
type visit struct {
	player, game  string
	before, after int64 // hours since 1970
	untrained     bool  // the model has learned little or nothing of the game
}

func hourOf(unixSeconds int64) int64 { return unixSeconds / 3600 }

const (
	trendingHours = 24
	firstPlayers  = 256    // noted for each new game
	mostFirsts    = 50_000 // noted for all new games together
)

// notes gathers what is known by game, and so belongs to no bucket. It is
// written after the commits, and a crash loses at most its last second.
type notes struct {
	lastPlayed map[gameHour]int64         // changes in the number of players whose last play was then
	firsts     map[string]map[string]bool // of new games
	firstCount int
	unwritten  []any
}

type gameHour struct {
	game string
	hour int64
}

func (n *notes) add(visits []visit) {
	if n.lastPlayed == nil {
		n.lastPlayed, n.firsts = map[gameHour]int64{}, map[string]map[string]bool{}
	}
	oldest := hourOf(time.Now().Unix()) - trendingHours
	for _, v := range visits {
		if v.after > v.before && v.after > oldest {
			n.lastPlayed[gameHour{v.game, v.after}]++
			if v.before > oldest {
				n.lastPlayed[gameHour{v.game, v.before}]--
			}
		}
		if known := n.firsts[v.game]; v.untrained && len(known) < firstPlayers && !known[v.player] {
			if n.firstCount++; n.firstCount > mostFirsts {
				clear(n.firsts) // most are of games that have been learned since
				n.firstCount, known = 0, nil
			}
			if known == nil {
				known = map[string]bool{}
				n.firsts[v.game] = known
			}
			known[v.player] = true
			pair, _ := json.Marshal([2]string{v.game, v.player}) // strings always marshal
			n.unwritten = append(n.unwritten, pair)
		}
	}
}

func (n *notes) flush(ctx context.Context, s *Store) error {
	pipe := s.redis.Pipeline()
	hours := map[int64]bool{}
	for at, players := range n.lastPlayed {
		pipe.HIncrBy(ctx, s.trendingKey(at.hour), at.game, players)
		hours[at.hour] = true
	}
	for hour := range hours {
		pipe.Expire(ctx, s.trendingKey(hour), (trendingHours+1)*time.Hour)
	}
	if len(n.unwritten) > 0 && s.redis.SCard(ctx, s.key("first-players")).Val() < mostFirsts {
		pipe.SAdd(ctx, s.key("first-players"), n.unwritten[:min(len(n.unwritten), mostFirsts)]...)
	}
	clear(n.lastPlayed)
	n.unwritten = nil
	_, err := pipe.Exec(ctx)
	return s.fail("noting activity", err)
}
