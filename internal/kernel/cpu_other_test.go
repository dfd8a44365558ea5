//go:build (!amd64 && !arm64) || noasm

package kernel

import "testing"

func eachForm(t *testing.T, test func(*testing.T)) { t.Run("Go", test) }
