package sim

import (
	"context"
	"time"

	"foldin/internal/clock"
	"foldin/internal/events"
)

const maxBatch = 4096

// Run hands rounds to send, at rate rounds a second or, if that is 0, as fast
// as send takes them. A batch is the rounds that are due, stamped with the
// present time, and is valid only during the call. Run ends after count rounds
// (0 means never), when ctx ends, or with an error of send. It returns how
// many rounds send has taken.
func (t *Traffic) Run(ctx context.Context, rate float64, count int, send func([]events.Round) error) (sent int, err error) {
	var batch []events.Round
	for start := time.Now(); ctx.Err() == nil && (count == 0 || sent < count); {
		size := maxBatch
		if rate > 0 {
			due := time.Since(start).Seconds()*rate + 1 - float64(sent)
			if due < 1 {
				_ = clock.Sleep(ctx, time.Duration(min((1-due)/rate, 1)*float64(time.Second))+1) // the loop looks at ctx
				continue
			}
			size = int(min(due, maxBatch))
		}
		if count > 0 {
			size = min(size, count-sent)
		}
		batch = batch[:0]
		now := time.Now().UnixMilli()
		for i := range size {
			batch = append(batch, t.Next())
			batch[i].Time = now
		}
		if err := send(batch); err != nil {
			return sent, err
		}
		sent += size
	}
	return sent, nil
}
