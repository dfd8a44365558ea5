package cli

// Mapping is events.Mapping as flags.
type Mapping struct {
	Field []string `placeholder:"NAME=PATH" help:"Read a field from another place, such as player_id=user.id. Repeatable."`
	Where []string `placeholder:"PATH=VALUE" help:"Count only records with this value, such as type=round_closed, or with != those without it. Values for one path are alternatives; every path must match."`

	Compute []string `placeholder:"NAME=EXPRESSION" sep:"none" help:"Work a field out from the record, such as 'seconds=(spin_ms ?? 0) / 1000', in the language of expr-lang/expr. Repeatable."`
}
