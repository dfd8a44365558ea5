// Rectify writes the assembly for a network's hidden units.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"foldin/internal/kernel/gen/asm"
)

func main() {
	ConstraintExpr("!noasm")
	asm.Func("wherePositiveAVX2", "func(dst, a, test []float32)", "sets dst[i] to a[i] if test[i] > 0, and to 0 otherwise.")
	dst, a, test, zero := asm.Base("dst"), asm.Base("a"), asm.Base("test"), asm.Zero()
	i := asm.Int(0)
	at := func(base reg.Register) Mem { return Mem{Base: base, Index: i, Scale: 4} }
	asm.For(i, asm.Len("dst"), 8, func() {
		const lessThan = 0x11 // false for NaN
		v := YMM()
		VCMPPS(U8(lessThan), at(test), zero, v)
		VANDPS(at(a), v, v)
		VMOVUPS(v, at(dst))
	})
	asm.End()
	Generate()
}
