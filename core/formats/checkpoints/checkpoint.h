// Named tensors in files, whatever their format.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files/files.h"
#include "base/stop_token.h"
#include "core/tensor/tensor.h"

namespace tensorweir {

namespace compat {
class SessionState;
}

// They may be on any device.
using NamedTensors = std::map<std::string, Tensor, std::less<>>;

// An open checkpoint. It goes on reading the same contents if its files are replaced, and
// several threads may read it at once.
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;

  // `key` is one of `entries`, and `dtype` is its own if it has one.
  virtual absl::StatusOr<Tensor> Read(const std::string& key, DType dtype,
                                      const StopToken& stop) const = 0;

  // Reading in two steps needs no room for a second copy. This one checks a value without keeping
  // it, and gives the bytes that then only have to be copied, if there are such.
  struct Bytes {
    const InputFile* file;
    int64_t offset;
  };
  virtual absl::StatusOr<std::optional<Bytes>> Verify(const std::string& /*key*/,
                                                      const StopToken& /*stop*/) const {
    return std::nullopt;
  }

  // Null if it has none.
  virtual const compat::SessionState* session_state() const { return nullptr; }
  // The keys of variables whose keys are not their names, by name.
  virtual absl::StatusOr<std::map<std::string, std::string>> KeysByName() const {
    return std::map<std::string, std::string>();
  }

  std::string path;
  std::string_view format;
  // The dtype is kInvalid where the format does not store it.
  std::map<std::string, TensorType, std::less<>> entries;
  std::optional<int64_t> step;
  // Whether its own readers leave alone the variables that it lacks.
  bool is_partial = false;
};

// Takes any of the paths that RestoreRequest describes.
absl::StatusOr<std::unique_ptr<Checkpoint>> OpenCheckpoint(const Files& files,
                                                           const std::string& path);

// On the host, without leaving a copy there for as long as a device's tensor lasts.
absl::StatusOr<Tensor> FetchOnce(const Tensor& value);

// DATA_LOSS if a bool is neither 0 nor 1.
absl::Status CheckElements(const Tensor& value, std::string_view file, std::string_view key);

}  // namespace tensorweir
