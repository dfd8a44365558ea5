// Package kernel holds the float32 vector code that training and ranking spend
// their time in.
//
// A kernel does a whole job, because Go cannot inline assembly. It has an
// AVX2/FMA form, chosen at run time, and a plain Go twin for other CPUs and for
// the noasm build tag. Those of a list and of ALS also have a NEON form. All agree
// to rounding, not bit for bit. The amd64 assembly is written by the avo programs
// under gen, which is a module of its own, and the arm64 assembly by hand.
//
// Assembly checks no bounds: a row number outside its matrix is the caller's
// fault, and is not caught.
package kernel

import "unsafe"

// Lanes is the number of floats in a vector register.
const Lanes = 8

func useAssembly() bool { return useAVX2 || useNEON }

// Pad rounds n up to a whole number of vectors.
func Pad(n int) int { return (n + Lanes - 1) &^ (Lanes - 1) }

// Floats returns n zeros that start on a cache line.
func Floats(n int) []float32 {
	const line = 64
	buf := make([]float32, n+line/4)
	skip := int(-uintptr(unsafe.Pointer(&buf[0])) % line / 4)
	return buf[skip : skip+n : skip+n]
}

// Matrix is stored by rows, each padded with zeros to Stride floats.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: Pad(cols), Data: Floats(rows * Pad(cols))}
}

// Row returns row i with its padding.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride : (i+1)*m.Stride : (i+1)*m.Stride] }

// Slice returns the rows from one number up to another, sharing their storage.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{Rows: to - from, Cols: m.Cols, Stride: m.Stride, Data: m.Data[from*m.Stride : to*m.Stride]}
}

// Clone returns a copy of m.
func (m Matrix) Clone() Matrix {
	c := NewMatrix(m.Rows, m.Cols)
	copy(c.Data, m.Data)
	return c
}
