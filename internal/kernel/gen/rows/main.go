// Rows writes the assembly for the kernels on chosen rows of a matrix.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"foldin/internal/kernel/gen/asm"
)

func main() {
	ConstraintExpr("!noasm")
	dots()
	combine()
	sumPairs()
	scatter()
	drain()
	prefetch()
	Generate()
}

// rowAt returns the address of row rows[i+skip].
func rowAt(data, rows, i, strideBytes reg.Register, skip int) reg.Register {
	row := GP64()
	MOVLQSX(Mem{Base: rows, Index: i, Scale: 4, Disp: 4 * skip}, row)
	IMULQ(strideBytes, row)
	ADDQ(data, row)
	return row
}

func lenBytes(name string) reg.Register {
	n := asm.Len(name)
	SHLQ(U8(2), n)
	return n
}

// dots takes the rows four at a time, and then singly.
func dots() {
	asm.Func("dotsAVX2", "func(dst, data []float32, rows []int32, x []float32)", "sets dst[i] = row(rows[i])·x.")
	data, rows, x, stride := asm.Base("data"), asm.Base("rows"), asm.Base("x"), lenBytes("x")
	i := asm.Int(0)
	products := func(count int) []reg.VecVirtual {
		var row []reg.Register
		var sums []reg.VecVirtual
		for r := range count {
			row, sums = append(row, rowAt(data, rows, i, stride, r)), append(sums, asm.Zero())
		}
		at, v := asm.Int(0), YMM()
		asm.For(at, stride, 32, func() {
			VMOVUPS(Mem{Base: x, Index: at, Scale: 1}, v)
			for r := range count {
				VFMADD231PS(Mem{Base: row[r], Index: at, Scale: 1}, v, sums[r])
			}
		})
		return sums
	}
	dst, end := Mem{Base: asm.Base("dst"), Index: i, Scale: 4}, asm.Len("rows")
	ANDQ(I32(-4), end)
	asm.For(i, end, 4, func() { VMOVUPS(asm.Sum4(products(4)), dst) })
	Load(Param("rows").Len(), end)
	asm.For(i, end, 1, func() { VMOVSS(asm.Sum(products(1)[0]), dst) })
	asm.End()
}

// combine holds up to eight vectors of dst in registers while it runs down the rows.
func combine() {
	asm.Func("combineAVX2", "func(dst, data []float32, rows []int32, weights []float32)", "adds Σ weights[i]·row(rows[i]) to dst.")
	dst, data, rows, weights := asm.Base("dst"), asm.Base("data"), asm.Base("rows"), asm.Base("weights")
	n, stride := asm.Len("rows"), lenBytes("dst")
	asm.Panels(asm.Copy(stride), 8, func(width int) {
		sums := make([]reg.VecVirtual, width)
		for v := range sums {
			sums[v] = YMM()
			VMOVUPS(Mem{Base: dst, Disp: 32 * v}, sums[v])
		}
		i, weight := asm.Int(0), YMM()
		asm.For(i, n, 1, func() {
			row := rowAt(data, rows, i, stride, 0)
			VBROADCASTSS(Mem{Base: weights, Index: i, Scale: 4}, weight)
			for v := range sums {
				VFMADD231PS(Mem{Base: row, Disp: 32 * v}, weight, sums[v])
			}
		})
		for v := range sums {
			VMOVUPS(sums[v], Mem{Base: dst, Disp: 32 * v})
		}
		ADDQ(I32(32*width), dst)
		ADDQ(I32(32*width), data)
	})
	asm.End()
}

func sumPairs() {
	asm.Func("sumPairsAVX2", "func(sumA, squares, sumB []float32, table []uint32, rows []int32, weights []float32)",
		"sets sumA[j] = Σ a, squares[j] = Σ max(a, 0)² and sumB[j] = Σ b over the weighted pairs in column j of the rows.")
	const width = 3
	table, rows, n, stride := asm.Base("table"), asm.Base("rows"), asm.Len("rows"), lenBytes("sumA")
	weights, zero, high := asm.Base("weights"), asm.Zero(), asm.Zero()
	VPCMPEQD(high, high, high)
	VPSLLD(U8(16), high, high)
	at := asm.Int(0)
	asm.For(at, stride, 32*width, func() {
		var sums [width][3]reg.VecVirtual
		for v := range sums {
			sums[v] = [3]reg.VecVirtual{asm.Zero(), asm.Zero(), asm.Zero()}
		}
		i := asm.Int(0)
		asm.For(i, n, 1, func() {
			row, weight := rowAt(table, rows, i, stride, 0), YMM()
			VBROADCASTSS(Mem{Base: weights, Index: i, Scale: 4}, weight)
			// The processor follows too few rows at once, and between events the table leaves its cache.
			PREFETCHT0(Mem{Base: row, Disp: 2 * 32 * width})
			PREFETCHT0(Mem{Base: row, Disp: 2*32*width + 64})
			for v, sum := range sums {
				a, b := YMM(), YMM()
				VMOVDQU(Mem{Base: row, Disp: 32 * v}, b)
				VPAND(high, b, a)
				VPSLLD(U8(16), b, b)
				VMULPS(weight, a, a)
				VADDPS(a, sum[0], sum[0])
				VPMAXSD(zero, a, a)
				VFMADD231PS(a, a, sum[1])
				VFMADD231PS(weight, b, sum[2])
			}
		})
		for s, name := range []string{"sumA", "squares", "sumB"} {
			dst := asm.Base(name)
			for v, sum := range sums {
				VMOVUPS(sum[s], Mem{Base: dst, Index: at, Scale: 1, Disp: 32 * v})
			}
		}
		ADDQ(I32(32*width), table)
	})
	asm.End()
}

// constant returns a vector of four words.
func constant(name string, words ...uint32) reg.VecVirtual {
	data, v := GLOBL(name, RODATA|NOPTR), XMM()
	for i, word := range words {
		DATA(4*i, U32(word))
	}
	VMOVDQU(data, v)
	return v
}

// scatter adds (a, a, b, 0) times (weight, max(a, 0)·weight², weight, 0) to a
// column's cell, which is one load and one store for all three sums.
func scatter() {
	asm.Func("scatterAVX2", "func(cells []float32, row []uint32, columns []int32, weight float32)",
		"adds the weighted a, max(a, 0)² and b of each pair to the four floats of its column.")
	const high, low, none = 0x0302ffff, 0x0100ffff, 0xffffffff // bytes to take; 0xff gives zero
	cells, row, columns := asm.Base("cells"), asm.Base("row"), asm.Base("columns")
	spread, weight, zero := constant("spreadPair", high, high, low, none), asm.Broadcast("weight").AsX(), asm.Zero().AsX()
	plain, square := XMM(), XMM()
	VBLENDPS(U8(0b0101), weight, zero, plain)
	VMULPS(weight, weight, square)
	VBLENDPS(U8(0b0010), square, zero, square)
	i := asm.Int(0)
	asm.For(i, asm.Len("columns"), 1, func() {
		at, pair, scale := GP64(), XMM(), XMM()
		MOVLQSX(Mem{Base: columns, Index: i, Scale: 4}, at)
		ADDQ(at, at)
		cell := Mem{Base: cells, Index: at, Scale: 8}
		VBROADCASTSS(Mem{Base: row, Index: i, Scale: 4}, pair)
		VPSHUFB(spread, pair, pair)
		VMULPS(square, pair, scale)
		VMAXPS(plain, scale, scale)
		VFMADD213PS(cell, scale, pair)
		VMOVUPS(pair, cell)
	})
	asm.End()
}

func prefetch() {
	asm.Func("prefetchAVX2", "func(table []uint32, start, columns, rows []int32)", "asks for the sparse rows to be brought into the cache.")
	table, start, columns, rows := asm.Base("table"), asm.Base("start"), asm.Base("columns"), asm.Base("rows")
	i := asm.Int(0)
	asm.For(i, asm.Len("rows"), 1, func() {
		at, end := GP64(), GP64()
		MOVLQSX(Mem{Base: rows, Index: i, Scale: 4}, at)
		MOVLQSX(Mem{Base: start, Index: at, Scale: 4, Disp: 4}, end)
		MOVLQSX(Mem{Base: start, Index: at, Scale: 4}, at)
		asm.For(at, end, 16, func() {
			PREFETCHT1(Mem{Base: table, Index: at, Scale: 4})
			PREFETCHT1(Mem{Base: columns, Index: at, Scale: 4})
		})
	})
	RET()
}

// drain transposes eight cells at a time.
func drain() {
	asm.Func("drainAVX2", "func(sumA, squares, sumB, cells []float32)", "moves each column's cell into the three sums, and leaves zeros.")
	sums, cells := []reg.Register{asm.Base("sumA"), asm.Base("squares"), asm.Base("sumB")}, asm.Base("cells")
	i, zero := asm.Int(0), asm.Zero()
	asm.For(i, asm.Len("sumA"), 8, func() {
		var v [4]reg.VecVirtual // cells c and c + 4
		for c := range v {
			v[c] = YMM()
			VMOVUPS(Mem{Base: cells, Disp: 16 * c}, v[c].AsX())
			VINSERTF128(U8(1), Mem{Base: cells, Disp: 16 * (c + 4)}, v[c], v[c])
		}
		for c := range v {
			VMOVUPS(zero, Mem{Base: cells, Disp: 32 * c})
		}
		front, back := YMM(), YMM()
		VUNPCKLPS(v[1], v[0], front)
		VUNPCKLPS(v[3], v[2], back)
		VUNPCKHPS(v[1], v[0], v[1])
		VUNPCKHPS(v[3], v[2], v[3])
		VUNPCKLPD(v[3], v[1], v[2])
		VUNPCKLPD(back, front, v[0])
		VUNPCKHPD(back, front, v[1])
		for s, sum := range sums {
			VMOVUPS(v[s], Mem{Base: sum, Index: i, Scale: 4})
		}
		ADDQ(I32(128), cells)
	})
	asm.End()
}
