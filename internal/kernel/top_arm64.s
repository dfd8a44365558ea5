//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// dst[i mod len(dst)] = max(itself, values[i]), leaving out NaN. Both lengths are multiples of 8.
//
// func maximaNEON(dst, values []float32)
TEXT ·maximaNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD values_base+24(FP), R2
	MOVD values_len+32(FP), R3
	ADD  R3<<2, R2, R3           // the end of values
	LSL  $2, R1, R4              // bytes from a value to the next of its group
	CBZ  R1, done

groups:
	VLD1 (R0), [V0.S4, V1.S4]
	MOVD R2, R5
	B    check

raise:
	VLD1.P (R5)(R4), [V2.S4, V3.S4]
	VFCMGT V0.S4, V2.S4, V4.S4
	VFCMGT V1.S4, V3.S4, V5.S4
	VBIT   V4.B16, V2.B16, V0.B16
	VBIT   V5.B16, V3.B16, V1.B16

check:
	CMP    R3, R5
	BLO    raise
	VST1.P [V0.S4, V1.S4], 32(R0)
	ADD    $32, R2
	SUBS   $8, R1
	BGT    groups

done:
	RET

// dst[i] = the number of values above values[i]. Both have room for a multiple of 8.
//
// func countGreaterNEON(dst []int32, values []float32)
TEXT ·countGreaterNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD values_base+24(FP), R1
	MOVD values_len+32(FP), R2
	MOVD R1, R3
	MOVD R2, R4
	CBZ  R2, done

eight:
	VLD1.P 32(R3), [V2.S4, V3.S4]
	ZERO(V0)
	ZERO(V1)
	MOVD   R1, R5
	MOVD   R2, R6

other:
	VLD1R.P 4(R5), [V8.S4]
	VFCMGT  V2.S4, V8.S4, V4.S4 // true is −1
	VFCMGT  V3.S4, V8.S4, V5.S4
	VSUB    V4.S4, V0.S4, V0.S4
	VSUB    V5.S4, V1.S4, V1.S4
	SUB     $1, R6
	CBNZ    R6, other
	VST1.P  [V0.S4, V1.S4], 32(R0)
	SUBS    $8, R4
	BGT     eight

done:
	RET

// Lists in dst each i with values[i] ≥ floor. Eight comparisons make a byte, whose row
// of setBits is stored whole, and the next store overwrites what was too much.
//
// func atLeastNEON(dst []int32, values []float32, floor float32) int
TEXT ·atLeastNEON(SB), NOSPLIT, $0-64
	MOVD  dst_base+0(FP), R0
	MOVD  values_base+24(FP), R1
	MOVD  values_len+32(FP), R2
	SPLAT(floor+48(FP), F16, V16)
	VMOVQ $0x0000010200000101, $0x0000010800000104, V17 // each lane's bit, and 256 to count it
	VMOVQ $0x0000012000000110, $0x0000018000000140, V18
	MOVD  $·setBits(SB), R3
	MOVD  $0, R4                                        // i
	MOVD  $0, R5                                        // found
	CBZ   R2, done

eight:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VFCMGE V16.S4, V0.S4, V0.S4
	VFCMGE V16.S4, V1.S4, V1.S4
	VAND   V17.B16, V0.B16, V0.B16
	VAND   V18.B16, V1.B16, V1.B16
	VADD   V1.S4, V0.S4, V0.S4
	VADDV  V0.S4, V0
	VMOV   V0.S[0], R6
	CBZ    R6, next
	AND    $255, R6, R7
	ADD    R7<<5, R3, R7
	VLD1   (R7), [V0.S4, V1.S4]
	VDUP   R4, V2.S4
	VADD   V2.S4, V0.S4, V0.S4
	VADD   V2.S4, V1.S4, V1.S4
	ADD    R5<<2, R0, R7
	VST1   [V0.S4, V1.S4], (R7)
	ADD    R6>>8, R5

next:
	ADD $8, R4
	CMP R2, R4
	BLT eight

done:
	MOVD R5, ret+56(FP)
	RET
