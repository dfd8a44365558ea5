//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// ADD_PAIRS adds four pairs, times the weight in V8, to their three sums. V28 is zeros,
// and V29 the upper half of each float.
#define ADD_PAIRS(pairs, sumA, squares, sumB) \
	VAND  V29.B16, pairs.B16, V4.B16 \
	VSHL  $16, pairs.S4, V5.S4 \
	VFMUL V8.S4, V4.S4, V4.S4 \
	VFMLA V8.S4, V5.S4, sumB.S4 \
	VFADD V4.S4, sumA.S4, sumA.S4 \
	VFMAX V28.S4, V4.S4, V5.S4 \
	VFMLA V4.S4, V5.S4, squares.S4

// sumA[j] = Σ a, squares[j] = Σ max(a, 0)² and sumB[j] = Σ b, for 12 columns at a time.
//
// func sumPairsNEON(sumA, squares, sumB []float32, table []uint32, rows []int32, weights []float32)
TEXT ·sumPairsNEON(SB), NOSPLIT, $0-144
	MOVD sumA_base+0(FP), R0
	MOVD sumA_len+8(FP), R3     // columns left
	MOVD squares_base+24(FP), R1
	MOVD sumB_base+48(FP), R2
	MOVD table_base+72(FP), R4  // moves along the first row
	LSL  $2, R3, R5             // bytes in a row
	ZERO(V28)
	MOVW $0xffff0000, R6
	VDUP R6, V29.S4
	CBZ  R3, done

columns:
	MOVD rows_base+96(FP), R6
	MOVD rows_len+104(FP), R7
	MOVD weights_base+120(FP), R8
	ZERO4(V16, V17, V18, V19)
	ZERO4(V20, V21, V22, V23)
	ZERO(V24)
	CBZ  R7, store

row:
	MOVW.P  4(R6), R9
	MADD    R5, R4, R9, R9
	VLD1R.P 4(R8), [V8.S4]
	VLD1    (R9), [V0.S4, V1.S4, V2.S4]
	ADD_PAIRS(V0, V16, V19, V22)
	ADD_PAIRS(V1, V17, V20, V23)
	ADD_PAIRS(V2, V18, V21, V24)
	SUB     $1, R7
	CBNZ    R7, row

store:
	VST1.P [V16.S4, V17.S4, V18.S4], 48(R0)
	VST1.P [V19.S4, V20.S4, V21.S4], 48(R1)
	VST1.P [V22.S4, V23.S4, V24.S4], 48(R2)
	ADD    $48, R4
	SUBS   $12, R3
	BGT    columns

done:
	RET

// ADD_CELL adds v to the four floats of a column.
#define ADD_CELL(column, v) \
	ADD   column<<4, R0, column \
	VLD1  (column), [V6.S4] \
	VFADD v.S4, V6.S4, V6.S4 \
	VST1  [V6.S4], (column)

// TO_CELLS turns the pairs in V0 into a vector each, V0 to V3: a, max(a, 0)² and b, and b again to fill it.
#define TO_CELLS \
	VAND  V29.B16, V0.B16, V4.B16 \
	VSHL  $16, V0.S4, V5.S4 \
	VFMUL V8.S4, V4.S4, V4.S4 \
	VFMUL V8.S4, V5.S4, V5.S4 \
	VFMAX V28.S4, V4.S4, V6.S4 \
	VFMUL V4.S4, V6.S4, V6.S4 \
	VZIP1 V6.S4, V4.S4, V16.S4 \
	VZIP2 V6.S4, V4.S4, V17.S4 \
	VZIP1 V5.S4, V5.S4, V18.S4 \
	VZIP2 V5.S4, V5.S4, V19.S4 \
	VZIP1 V18.D2, V16.D2, V0.D2 \
	VZIP2 V18.D2, V16.D2, V1.D2 \
	VZIP1 V19.D2, V17.D2, V2.D2 \
	VZIP2 V19.D2, V17.D2, V3.D2

// Adds the weighted a, max(a, 0)² and b of each pair to the first three floats of its column.
//
// func scatterNEON(cells []float32, row []uint32, columns []int32, weight float32)
TEXT ·scatterNEON(SB), NOSPLIT, $0-76
	MOVD cells_base+0(FP), R0
	MOVD row_base+24(FP), R1
	MOVD columns_base+48(FP), R2
	MOVD columns_len+56(FP), R3
	SPLAT(weight+72(FP), F8, V8)
	ZERO(V28)
	MOVW $0xffff0000, R4
	VDUP R4, V29.S4
	LSR  $2, R3, R8
	AND  $3, R3
	CBZ  R8, rest

four:
	VLD1.P  16(R1), [V0.S4]
	LDPSW.P 8(R2), (R4, R5)
	LDPSW.P 8(R2), (R6, R7)
	TO_CELLS
	ADD_CELL(R4, V0)
	ADD_CELL(R5, V1)
	ADD_CELL(R6, V2)
	ADD_CELL(R7, V3)
	SUB     $1, R8
	CBNZ    R8, four

rest:
	CBZ     R3, done
	VLD1R.P 4(R1), [V0.S4]
	MOVW.P  4(R2), R4
	TO_CELLS
	ADD_CELL(R4, V0)
	SUB     $1, R3
	B       rest

done:
	RET

// Moves each column's cell into the three sums, and leaves zeros.
//
// func drainNEON(sumA, squares, sumB, cells []float32)
TEXT ·drainNEON(SB), NOSPLIT, $0-96
	MOVD sumA_base+0(FP), R0
	MOVD sumA_len+8(FP), R4
	MOVD squares_base+24(FP), R1
	MOVD sumB_base+48(FP), R2
	MOVD cells_base+72(FP), R3
	ZERO4(V4, V5, V6, V7)
	CBZ  R4, done

four:
	VLD4   (R3), [V0.S4, V1.S4, V2.S4, V3.S4]
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R3)
	VST1.P [V0.S4], 16(R0)
	VST1.P [V1.S4], 16(R1)
	VST1.P [V2.S4], 16(R2)
	SUBS   $4, R4
	BGT    four

done:
	RET
