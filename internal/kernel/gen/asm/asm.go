// Package asm holds the idioms that the kernel generators share.
package asm

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Func starts a function that keeps none of its arguments.
func Func(name, signature, doc string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
	Doc(name + " " + doc)
}

// End ends a function that used 256-bit registers.
func End() {
	VZEROUPPER()
	RET()
}

// Base loads the address of a slice argument.
func Base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// Len loads the length of a slice argument.
func Len(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

// Arg loads an int argument.
func Arg(name string) reg.Register { return Load(Param(name), GP64()) }

// Broadcast loads a float32 argument into every lane.
func Broadcast(name string) reg.VecVirtual { return BroadcastOf(Param(name)) }

// BroadcastOf is Broadcast for a part of an argument.
func BroadcastOf(part gotypes.Component) reg.VecVirtual {
	v := YMM()
	arg, err := part.Resolve()
	if err != nil {
		panic(err)
	}
	VBROADCASTSS(arg.Addr, v)
	return v
}

// Int returns a new register that holds n.
func Int(n int) reg.GPVirtual {
	r := GP64()
	MOVQ(I32(n), r)
	return r
}

// Copy returns a new register that holds the value of from.
func Copy(from Op) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

// Zero returns a new vector of zeros.
func Zero() reg.VecVirtual { return AVX2.Zero() }

// Sum adds up the lanes of v, which it overwrites, into the first.
func Sum(v reg.VecVirtual) reg.Register {
	t := XMM()
	VEXTRACTF128(U8(1), v, t)
	VADDPS(t, v.AsX(), v.AsX())
	VMOVHLPS(v.AsX(), v.AsX(), t)
	VADDPS(t, v.AsX(), v.AsX())
	VMOVSHDUP(v.AsX(), t)
	VADDSS(t, v.AsX(), v.AsX())
	return v.AsX()
}

var labels int

// NewLabel returns a label name that no other place uses.
func NewLabel(hint string) string {
	labels++
	return fmt.Sprint(hint, labels)
}

// For emits "for ; i < end; i += step { body }".
func For(i reg.Register, end Op, step int, body func()) {
	loop, done := NewLabel("loop"), NewLabel("done")
	CMPQ(i, end)
	JGE(LabelRef(done))
	Label(loop)
	body()
	ADDQ(I32(step), i)
	CMPQ(i, end)
	JL(LabelRef(loop))
	Label(done)
}

// Sum4 adds up the lanes of each of four vectors, which it overwrites, into the
// four lanes of the result.
func Sum4(v []reg.VecVirtual) reg.Register {
	t := YMM()
	for i := 0; i < 4; i += 2 {
		VUNPCKHPS(v[i+1], v[i], t)
		VUNPCKLPS(v[i+1], v[i], v[i])
		VADDPS(t, v[i], v[i])
	}
	VUNPCKHPD(v[2], v[0], t)
	VUNPCKLPD(v[2], v[0], v[0])
	VADDPS(t, v[0], v[0])
	VEXTRACTF128(U8(1), v[0], t.AsX())
	VADDPS(t.AsX(), v[0].AsX(), v[0].AsX())
	return v[0].AsX()
}

// Panels is ISA.Panels for AVX2.
func Panels(bytes reg.Register, widest int, body func(width int)) { AVX2.Panels(bytes, widest, body) }
