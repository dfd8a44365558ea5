//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// DOT sets F0 to the product of the R2 floats at R0 and at R1. R2 is a multiple of 8.
// It has labels, so a function can use it once.
#define DOT \
	ZERO(V0); ZERO(V1) \
	TBZ    $3, R2, whole \
	VLD1.P 32(R0), [V4.S4, V5.S4] \
	VLD1.P 32(R1), [V8.S4, V9.S4] \
	VFMUL  V4.S4, V8.S4, V0.S4 \
	VFMUL  V5.S4, V9.S4, V1.S4 \
whole: \
	LSR    $4, R2, R3 \
	CBZ    R3, total \
sixteen: \
	VLD1.P 64(R0), [V4.S4, V5.S4, V6.S4, V7.S4] \
	VLD1.P 64(R1), [V8.S4, V9.S4, V10.S4, V11.S4] \
	VFMLA  V4.S4, V8.S4, V0.S4 \
	VFMLA  V5.S4, V9.S4, V1.S4 \
	VFMLA  V6.S4, V10.S4, V0.S4 \
	VFMLA  V7.S4, V11.S4, V1.S4 \
	SUB    $1, R3 \
	CBNZ   R3, sixteen \
total: \
	VFADD  V1.S4, V0.S4, V0.S4 \
	TOTAL(V0)

// func dotNEON(a, b []float32) float32
TEXT ·dotNEON(SB), NOSPLIT, $0-52
	MOVD  a_base+0(FP), R0
	MOVD  a_len+8(FP), R2
	MOVD  b_base+24(FP), R1
	DOT
	FMOVS F0, ret+48(FP)
	RET

// dst[i] = row(rows[i])·x
//
// func dotsNEON(dst, data []float32, rows []int32, x []float32)
TEXT ·dotsNEON(SB), NOSPLIT, $0-96
	MOVD dst_base+0(FP), R4
	MOVD data_base+24(FP), R5
	MOVD rows_base+48(FP), R6
	MOVD rows_len+56(FP), R7
	MOVD x_base+72(FP), R8
	MOVD x_len+80(FP), R2
	LSL  $2, R2, R9           // bytes in a row
	CBZ  R7, done

row:
	MOVW.P  4(R6), R0
	MADD    R9, R5, R0, R0
	MOVD    R8, R1
	DOT
	FMOVS.P F0, 4(R4)
	SUB     $1, R7
	CBNZ    R7, row

done:
	RET

// dst[i] = a[i] + scale·b[i]
//
// func addScaledNEON(dst, a []float32, scale float32, b []float32)
TEXT ·addScaledNEON(SB), NOSPLIT, $0-80
	MOVD   dst_base+0(FP), R0
	MOVD   dst_len+8(FP), R3
	MOVD   a_base+24(FP), R1
	MOVD   b_base+56(FP), R2
	SPLAT(scale+48(FP), F8, V8)
	TBZ    $3, R3, whole
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VLD1.P 32(R2), [V4.S4, V5.S4]
	ADD2(V8, V4, V5, V0, V1)
	VST1.P [V0.S4, V1.S4], 32(R0)

whole:
	LSR $4, R3
	CBZ R3, done

sixteen:
	VLD1.P 64(R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R2), [V4.S4, V5.S4, V6.S4, V7.S4]
	ADD4(V8, V4, V5, V6, V7, V0, V1, V2, V3)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	SUB    $1, R3
	CBNZ   R3, sixteen

done:
	RET

// dst[j] += Σ weights[i]·row(rows[i])[j], with some columns of dst in registers at a time.
//
// func combineNEON(dst, data []float32, rows []int32, weights []float32)
TEXT ·combineNEON(SB), NOSPLIT, $0-96
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1    // columns left
	MOVD data_base+24(FP), R2 // moves along the first row
	MOVD rows_len+56(FP), R3
	LSL  $2, R1, R4           // bytes in a row
	CBZ  R3, done

columns:
	CBZ  R1, done
	MOVD rows_base+48(FP), R5
	MOVD weights_base+72(FP), R6
	MOVD R3, R7
	TBNZ $3, R1, eight
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]

row16:
	MOVW.P  4(R5), R8
	MADD    R4, R2, R8, R8
	VLD1R.P 4(R6), [V8.S4]
	VLD1    (R8), [V4.S4, V5.S4, V6.S4, V7.S4]
	ADD4(V8, V4, V5, V6, V7, V0, V1, V2, V3)
	SUB     $1, R7
	CBNZ    R7, row16
	VST1.P  [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	ADD     $64, R2
	SUB     $16, R1
	B       columns

eight:
	VLD1 (R0), [V0.S4, V1.S4]

row8:
	MOVW.P  4(R5), R8
	MADD    R4, R2, R8, R8
	VLD1R.P 4(R6), [V8.S4]
	VLD1    (R8), [V4.S4, V5.S4]
	ADD2(V8, V4, V5, V0, V1)
	SUB     $1, R7
	CBNZ    R7, row8
	VST1.P  [V0.S4, V1.S4], 32(R0)
	ADD     $32, R2
	SUB     $8, R1
	B       columns

done:
	RET
