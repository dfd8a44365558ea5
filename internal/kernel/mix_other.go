//go:build !amd64 || noasm

package kernel

var (
	log1pAVX2       = log1pGo
	addRoughLogAVX2 = addRoughLogGo
	mixAVX2         = mixGo
)
