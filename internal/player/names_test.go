package player

import (
	"strconv"
	"sync"
	"testing"
	"unsafe"
)

func TestANameHasOneCopyWhileTheTableGrows(t *testing.T) {
	var table nameTable
	first := table.copyOf([]byte("keno"))
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for n := range 5 * fewestSlots {
				if name := strconv.Itoa(n); table.copyOf([]byte(name)) != name {
					t.Errorf("%s came back as another name", name)
				}
			}
		})
	}
	readers.Wait()
	if again := table.copyOf([]byte("keno")); unsafe.StringData(again) != unsafe.StringData(first) || table.count != 1+5*fewestSlots {
		t.Errorf("the table has %d names, or has copied one again", table.count)
	}
}

func TestTheTableOfNamesIsBounded(t *testing.T) {
	var table nameTable
	for n := range mostSlots/4 + 10 {
		table.copyOf(strconv.AppendInt(nil, int64(n), 10))
	}
	if slots := len(*table.slots.Load()); slots != fewestSlots || table.copyOf([]byte("7")) != "7" {
		t.Errorf("it has %d slots", slots)
	}
}
