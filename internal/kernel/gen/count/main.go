// Count writes the assembly for the kernel that places a score among others.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"foldin/internal/kernel/gen/asm"
)

func main() {
	ConstraintExpr("!noasm")
	countAround(asm.AVX2)
	countAround(asm.AVX512)
	Generate()
}

func countAround(isa asm.ISA) {
	const less = 0x11 // false for NaN, and quiet
	asm.Func("countAround"+isa.Name, "func(values []float32, pivot float32) (above, below int)", "counts the values on each side of pivot.")
	values, n, pivot, truth := asm.Base("values"), asm.Len("values"), isa.New(), isa.New()
	VBROADCASTSS(asm.Broadcast("pivot").AsX(), pivot)
	ones := asm.Zero()
	VPCMPEQD(ones, ones, ones) // true is −1
	VPBROADCASTD(ones.AsX(), truth)
	countLess := func(a, b, counts reg.VecVirtual) {
		if isa.Bytes == asm.AVX2.Bytes {
			is := YMM()
			VCMPPS(U8(less), b, a, is)
			VPSUBD(is, counts, counts)
		} else {
			is := K()
			VCMPPS(U8(less), b, a, is)
			VPSUBD(truth, counts, is, counts)
		}
	}
	// Two vectors a turn, so that no sum waits for the one before.
	above, below := [2]reg.VecVirtual{isa.Zero(), isa.Zero()}, [2]reg.VecVirtual{isa.Zero(), isa.Zero()}
	i := asm.Int(0)
	asm.For(i, n, len(above)*isa.Bytes/4, func() {
		for turn := range above {
			v := isa.New()
			VMOVUPS(Mem{Base: values, Index: i, Scale: 4, Disp: turn * isa.Bytes}, v)
			countLess(pivot, v, above[turn])
			countLess(v, pivot, below[turn])
		}
	})
	for result, counts := range [][2]reg.VecVirtual{above, below} {
		VPADDD(counts[1], counts[0], counts[0])
		VCVTDQ2PS(counts[0], counts[0]) // exact up to 2²⁴
		total := GP64()
		VCVTTSS2SIQ(asm.Sum(isa.Narrow(counts[0])), total)
		Store(total, ReturnIndex(result))
	}
	asm.End()
}
