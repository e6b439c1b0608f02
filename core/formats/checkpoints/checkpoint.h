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

// The tensors may be on any device.
using NamedTensors = std::map<std::string, Tensor, std::less<>>;

// A Checkpoint is open for reading. It goes on reading the same contents if its files are replaced,
// and several threads may read it at once.
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;

  // Reads the tensor `key`, which is one of `entries`. `dtype` must be the entry's own if it has
  // one.
  virtual absl::StatusOr<Tensor> Read(const std::string& key, DType dtype,
                                      const StopToken& stop) const = 0;

  // Reading in two steps needs no room for a second copy. Verify is the first step: it checks a
  // value without keeping it, and returns where the bytes are that then only have to be copied. It
  // returns nullopt for a value that must go through Read.
  struct Bytes {
    const InputFile* file;
    int64_t offset;
  };
  virtual absl::StatusOr<std::optional<Bytes>> Verify(const std::string& /*key*/,
                                                      const StopToken& /*stop*/) const {
    return std::nullopt;
  }

  // Returns the session state that was saved with the tensors, or null if there is none.
  virtual const compat::SessionState* session_state() const { return nullptr; }
  // Returns, by name, the keys of the variables whose keys are not their names.
  virtual absl::StatusOr<std::map<std::string, std::string>> KeysByName() const {
    return std::map<std::string, std::string>();
  }

  std::string path;
  std::string_view format;
  // The dtype is kInvalid where the format does not store it.
  std::map<std::string, TensorType, std::less<>> entries;
  std::optional<int64_t> step;
  // This is set if the format's own readers leave alone the variables that a checkpoint lacks.
  bool is_partial = false;
};

// Takes any of the paths that RestoreRequest describes.
absl::StatusOr<std::unique_ptr<Checkpoint>> OpenCheckpoint(const Files& files,
                                                           const std::string& path);

// Returns the value on the host, without leaving a copy there for as long as a device's tensor
// lasts.
absl::StatusOr<Tensor> FetchOnce(const Tensor& value);

// Returns DATA_LOSS if a bool is neither 0 nor 1.
absl::Status CheckElements(const Tensor& value, std::string_view file, std::string_view key);

}  // namespace tensorweir
