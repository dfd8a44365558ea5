// What the *_arm64.s files share. They are written by hand, as avo has no Arm.
// A vector holds four floats, and an instruction's result is its last operand.

#define ZERO(v) VEOR v.B16, v.B16, v.B16
#define ZERO4(a, b, c, d) ZERO(a); ZERO(b); ZERO(c); ZERO(d)

// SPLAT fills v with a float argument or constant. f is the scalar name of v.
#define SPLAT(from, f, v) FMOVS from, f; VDUP v.S[0], v.S4

// ADD2 and ADD4 add w times some vectors to as many sums.
#define ADD2(w, a, b, sumA, sumB) VFMLA w.S4, a.S4, sumA.S4; VFMLA w.S4, b.S4, sumB.S4
#define ADD4(w, a, b, c, d, sumA, sumB, sumC, sumD) ADD2(w, a, b, sumA, sumB); ADD2(w, c, d, sumC, sumD)

// TOTAL leaves the sum of v's floats in its first.
#define TOTAL(v) VFADDP v.S4, v.S4, v.S4; VFADDP v.S4, v.S4, v.S4
