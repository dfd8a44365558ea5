package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The limits on one page. Most writers end a page at 1 MiB.
const (
	maxPageBytes  = 256 << 20
	maxPageValues = 32 << 20
)

var errLargePage = fmt.Errorf("a page has more than %d MiB or %d values; write the file with smaller pages or row groups", maxPageBytes>>20, maxPageValues)

// checkPages reads the headers of a column's pages in one row group. The library allocates
// what a header claims, so a file of a few bytes could otherwise take gigabytes.
func checkPages(file io.ReaderAt, column *format.ColumnMetaData) error {
	pages := io.NewSectionReader(file, cmp.Or(column.DictionaryPageOffset, column.DataPageOffset), column.TotalCompressedSize)
	buffer := bufio.NewReaderSize(pages, 512)
	for at := int64(0); at < pages.Size(); {
		var header format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer)).Decode(&header); err != nil {
			return fmt.Errorf("a page's header is damaged: %w", err)
		}
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		if max(header.CompressedPageSize, header.UncompressedPageSize) > maxPageBytes || values > maxPageValues {
			return errLargePage
		}
		if header.CompressedPageSize < 0 {
			return errors.New("a page has a negative length")
		}
		var err error
		if at, err = pages.Seek(int64(header.CompressedPageSize)-int64(buffer.Buffered()), io.SeekCurrent); err != nil {
			return err
		}
		buffer.Reset(pages)
	}
	return nil
}
