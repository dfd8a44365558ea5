//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// Every length in this file is a multiple of 8.

// CLAMP sets x to max(1 + scale·v, 1/64), with ones in V16 and 1/64 in V18.
#define CLAMP(v, scale, x) \
	VMOV  V16.B16, x.B16 \
	VFMLA scale.S4, v.S4, x.S4 \
	VFMAX V18.S4, x.S4, x.S4

// The steps are those of log1pGo.
//
// func log1pNEON(v []float32, scale float32)
TEXT ·log1pNEON(SB), NOSPLIT, $0-28
	MOVD v_base+0(FP), R0
	MOVD v_len+8(FP), R1
	CBZ  R1, done
	SPLAT($1.0, F16, V16)
	SPLAT(scale+24(FP), F17, V17)
	SPLAT($0.015625, F18, V18)
	SPLAT($0.70710678118654752, F19, V19) // √½
	SPLAT($0.69314718055994531, F20, V20) // ln 2
	SPLAT($2.0, F21, V21)
	SPLAT($0.66666666666666667, F22, V22)
	SPLAT($0.4, F23, V23)
	SPLAT($0.28571428571428571, F24, V24) // 2/7

four:
	VLD1   (R0), [V0.S4]
	CLAMP(V0, V17, V1)
	VSUB   V19.S4, V1.S4, V2.S4
	VSSHR  $23, V2.S4, V2.S4    // the exponent
	VSHL   $23, V2.S4, V3.S4
	VSUB   V3.S4, V1.S4, V1.S4  // m
	VFSUB  V16.S4, V1.S4, V3.S4
	VFADD  V16.S4, V1.S4, V4.S4
	VFDIV  V4.S4, V3.S4, V3.S4  // s
	VFMUL  V3.S4, V3.S4, V4.S4  // t
	VMOV   V23.B16, V5.B16
	VFMLA  V24.S4, V4.S4, V5.S4
	VMOV   V22.B16, V6.B16
	VFMLA  V5.S4, V4.S4, V6.S4
	VMOV   V21.B16, V5.B16
	VFMLA  V6.S4, V4.S4, V5.S4
	VFMUL  V5.S4, V3.S4, V0.S4
	VSCVTF V2.S4, V2.S4
	VFMLA  V20.S4, V2.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS   $4, R1
	BGT    four

done:
	RET

// ADD_LOGS adds the rough logarithms of a row's next eight values to V0 and V1: the bits
// of max(1 + scale·value, 1/64), less those of 1, times the weight.
#define ADD_LOGS(row, weight, scale) \
	VLD1.P 32(row), [V2.S4, V3.S4] \
	CLAMP(V2, scale, V4) \
	CLAMP(V3, scale, V5) \
	VSUB   V16.S4, V4.S4, V4.S4 \
	VSUB   V16.S4, V5.S4, V5.S4 \
	VSCVTF V4.S4, V4.S4 \
	VSCVTF V5.S4, V5.S4 \
	ADD2(weight, V4, V5, V0, V1)

// dst[i] = base[i] + wa·a[i] + wb·√b[i], plus the rough logarithms of four rows
//
// func mixLogsNEON(dst, base, a, b []float32, wa, wb float32, rows [4][]float32, weights, scales [4]float32)
TEXT ·mixLogsNEON(SB), NOSPLIT, $0-232
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R8
	MOVD base_base+24(FP), R1
	MOVD a_base+48(FP), R2
	MOVD b_base+72(FP), R3
	MOVD rows_0_base+104(FP), R4
	MOVD rows_1_base+128(FP), R5
	MOVD rows_2_base+152(FP), R6
	MOVD rows_3_base+176(FP), R7
	CBZ  R8, done
	SPLAT($1.0, F16, V16)
	SPLAT($0.015625, F18, V18)
	SPLAT(wa+96(FP), F20, V20)
	SPLAT(wb+100(FP), F21, V21)
	SPLAT(weights_0+200(FP), F24, V24)
	SPLAT(weights_1+204(FP), F25, V25)
	SPLAT(weights_2+208(FP), F26, V26)
	SPLAT(weights_3+212(FP), F27, V27)
	SPLAT(scales_0+216(FP), F28, V28)
	SPLAT(scales_1+220(FP), F29, V29)
	SPLAT(scales_2+224(FP), F30, V30)
	SPLAT(scales_3+228(FP), F31, V31)

eight:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VLD1.P 32(R2), [V2.S4, V3.S4]
	VLD1.P 32(R3), [V4.S4, V5.S4]
	VFSQRT V4.S4, V4.S4
	VFSQRT V5.S4, V5.S4
	ADD2(V20, V2, V3, V0, V1)
	ADD2(V21, V4, V5, V0, V1)
	ADD_LOGS(R4, V24, V28)
	ADD_LOGS(R5, V25, V29)
	ADD_LOGS(R6, V26, V30)
	ADD_LOGS(R7, V27, V31)
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUBS   $8, R8
	BGT    eight

done:
	RET

// dst[i] = wa·a[i] + wb·√b[i] + wc·c[i] + wd·d[i]
//
// func mixNEON(dst, a, b, c, d []float32, wa, wb, wc, wd float32)
TEXT ·mixNEON(SB), NOSPLIT, $0-136
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R5
	MOVD a_base+24(FP), R1
	MOVD b_base+48(FP), R2
	MOVD c_base+72(FP), R3
	MOVD d_base+96(FP), R4
	CBZ  R5, done
	SPLAT(wa+120(FP), F16, V16)
	SPLAT(wb+124(FP), F17, V17)
	SPLAT(wc+128(FP), F18, V18)
	SPLAT(wd+132(FP), F19, V19)

eight:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VLD1.P 32(R2), [V2.S4, V3.S4]
	VLD1.P 32(R3), [V4.S4, V5.S4]
	VLD1.P 32(R4), [V6.S4, V7.S4]
	VFMUL  V16.S4, V0.S4, V0.S4
	VFMUL  V16.S4, V1.S4, V1.S4
	VFSQRT V2.S4, V2.S4
	VFSQRT V3.S4, V3.S4
	ADD2(V17, V2, V3, V0, V1)
	ADD2(V18, V4, V5, V0, V1)
	ADD2(V19, V6, V7, V0, V1)
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUBS   $8, R5
	BGT    eight

done:
	RET

// dst[i] = a[i] if test[i] > 0, and otherwise 0
//
// func wherePositiveNEON(dst, a, test []float32)
TEXT ·wherePositiveNEON(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R3
	MOVD a_base+24(FP), R1
	MOVD test_base+48(FP), R2
	CBZ  R3, done

eight:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VLD1.P 32(R2), [V2.S4, V3.S4]
	VFCMGT $(0.0), V2.S4, V2.S4
	VFCMGT $(0.0), V3.S4, V3.S4
	VAND   V2.B16, V0.B16, V0.B16
	VAND   V3.B16, V1.B16, V1.B16
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUBS   $8, R3
	BGT    eight

done:
	RET
