//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// Both kernels take a row's pairs four at a time, and give a confidence of 0 to
// those past the row's end. k is a multiple of 16.
//
//	R0 dst    R1 x    R2 start    R3 rows left    R4 index    R5 confidence    R6 data
//	R7 bytes in a row    R8 the next pair    R9 pairs left    R10 to R13 the pairs' rows
//	V28 zeros    V29 ones    V30 0, 1, 2, 3

#define SET_UP \
	LSL   $2, R7 \
	ZERO(V28) \
	SPLAT($1.0, F29, V29) \
	VMOVQ $0x0000000100000000, $0x0000000300000002, V30

#define NEXT_ROW \
	MOVD.P 8(R2), R8 \
	MOVD   (R2), R9 \
	SUB    R8, R9

// DOT_ROW adds the products of 16 floats of a pair's row and of x to two sums.
#define DOT_ROW(row, a, b) \
	VLD1.P 64(row), [V4.S4, V5.S4, V6.S4, V7.S4] \
	VFMLA  V0.S4, V4.S4, a.S4 \
	VFMLA  V1.S4, V5.S4, b.S4 \
	VFMLA  V2.S4, V6.S4, a.S4 \
	VFMLA  V3.S4, V7.S4, b.S4

// LOAD_PAIRS sets V16 to the next four x·y, V24 to their c, and V25 to max(c − 1, 0).
// It leaves R10 to R13 at the ends of their rows.
#define LOAD_PAIRS \
	ADD    R8<<2, R4, R14 \
	LDPSW  (R14), (R10, R11) \
	LDPSW  8(R14), (R12, R13) \
	MADD   R7, R6, R10, R10 \
	MADD   R7, R6, R11, R11 \
	MADD   R7, R6, R12, R12 \
	MADD   R7, R6, R13, R13 \
	ZERO4(V16, V17, V18, V19) \
	ZERO4(V20, V21, V22, V23) \
	MOVD   R1, R14 \
	MOVD   R7, R15 \
dots: \
	VLD1.P 64(R14), [V0.S4, V1.S4, V2.S4, V3.S4] \
	DOT_ROW(R10, V16, V17) \
	DOT_ROW(R11, V18, V19) \
	DOT_ROW(R12, V20, V21) \
	DOT_ROW(R13, V22, V23) \
	SUB    $64, R15 \
	CBNZ   R15, dots \
	VFADD  V17.S4, V16.S4, V16.S4 \
	VFADD  V19.S4, V18.S4, V18.S4 \
	VFADD  V21.S4, V20.S4, V20.S4 \
	VFADD  V23.S4, V22.S4, V22.S4 \
	VFADDP V18.S4, V16.S4, V16.S4 \
	VFADDP V22.S4, V20.S4, V20.S4 \
	VFADDP V20.S4, V16.S4, V16.S4 \
	ADD    R8<<2, R5, R14 \
	VLD1   (R14), [V24.S4] \
	VDUP   R9, V25.S4 \
	VCMGT  V30.S4, V25.S4, V25.S4 \
	VAND   V25.B16, V24.B16, V24.B16 \
	VFSUB  V29.S4, V24.S4, V25.S4 \
	VFMAX  V28.S4, V25.S4, V25.S4 \
	ADD    $4, R8

// ADD_ROW adds the 16 floats before row, times w, to V0 to V3, and moves row back over them.
#define ADD_ROW(row, w) \
	FLDPQ.W -64(row), (F4, F5) \
	FLDPQ   32(row), (F6, F7) \
	ADD4(w, V4, V5, V6, V7, V0, V1, V2, V3)

// dst.Row(i) = Σ ((c − 1)·(x·y) − target·c)·y
//
// func gradientsNEON(dst, x []float32, start []int, index []int32, confidence, data []float32, k int, target float32)
TEXT ·gradientsNEON(SB), NOSPLIT, $0-156
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD start_base+48(FP), R2
	MOVD start_len+56(FP), R3
	MOVD index_base+72(FP), R4
	MOVD confidence_base+96(FP), R5
	MOVD data_base+120(FP), R6
	MOVD k+144(FP), R7
	SPLAT(target+152(FP), F31, V31)
	SET_UP
	B    next

row:
	MOVD R7, R15

clear:
	FSTPQ.P (F28, F28), 32(R0) // this leaves R0 at the row's end
	SUB     $32, R15
	CBNZ    R15, clear
	NEXT_ROW
	CBZ     R9, finished

pairs:
	LOAD_PAIRS
	VFMUL V25.S4, V16.S4, V16.S4
	VFMLS V31.S4, V24.S4, V16.S4
	VDUP  V16.S[1], V17.S4
	VDUP  V16.S[2], V18.S4
	VDUP  V16.S[3], V19.S4
	VDUP  V16.S[0], V16.S4
	MOVD  R0, R14
	MOVD  R7, R15

add:
	SUB  $64, R14
	VLD1 (R14), [V0.S4, V1.S4, V2.S4, V3.S4]
	ADD_ROW(R10, V16)
	ADD_ROW(R11, V17)
	ADD_ROW(R12, V18)
	ADD_ROW(R13, V19)
	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R14)
	SUB  $64, R15
	CBNZ R15, add
	SUBS $4, R9
	BGT  pairs

finished:
	ADD R7, R1

next:
	SUBS $1, R3
	BGT  row
	RET

// dst[i] = Σ (c − 1)·(x·y)²
//
// func curvaturesNEON(dst, x []float32, start []int, index []int32, confidence, data []float32, k int)
TEXT ·curvaturesNEON(SB), NOSPLIT, $0-152
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD start_base+48(FP), R2
	MOVD start_len+56(FP), R3
	MOVD index_base+72(FP), R4
	MOVD confidence_base+96(FP), R5
	MOVD data_base+120(FP), R6
	MOVD k+144(FP), R7
	SET_UP
	B    next

row:
	ZERO(V31)
	NEXT_ROW
	CBZ R9, finished

pairs:
	LOAD_PAIRS
	VFMUL V25.S4, V16.S4, V25.S4
	VFMLA V25.S4, V16.S4, V31.S4
	SUBS  $4, R9
	BGT   pairs

finished:
	TOTAL(V31)
	FMOVS.P F31, 4(R0)
	ADD     R7, R1

next:
	SUBS $1, R3
	BGT  row
	RET
