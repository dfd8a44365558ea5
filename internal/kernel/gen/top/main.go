// Top writes the assembly for choosing the largest values.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"foldin/internal/kernel/gen/asm"
)

const lessThan, lessOrEqual = U8(0x11), U8(0x12) // false for NaN

func main() {
	ConstraintExpr("!noasm")
	maxima()
	countGreater()
	atLeast()
	Generate()
}

func maxima() {
	asm.Func("maximaAVX2", "func(dst, values []float32)", "raises dst[i mod len(dst)] to values[i].")
	dst, groups, values, n := asm.Base("dst"), asm.Len("dst"), asm.Base("values"), asm.Len("values")
	group := asm.Int(0)
	asm.For(group, groups, 8, func() {
		best, v, i := YMM(), YMM(), asm.Copy(group)
		VMOVUPS(Mem{Base: dst, Index: group, Scale: 4}, best)
		asm.For(i, n, 0, func() {
			VMOVUPS(Mem{Base: values, Index: i, Scale: 4}, v)
			VMAXPS(best, v, best) // keeps best if v is NaN
			ADDQ(groups, i)
		})
		VMOVUPS(best, Mem{Base: dst, Index: group, Scale: 4})
	})
	asm.End()
}

func countGreater() {
	asm.Func("countGreaterAVX2", "func(dst []int32, values []float32)", "sets dst[i] to the number of values above values[i]. Both have room for whole vectors.")
	dst, values, n := asm.Base("dst"), asm.Base("values"), asm.Len("values")
	own, bytes := asm.Copy(values), asm.Copy(n)
	ADDQ(I32(7), bytes)
	ANDQ(I32(-8), bytes)
	SHLQ(U8(2), bytes)
	asm.Panels(bytes, 6, func(width int) {
		var counts, v []reg.VecVirtual
		for i := range width {
			counts, v = append(counts, asm.Zero()), append(v, YMM())
			VMOVUPS(Mem{Base: own, Disp: 32 * i}, v[i])
		}
		other, greater, j := YMM(), YMM(), asm.Int(0)
		asm.For(j, n, 1, func() {
			VBROADCASTSS(Mem{Base: values, Index: j, Scale: 4}, other)
			for i := range width {
				VCMPPS(lessThan, other, v[i], greater)
				VPSUBD(greater, counts[i], counts[i])
			}
		})
		for i := range width {
			VMOVDQU(counts[i], Mem{Base: dst, Disp: 32 * i})
		}
		ADDQ(I32(32*width), own)
		ADDQ(I32(32*width), dst)
	})
	asm.End()
}

func atLeast() {
	// For each mask of eight lanes, the numbers of those that are set, a byte each.
	lanes := GLOBL("setLanes", RODATA|NOPTR)
	for mask := range 256 {
		var packed uint64
		for lane := 7; lane >= 0; lane-- {
			if mask>>lane&1 == 1 {
				packed = packed<<8 | uint64(lane)
			}
		}
		DATA(8*mask, U64(packed))
	}
	asm.Func("atLeastAVX2", "func(dst []int32, values []float32, floor float32) int", "lists in dst each i with values[i] ≥ floor, and returns how many.")
	dst, values, n, floor := asm.Base("dst"), asm.Base("values"), asm.Len("values"), asm.Broadcast("floor")
	table, count, i, base, step := GP64(), asm.Int(0), asm.Int(0), asm.Zero(), YMM()
	LEAQ(lanes, table)
	VMOVQ(asm.Int(8), step.AsX())
	VPBROADCASTD(step.AsX(), step)
	asm.For(i, n, 8, func() {
		v, mask := YMM(), GP64()
		VCMPPS(lessOrEqual, Mem{Base: values, Index: i, Scale: 4}, floor, v)
		VMOVMSKPS(v, mask.As32())
		VPMOVZXBD(Mem{Base: table, Index: mask, Scale: 8}, v)
		VPADDD(base, v, v)
		VMOVDQU(v, Mem{Base: dst, Index: count, Scale: 4})
		POPCNTQ(mask, mask)
		ADDQ(mask, count)
		VPADDD(step, base, base)
	})
	Store(count, ReturnIndex(0))
	asm.End()
}
