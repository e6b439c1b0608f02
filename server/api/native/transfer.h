// Sends and receives files as streams of messages.
#pragma once

#include "server/api/native/wire.h"
#include "tensorweir/v1/models.pb.h"

namespace tensorweir {

// Puts the files of `first` and of the rest of the stream in a new folder. Returns null if there
// are none.
absl::StatusOr<std::shared_ptr<const TemporaryFolder>> ReceiveFiles(const v1::LoadRequest& first,
                                                                    Reader<v1::LoadRequest> read);

absl::Status SendFile(const Files& files, const std::string& name, Writer<v1::FileChunk> write);

}  // namespace tensorweir
