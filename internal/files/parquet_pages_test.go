package files

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func TestPagesThatClaimTooMuchAreRefused(t *testing.T) {
	page := func(size, values int32) []byte {
		header := format.PageHeader{UncompressedPageSize: size, CompressedPageSize: 1000}
		header.DataPageHeader.Valid, header.DataPageHeader.V.NumValues = true, values
		data, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
		must(t, err)
		return append(data, make([]byte, 1000)...)
	}
	for _, c := range []struct {
		size, values int32
		want         error
	}{{maxPageBytes, maxPageValues, nil}, {maxPageBytes + 1, 1, errLargePage}, {1, maxPageValues + 1, errLargePage}} {
		pages := slices.Concat(page(1, 1), page(c.size, c.values))
		if err := checkPages(bytes.NewReader(pages), &format.ColumnMetaData{TotalCompressedSize: int64(len(pages))}); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
