package cli

import "foldin/internal/files"

// Layout is files.Options as flags.
type Layout struct {
	Column  []string `help:"Take a field from a column with another name, by a path or by number from 1, as in hours=playtime, player_id=user.id or player_id=1. Repeatable." placeholder:"FIELD=COLUMN" env:"FOLDIN_FILE_COLUMN" group:"File layout"`
	Where   []string `help:"Read only the rows where COLUMN=VALUE, or COLUMN!=VALUE, as in 3=play. Repeatable." placeholder:"COLUMN=VALUE" sep:"none" env:"FOLDIN_FILE_WHERE" group:"File layout"`
	Compute []string `help:"Work a field out from the row, such as 'seconds=spin_ms / 1000', as for events. Repeatable." placeholder:"FIELD=EXPRESSION" sep:"none" env:"FOLDIN_FILE_COMPUTE" group:"File layout"`
	Spelling

	SkipOutliers bool `kong:"-"` // a command sets it, not the user
}

// Spelling is the part of Layout that says how cells and their values are written.
type Spelling struct {
	NoHeader  bool   `help:"The first row is data. Number the columns with --column." env:"FOLDIN_FILE_NO_HEADER" group:"File layout"`
	Separator string `help:"What separates cells: any text, or the word tab or space. By default, whichever of , ; | and tab the header uses." placeholder:"TEXT" env:"FOLDIN_FILE_SEPARATOR" group:"File layout"`
	Decimal   string `help:"The decimal mark, point or comma, where the file leaves it open (1.234)." placeholder:"MARK" env:"FOLDIN_FILE_DECIMAL" group:"File layout"`
	DateOrder string `help:"The order of dates, dmy or mdy, where the file leaves it open (01/02/2024)." placeholder:"ORDER" env:"FOLDIN_FILE_DATE_ORDER" group:"File layout"`
}

// Options returns the flags as the file reader takes them.
func (l Layout) Options() files.Options {
	return files.Options{
		Column: l.Column, Where: l.Where, Compute: l.Compute, NoHeader: l.NoHeader, Separator: l.Separator,
		Decimal: l.Decimal, DateOrder: l.DateOrder, SkipOutliers: l.SkipOutliers,
	}
}

// OtherColumns is the flag of a command that serves lists from a catalogue file.
type OtherColumns struct {
	IgnoreOtherColumns bool `env:"-" help:"Go ahead though a column that is not read, such as countries, may say where games are offered."`
}

// Source is the flags of a command that works on files instead of Redis.
type Source struct {
	History string `help:"History file or folder: player_id, game_id and, unless a row is one round, one of rounds, seconds, minutes, hours. - is standard input." placeholder:"FILE"`
	Games   string `help:"Catalogue file, for names, categories and speeds." placeholder:"FILE"`
	Layout
}

// Files returns the files that the flags name.
func (s Source) Files() files.Source {
	return files.Source{History: s.History, Games: s.Games, Options: s.Options()}
}
