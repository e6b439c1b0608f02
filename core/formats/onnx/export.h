// Writing an ONNX model that was imported, with new values for its weights.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/files/files.h"
#include "base/stop_token.h"
#include "core/tensor/tensor.h"

namespace tensorweir {

// Returns a value in the host's memory for each of the names of initializers.
using OnnxWeightSource =
    absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(const std::vector<std::string>& names)>;

// `skeleton` is that of an OnnxModel. If the file would pass `max_file_bytes`, the weights go into
// "PATH.data" beside it. A failure leaves the files that were there.
absl::Status WriteOnnx(const Files& files, const std::string& path, const std::string& skeleton,
                       OnnxWeightSource weights, const StopToken& stop,
                       int64_t max_file_bytes = Files::kMaxWholeFile);

}  // namespace tensorweir
