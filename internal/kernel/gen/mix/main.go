// Mix writes the assembly for the terms of a blended score.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"foldin/internal/kernel/gen/asm"
)

func main() {
	ConstraintExpr("!noasm")
	log1p()
	mixLogs()
	mix()
	Generate()
}

func constant(x float32) reg.VecVirtual {
	word, v := GP32(), YMM()
	MOVL(U32(math.Float32bits(x)), word)
	VMOVD(word, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func log1p() {
	asm.Func("log1pAVX2", "func(v []float32, scale float32)", "sets v[i] = ln(max(1 + scale·v[i], 1/64)).")
	v, scale := asm.Base("v"), asm.Broadcast("scale")
	one, least, root, ln2 := constant(1), constant(1.0/64), constant(math.Sqrt2/2), constant(math.Ln2)
	series := []reg.VecVirtual{constant(2.0 / 7), constant(2.0 / 5), constant(2.0 / 3), constant(2)}
	i := asm.Int(0)
	asm.For(i, asm.Len("v"), 8, func() {
		cell, x, exponent, t, sum := Mem{Base: v, Index: i, Scale: 4}, YMM(), YMM(), YMM(), YMM()
		VMOVUPS(cell, x)
		VFMADD213PS(one, scale, x)
		VMAXPS(least, x, x)
		VPSUBD(root, x, exponent)
		VPSRAD(U8(23), exponent, exponent)
		VPSLLD(U8(23), exponent, t)
		VPSUBD(t, x, x)
		VADDPS(one, x, t)
		VSUBPS(one, x, x)
		VDIVPS(t, x, x)
		VMULPS(x, x, t)
		VMOVAPS(series[0], sum)
		for _, c := range series[1:] {
			VFMADD213PS(c, t, sum)
		}
		VMULPS(x, sum, sum)
		VCVTDQ2PS(exponent, exponent)
		VFMADD231PS(ln2, exponent, sum)
		VMOVUPS(sum, cell)
	})
	asm.End()
}

func mixLogs() {
	asm.Func("mixLogsAVX2", "func(dst, base, a, b []float32, wa, wb float32, rows [4][]float32, weights, scales [4]float32)",
		"sets dst[i] = base[i] + wa·a[i] + wb·√b[i], and adds for each row its weight times the bits of max(1 + scale·row[i], 1/64), less those of 1.")
	dst, base, a, b := asm.Base("dst"), asm.Base("base"), asm.Base("a"), asm.Base("b")
	wa, wb, one, least := asm.Broadcast("wa"), asm.Broadcast("wb"), constant(1), constant(1.0/64)
	var rows []reg.Register
	var weights, scales []reg.VecVirtual
	for k := range 4 {
		rows = append(rows, Load(Param("rows").Index(k).Base(), GP64()))
		weights, scales = append(weights, asm.BroadcastOf(Param("weights").Index(k))), append(scales, asm.BroadcastOf(Param("scales").Index(k)))
	}
	i := asm.Int(0)
	at := func(base reg.Register) Mem { return Mem{Base: base, Index: i, Scale: 4} }
	asm.For(i, asm.Len("dst"), 8, func() {
		sum, x := YMM(), YMM()
		VSQRTPS(at(b), sum)
		VFMADD213PS(at(base), wb, sum)
		VFMADD231PS(at(a), wa, sum)
		for k, row := range rows {
			VMOVUPS(at(row), x)
			VFMADD213PS(one, scales[k], x)
			VMAXPS(least, x, x)
			VPSUBD(one, x, x)
			VCVTDQ2PS(x, x)
			VFMADD231PS(x, weights[k], sum)
		}
		VMOVUPS(sum, at(dst))
	})
	asm.End()
}

func mix() {
	asm.Func("mixAVX2", "func(dst, a, b, c, d []float32, wa, wb, wc, wd float32)", "sets dst[i] = wa·a[i] + wb·√b[i] + wc·c[i] + wd·d[i].")
	dst, a, b, c, d := asm.Base("dst"), asm.Base("a"), asm.Base("b"), asm.Base("c"), asm.Base("d")
	wa, wb, wc, wd := asm.Broadcast("wa"), asm.Broadcast("wb"), asm.Broadcast("wc"), asm.Broadcast("wd")
	i := asm.Int(0)
	at := func(base reg.Register) Mem { return Mem{Base: base, Index: i, Scale: 4} }
	asm.For(i, asm.Len("dst"), 8, func() {
		sum := YMM()
		VSQRTPS(at(b), sum)
		VMULPS(wb, sum, sum)
		VFMADD231PS(at(a), wa, sum)
		VFMADD231PS(at(c), wc, sum)
		VFMADD231PS(at(d), wd, sum)
		VMOVUPS(sum, at(dst))
	})
	asm.End()
}
