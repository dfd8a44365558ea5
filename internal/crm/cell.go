package crm

import (
	"regexp"
	"strings"

	"foldin/internal/plays"
)

// textMark goes before an id that a spreadsheet would not keep as it is. That protects players
// too: a sheet that turns 007 into 7 sends the e-mail to somebody else.
const textMark = "'"

const months = `(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|june|july|august|september|october|november|december)`

var (
	// A sheet writes a number of twelve digits or more as 1.23457E+11.
	plainNumber = regexp.MustCompile(`^(0|[1-9]\d{0,10})$`)
	converted   = regexp.MustCompile(`(?i)^(` + strings.Join([]string{
		`\(?[$€£¥]? ?[\d., ]*\d[.,]?(e[-+]?\d+)? ?[%€]?\)?`,                                   // numbers
		`\d{1,4}([-/.: t]\d{1,4})*( ?[ap]m| [ap])?`,                                           // dates, times and fractions
		`\d{1,4}[-/. ]?` + months + `([-/. ]?\d{2,4})?`, months + `[-/. ]?\d{1,4}(,? \d{4})?`, // dates with a month's name
		`true|false|#[a-z/0]+[!?]?`,
	}, "|") + `)$`)
)

// isFormula reports whether a spreadsheet would run text, or take its first character for a mark.
func isFormula(text string) bool {
	return strings.IndexAny(plays.TrimPadding(text), "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "'\t\r\n") == 0
}

// needsMark reports whether a spreadsheet would run an id, or turn it into a number, a date or
// a truth value that is written in another way.
func needsMark(id string) bool {
	return isFormula(id) || !plainNumber.MatchString(id) && converted.MatchString(plays.TrimPadding(id))
}

// appendID appends an id as a cell, and counts it if it needed a mark.
func (j *Job) appendID(dst []byte, id string, s *Summary) []byte {
	if !j.ExactIDs && needsMark(id) {
		s.Marked++
		id = textMark + id
	}
	return appendCell(dst, id)
}

// appendText appends a cell that is only there to be read.
func appendText(dst []byte, text string) []byte {
	if isFormula(text) {
		text = textMark + text
	}
	return appendCell(dst, text)
}

// appendCell also quotes the separators of other countries' spreadsheets.
func appendCell(dst []byte, text string) []byte {
	if !strings.ContainsAny(text, ",;\t\"\r\n") && strings.TrimSpace(text) == text {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}
