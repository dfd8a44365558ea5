package asm

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// ISA is an instruction set that one generator can write for.
type ISA struct {
	Name  string
	Bytes int // in a vector
	New   func() reg.VecVirtual
}

// The instruction sets.
var (
	AVX2   = ISA{"AVX2", 32, YMM}
	AVX512 = ISA{"AVX512", 64, ZMM}
)

// Zero returns a new vector of zeros.
func (isa ISA) Zero() reg.VecVirtual {
	v := isa.New()
	VXORPS(v, v, v)
	return v
}

// Narrow returns a 256-bit vector whose lanes have the same sum as v's.
func (isa ISA) Narrow(v reg.VecVirtual) reg.VecVirtual {
	if isa.Bytes == AVX2.Bytes {
		return v
	}
	half := YMM()
	VEXTRACTF32X8(U8(1), v, half)
	VADDPS(v.AsY(), half, half)
	return half
}

// Panels counts down a number of bytes in panels of up to widest vectors, and
// emits the body once for each width.
func (isa ISA) Panels(bytes reg.Register, widest int, body func(width int)) {
	next := NewLabel("panel")
	Label(next)
	for width := widest; width > 0; width-- {
		narrower := NewLabel("narrower")
		CMPQ(bytes, I32(isa.Bytes*width))
		JL(LabelRef(narrower))
		body(width)
		SUBQ(I32(isa.Bytes*width), bytes)
		JG(LabelRef(next))
		Label(narrower)
	}
}
