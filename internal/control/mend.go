package control

import (
	"context"
	"slices"

	"foldin/internal/decision"
	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// mend gives every decision about them to the players whose damaged records have been
// replaced, and returns how many they are. It calls open only if there are any.
func mend(ctx context.Context, topic *stream.ControlTopic, n *namespace.Namespace, open func(context.Context) (stream.ControlLog, error)) (int, error) {
	players, err := n.Replaced(ctx)
	if err != nil || len(players) == 0 {
		return 0, err
	}
	var decoded []decision.Decision
	appendTheirs := func(dst []decision.Decision, r stream.ControlRecord) []decision.Decision {
		decoded, _ = decision.Decode(decoded[:0], r.Value, r.Offset, r.Stamp) // the history reports it
		for _, d := range decoded {
			if _, theirs := slices.BinarySearch(players, d.Player); theirs && d.IsAboutPlayer() {
				dst = append(dst, d)
			}
		}
		return dst
	}
	// The unsent ones first, as they may be on their way into the topic.
	var unsent, recorded []decision.Decision
	if err := n.ScanUnsent(ctx, func(records [][]byte) error {
		for _, value := range records {
			unsent = appendTheirs(unsent, stream.ControlRecord{Value: value})
		}
		return nil
	}); err != nil {
		return 0, err
	}
	log, err := open(ctx)
	if err == nil {
		err = checkUncut(ctx, topic, log.ID, n)
	}
	if err != nil {
		return 0, err
	}
	if err := topic.Read(ctx, log, 0, func(records []stream.ControlRecord, _ int64) error {
		for _, r := range records {
			recorded = appendTheirs(recorded, r)
		}
		return nil
	}); err != nil {
		return 0, err
	}
	return len(players), n.Mend(ctx, players, append(recorded, unsent...))
}
