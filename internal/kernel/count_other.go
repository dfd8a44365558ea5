//go:build !amd64 || noasm

package kernel

var countAroundAVX2, countAroundAVX512 = countAroundGo, countAroundGo
