package model

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/bpr"
	"foldin/internal/coplay"
	"foldin/internal/format"
	"foldin/internal/plays"
)

// The stored form is the magic, the format's number in one byte, the sections,
// and the xxHash64 of all that. A section is its size in bytes, as 32 bits, and
// then its content. Numbers are little-endian. The first section is the header,
// as JSON, and the rest are the arrays that body.arrays lists. Format 1 had no
// Sequence, and so lacks the last arrays.
const (
	magic        = "FOLDINM"
	formatNumber = 2
	checksumSize = 8
)

type header struct {
	Settings   Settings         `json:"settings"`
	Info       Info             `json:"info"`
	Confidence plays.Confidence `json:"confidence"`
	Games      []string         `json:"games"`
	Launches   []Launch         `json:"launches,omitempty"`
	Sequence   *sequenceHeader  `json:"sequence,omitempty"`
}

// body is the arrays of a model. Those that its kind lacks are empty.
type body struct {
	speeds         []float64
	share, factors []float32 // factors have no padding
	bpr            bpr.Model
	scalars        []float32 // of bpr
	coPlay         coplay.Table

	sequence       *sequenceHeader
	steps, detours coplay.Table
	trends         []byte
}

// arrays lists the arrays of the format with that number.
func (b *body) arrays(number byte) []array {
	arrays := append([]array{
		arrayOf(&b.speeds), arrayOf(&b.share), arrayOf(&b.factors),
		arrayOf(&b.bpr.Biases), arrayOf(&b.bpr.Variance), arrayOf(&b.bpr.Covariance), arrayOf(&b.scalars),
	}, arraysOf(&b.coPlay)...)
	if number == 1 {
		return arrays
	}
	return slices.Concat(arrays, arraysOf(&b.steps), arraysOf(&b.detours), []array{arrayOf(&b.trends)})
}

func arraysOf(t *coplay.Table) []array {
	return []array{arrayOf(&t.Rates), arrayOf(&t.Start), arrayOf(&t.Columns), arrayOf(&t.Pairs)}
}

// array is a slice of numbers. resize replaces it with one of that many bytes, to decode into.
type array struct {
	values any
	resize func(bytes int) any
}

func arrayOf[T any](values *[]T) array {
	return array{*values, func(bytes int) any {
		var one T
		*values = make([]T, bytes/binary.Size(one))
		return *values
	}}
}

// Sealed returns a copy of m whose version names its time and content.
func (m Model) Sealed() *Model {
	m.name(m.Encode())
	return &m
}

func (m *Model) name(stored []byte) {
	m.Version = fmt.Sprintf("%s-%08x", m.Info.TrainedAt.UTC().Format("20060102T150405Z"), uint32(checksum(stored)))
}

func checksum(stored []byte) uint64 {
	return binary.LittleEndian.Uint64(stored[len(stored)-checksumSize:])
}

// Encode returns the stored form of m.
func (m *Model) Encode() []byte {
	b := body{speeds: m.Speeds, share: m.Share}
	for _, part := range KindNamed(m.Kind).parts {
		if part.heldBy(m) {
			part.save(m, &b)
		}
	}
	// Only a number that is not finite fails, and Decode refuses the empty header.
	head, _ := json.Marshal(header{m.Settings, m.Info, m.Confidence, m.Games, m.Launches, b.sequence})
	sections, size := append([]array{arrayOf(&head)}, b.arrays(formatNumber)...), len(magic)+1+checksumSize
	for _, a := range sections {
		size += 4 + binary.Size(a.values)
	}
	data := append(append(make([]byte, 0, size), magic...), formatNumber)
	for _, a := range sections {
		data = binary.LittleEndian.AppendUint32(data, uint32(binary.Size(a.values)))
		data, _ = binary.Append(data, binary.LittleEndian, a.values) // a slice of numbers cannot fail
	}
	return binary.LittleEndian.AppendUint64(data, xxhash.Sum64(data))
}

// Decode reads what Encode wrote. It refuses a model that is damaged or not fit
// to serve. For one that a later release wrote, the error wraps *format.LaterError.
func Decode(data []byte) (*Model, error) {
	end := len(data) - checksumSize
	switch {
	case end <= len(magic) || !bytes.HasPrefix(data, []byte(magic)):
		return nil, errors.New("this is not a Foldin model")
	case xxhash.Sum64(data[:end]) != checksum(data):
		return nil, errors.New("the model is damaged or cut short: its checksum does not match")
	case data[len(magic)] > formatNumber:
		return nil, &format.LaterError{What: "the model", Found: int(data[len(magic)]), Known: formatNumber}
	case data[len(magic)] == 0:
		return nil, errors.New("this is not a Foldin model")
	}
	m, err := decode(data[len(magic)+1:end], data[len(magic)])
	if _, later := errors.AsType[*format.LaterError](err); later {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the model is unusable: %w", err)
	}
	m.name(data)
	return m, nil
}

var errSections = errors.New("its sections do not fit together")

func decode(data []byte, number byte) (*Model, error) {
	var head []byte
	data, err := readSections(data, arrayOf(&head))
	if err != nil {
		return nil, err
	}
	// The header comes first, so that the further sections of a later release are
	// not taken for damage.
	h, err := decodeHeader(head)
	if err != nil {
		return nil, err
	}
	b := body{sequence: h.Sequence}
	if rest, err := readSections(data, b.arrays(number)...); err != nil || len(rest) > 0 {
		return nil, errSections
	}
	m := &Model{
		Kind: h.Settings.Kind, Games: h.Games, Settings: h.Settings, Info: h.Info,
		Confidence: h.Confidence, Speeds: b.speeds, Share: b.share, Launches: h.Launches,
	}
	for _, part := range KindNamed(m.Kind).parts {
		if err := part.load(m, &b); err != nil {
			return nil, err
		}
	}
	return m, m.Check()
}

// readSections fills each array from the next section, and returns what is left.
func readSections(data []byte, arrays ...array) (rest []byte, err error) {
	for _, a := range arrays {
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return nil, errSections
		}
		size := int(binary.LittleEndian.Uint32(data))
		if read, err := binary.Decode(data[4:], binary.LittleEndian, a.resize(size)); err != nil || read != size {
			return nil, errSections
		}
		data = data[4+size:]
	}
	return data, nil
}

// decodeHeader refuses a field, a kind or a term that this release does not know.
// Serving the model without it would give other lists than the release that wrote it.
func decodeHeader(head []byte) (h header, err error) {
	// Decoding into Weights drops any further terms, so they are also read as slices.
	var loose struct{ Settings struct{ Weights [][]float32 } }
	if err := cmp.Or(json.Unmarshal(head, &h), json.Unmarshal(head, &loose)); err != nil {
		return h, fmt.Errorf("its header: %w", err)
	}
	later := &format.LaterError{What: "the model", Found: formatNumber, Known: formatNumber}
	strict := json.NewDecoder(bytes.NewReader(head))
	strict.DisallowUnknownFields()
	switch err, kind, weights := strict.Decode(new(header)), h.Settings.Kind, loose.Settings.Weights; {
	case err != nil:
		later.Detail = strings.TrimPrefix(err.Error(), "json: ")
	case kind != "" && KindNamed(kind).Name == "":
		later.Detail = fmt.Sprintf("unknown kind %q", kind)
	case len(weights) > Knots || len(weights) > 0 && len(weights[0]) > int(Terms):
		later.Detail = "weights for more terms or history lengths"
	default:
		return h, nil
	}
	return h, later
}
