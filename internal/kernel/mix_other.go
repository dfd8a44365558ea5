//go:build !amd64 || noasm

package kernel

var (
	log1pAVX2   = log1pGo
	mixLogsAVX2 = mixLogsGo
	mixAVX2     = mixGo
)
