package store

import "context"

// Followed is the control topic that a namespace's decisions are kept in.
type Followed struct {
	Name, ID string // empty until a consumer has written the namespace's decisions into one
	Applied  string // differs each time that a consumer has applied some of it
	Checked  string // the Incarnation of Redis in which a consumer last found every decision
}

// Followed returns the namespace's control topic.
func (s *Store) Followed(ctx context.Context) (Followed, error) {
	fields, err := s.redis.HGetAll(ctx, s.key("control")).Result()
	return Followed{fields["topic"], fields["id"], fields["applied"], fields["checked"]}, s.fail("reading "+s.key("control"), err)
}

// Follow stores the namespace's control topic.
func (s *Store) Follow(ctx context.Context, f Followed) error {
	return s.fail("noting the control topic", s.urgently(ctx, "HSET", s.key("control"), "topic", f.Name, "id", f.ID, "applied", f.Applied))
}

// NoteChecked says that an Incarnation of Redis has every decision.
func (s *Store) NoteChecked(ctx context.Context, incarnation string) error {
	return s.fail("noting the control topic", s.urgently(ctx, "HSET", s.key("control"), "checked", incarnation))
}
