package playtime

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"foldin/internal/plays"
)

// A saved model is magic, the format's version in one byte, a gob stream of a
// header and an algorithm, and the CRC-32 of all that, big-endian. The names of
// the exported fields in the stream are part of the format.
//
// Format 2 has a summary in place of the histories. A model that has them is still written in format 1.
const (
	magic         = "foldin-playtime\n"
	formatVersion = 2
)

type header struct {
	Kind           string
	Options        Options
	PerHour        float64
	Players, Games []string
	Start          []int
	Game           []int32
	Amounts        []float32
	Disabled       []string
	Summary        *summary
}

// Encode returns the model in the form that Decode reads. It includes the
// players' ids and histories, unless the model came from WithoutHistories.
func (m *Model) Encode() ([]byte, error) {
	d := m.Data
	h := header{m.Kind, m.Options, d.PerHour, d.Players, d.Games, d.Start, d.Game, d.Seconds, nil, nil}
	version := byte(1)
	if !m.HasHistories() {
		version, h.Summary = formatVersion, &summary{*m.scale, m.counts, m.newcomer, m.mean, m.anybody}
	}
	for _, game := range d.Games {
		if d.Catalogue[game].Disabled {
			h.Disabled = append(h.Disabled, game)
		}
	}
	out := bytes.NewBufferString(magic)
	out.WriteByte(version)
	encoder := gob.NewEncoder(out)
	if err := errors.Join(encoder.Encode(h), encoder.Encode(m.algorithm)); err != nil {
		return nil, err
	}
	return seal(out.Bytes()), nil
}

func seal(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }

// Decode returns the model that Encode wrote. It predicts exactly as that did.
func Decode(data []byte) (*Model, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(rest) < 1+crc32.Size {
		return nil, errors.New("not a play-time model")
	}
	if rest[0] < 1 || rest[0] > formatVersion {
		return nil, fmt.Errorf("play-time model of format %d, and this build reads up to format %d", rest[0], formatVersion)
	}
	end := len(data) - crc32.Size
	if crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errors.New("damaged play-time model: wrong checksum")
	}
	m, err := decodeStream(gob.NewDecoder(bytes.NewReader(data[len(magic)+1 : end])))
	if err != nil {
		return nil, fmt.Errorf("damaged play-time model: %w", err)
	}
	return m, nil
}

func decodeStream(decoder *gob.Decoder) (*Model, error) {
	var h header
	if err := decoder.Decode(&h); err != nil {
		return nil, err
	}
	d := Data{&plays.Dataset{Players: h.Players, Games: h.Games, Start: h.Start, Game: h.Game, Seconds: h.Amounts, Catalogue: plays.Catalogue{}}, h.PerHour}
	for _, game := range h.Disabled {
		d.Catalogue[game] = plays.Game{Disabled: true}
	}
	if err := sound(d.wellFormed(), "histories"); err != nil {
		return nil, err
	}
	var m *Model
	var err error
	if h.Summary != nil {
		m, err = h.Summary.model(d, h.Kind, h.Options)
	} else {
		m, _, err = newModel(d, h.Kind, h.Options)
	}
	if err != nil {
		return nil, err
	}
	if err := decoder.Decode(m.algorithm); err != nil {
		return nil, err
	}
	return m, m.algorithm.restore(m)
}

// wellFormed reports whether d keeps the rules of a Dataset, but for empty rows
// and the sign of amounts.
func (d Data) wellFormed() bool {
	if !rising(d.Players) || !rising(d.Games) || !holds(d.Seconds, len(d.Game)) || !finite(d.PerHour) || d.PerHour < 0 ||
		len(d.Start) != len(d.Players)+1 || d.Start[0] != 0 || !slices.IsSorted(d.Start) || d.Start[len(d.Players)] != len(d.Game) {
		return false
	}
	for p := range d.Players {
		if games, _ := d.Row(p); len(games) > 0 && (!rising(games) || games[0] < 0 || int(games[len(games)-1]) >= len(d.Games)) {
			return false
		}
	}
	return true
}

func rising[T string | int32](s []T) bool {
	for i := 1; i < len(s); i++ {
		if s[i-1] >= s[i] {
			return false
		}
	}
	return true
}

// sound returns an error about the named part of a saved model, unless ok.
func sound(ok bool, part string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("its %s are malformed", part)
}
