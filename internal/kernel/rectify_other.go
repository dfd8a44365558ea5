//go:build !amd64 || noasm

package kernel

var wherePositiveAVX2 = wherePositiveGo
