// What the datasets that read records from a list of files share.
#pragma once

#include "core/formats/datasets/byte_stream.h"

namespace tensorweir::tf_data {

// Takes one record from a stream, or gives the end of the file. An interruption must not lose one.
using RecordParser = NextElement (*)(Reader& reader, const Dataset& dataset, ByteStream& stream);

// Gives the next record of the dataset's `filenames`. A record that is not valid is passed over if
// `parse` has consumed it. After any other failure, reading goes on with the next file.
NextElement NextRecord(Reader& reader, Cursor& cursor, RecordParser parse);

template <RecordParser kParse>
NextElement NextRecord(Reader& reader, Cursor& cursor) {
  return NextRecord(reader, cursor, kParse);
}

// Checks the inputs that all these datasets have.
absl::StatusOr<int64_t> MeasureFiles(const Dataset& dataset);

// Returns an element that is one string.
NextElement TextElement(std::string_view text);

// Returns the size of the byte order mark that starts a file of text, or 0 anywhere else.
absl::StatusOr<int64_t> MeasureByteOrderMark(Reader& reader, ByteStream& stream);

}  // namespace tensorweir::tf_data
