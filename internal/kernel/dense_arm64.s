//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// LOAD_A fills V4 to V7 with the next cell of each of four rows of a.
#define LOAD_A \
	VLD1R.P (R12)(R4), [V4.S4] \
	VLD1R.P (R13)(R4), [V5.S4] \
	VLD1R.P (R14)(R4), [V6.S4] \
	VLD1R.P (R15)(R4), [V7.S4]

// c[i·cStride + j] += Σₚ a[i·aRow + p·aStep]·b[p·bStride + j], with four rows by 16 or 8
// columns of c in registers. No size is 0, rows is a multiple of 4, and cols of 8.
//
// func productNEON(c []float32, cStride int, a []float32, aRow, aStep int, b []float32, bStride, rows, cols, depth int)
TEXT ·productNEON(SB), NOSPLIT, $0-128
	MOVD c_base+0(FP), R0
	MOVD cStride+24(FP), R1
	MOVD a_base+32(FP), R2
	MOVD aRow+56(FP), R3
	MOVD aStep+64(FP), R4
	MOVD bStride+96(FP), R5
	MOVD rows+104(FP), R6
	LSL  $2, R1             // from here on, strides are in bytes
	LSL  $2, R3
	LSL  $2, R4
	LSL  $2, R5

rows:
	MOVD R0, R7             // the tile's place in c
	MOVD b_base+72(FP), R8  // and in b
	MOVD cols+112(FP), R9

tile:
	MOVD   R2, R12
	ADD    R3, R12, R13
	ADD    R3, R13, R14
	ADD    R3, R14, R15
	MOVD   R8, R10
	MOVD   depth+120(FP), R11
	MOVD   R7, R19
	MOVD   R7, R20
	TBNZ   $3, R9, eight
	VLD1.P (R19)(R1), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1.P (R19)(R1), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD1.P (R19)(R1), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1.P (R19)(R1), [V28.S4, V29.S4, V30.S4, V31.S4]

step16:
	LOAD_A
	VLD1.P (R10)(R5), [V0.S4, V1.S4, V2.S4, V3.S4]
	ADD4(V4, V0, V1, V2, V3, V16, V17, V18, V19)
	ADD4(V5, V0, V1, V2, V3, V20, V21, V22, V23)
	ADD4(V6, V0, V1, V2, V3, V24, V25, V26, V27)
	ADD4(V7, V0, V1, V2, V3, V28, V29, V30, V31)
	SUB    $1, R11
	CBNZ   R11, step16
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R20)(R1)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R20)(R1)
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R20)(R1)
	VST1.P [V28.S4, V29.S4, V30.S4, V31.S4], (R20)(R1)
	MOVD   $16, R11
	B      advance

eight:
	VLD1.P (R19)(R1), [V16.S4, V17.S4]
	VLD1.P (R19)(R1), [V20.S4, V21.S4]
	VLD1.P (R19)(R1), [V24.S4, V25.S4]
	VLD1.P (R19)(R1), [V28.S4, V29.S4]

step8:
	LOAD_A
	VLD1.P (R10)(R5), [V0.S4, V1.S4]
	ADD2(V4, V0, V1, V16, V17)
	ADD2(V5, V0, V1, V20, V21)
	ADD2(V6, V0, V1, V24, V25)
	ADD2(V7, V0, V1, V28, V29)
	SUB    $1, R11
	CBNZ   R11, step8
	VST1.P [V16.S4, V17.S4], (R20)(R1)
	VST1.P [V20.S4, V21.S4], (R20)(R1)
	VST1.P [V24.S4, V25.S4], (R20)(R1)
	VST1.P [V28.S4, V29.S4], (R20)(R1)
	MOVD   $8, R11

advance:
	ADD  R11<<2, R7
	ADD  R11<<2, R8
	SUBS R11, R9
	BGT  tile
	ADD  R1<<2, R0
	ADD  R3<<2, R2
	SUBS $4, R6
	BGT  rows
	RET

// The Cholesky factor, row by row, and then the back substitution, as in solveGo. A row
// is taken from the vector that holds its diagonal cell, to the one with the right side.
// x starts as zeros, and its length n is a multiple of 4.
//
//	R0 x    R1 n    R2 a    R3 bytes in a row    R4 i    R5 row i    R6 4·(i &^ 3)    R7 4·(n + 4)
//
// func solveNEON(x, a []float32, stride int)
TEXT ·solveNEON(SB), NOSPLIT, $0-56
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	MOVD a_base+24(FP), R2
	MOVD stride+48(FP), R3
	LSL  $2, R3
	CBZ  R1, done
	MOVD $0, R4
	MOVD R2, R5
	ADD  $4, R1, R7
	LSL  $2, R7

row:
	BIC  $3, R4, R6
	LSL  $2, R6
	MOVD R6, R8     // bytes into the row
	CBZ  R4, scale

	// row[j] −= Σ a[p][i]·a[p][j], over the rows p above
columns:
	ADD  R4<<2, R2, R9
	ADD  R8, R2, R10
	ADD  R8, R5, R11
	MOVD R4, R12
	SUB  R8, R7, R13
	CMP  $64, R13
	BLT  four
	VLD1 (R11), [V0.S4, V1.S4, V2.S4, V3.S4]

above16:
	VLD1R.P (R9)(R3), [V8.S4]
	VLD1.P  (R10)(R3), [V4.S4, V5.S4, V6.S4, V7.S4]
	VFMLS   V8.S4, V4.S4, V0.S4
	VFMLS   V8.S4, V5.S4, V1.S4
	VFMLS   V8.S4, V6.S4, V2.S4
	VFMLS   V8.S4, V7.S4, V3.S4
	SUB     $1, R12
	CBNZ    R12, above16
	VST1    [V0.S4, V1.S4, V2.S4, V3.S4], (R11)
	ADD     $64, R8
	B       more

four:
	VLD1 (R11), [V0.S4]

above4:
	VLD1R.P (R9)(R3), [V8.S4]
	VLD1.P  (R10)(R3), [V4.S4]
	VFMLS   V8.S4, V4.S4, V0.S4
	SUB     $1, R12
	CBNZ    R12, above4
	VST1    [V0.S4], (R11)
	ADD     $16, R8

more:
	CMP R7, R8
	BLT columns

	// row[j] /= √row[i]
scale:
	FMOVS  (R5)(R4<<2), F0
	FSQRTS F0, F0
	FMOVS  $1.0, F8
	FDIVS  F0, F8, F8
	VDUP   V8.S[0], V8.S4
	ADD    R6, R5, R11
	SUB    R6, R7, R12

multiply:
	VLD1   (R11), [V0.S4]
	VFMUL  V8.S4, V0.S4, V0.S4
	VST1.P [V0.S4], 16(R11)
	SUB    $16, R12
	CBNZ   R12, multiply
	ADD    R3, R5
	ADD    $1, R4
	CMP    R1, R4
	BLT    row

	// x[i] = (row[n] − row·x) / row[i], where x is still 0 up to i
back:
	SUB $1, R4
	SUB R3, R5
	BIC $3, R4, R6
	ADD R6<<2, R5, R10
	ADD R6<<2, R0, R11
	SUB R6, R1, R12
	ZERO(V0)

known:
	VLD1.P 16(R10), [V4.S4]
	VLD1.P 16(R11), [V5.S4]
	VFMLA  V4.S4, V5.S4, V0.S4
	SUB    $4, R12
	CBNZ   R12, known
	TOTAL(V0)
	FMOVS  (R10), F1
	FSUBS  F0, F1, F1
	FMOVS  (R5)(R4<<2), F2
	FDIVS  F2, F1, F1
	FMOVS  F1, (R0)(R4<<2)
	CBNZ   R4, back

done:
	RET
