// One column of a data set, in memory or in a file.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/files/file.h"
#include "core/tensor/tensor.h"

namespace tensorweir {

// A row is a slice along the first axis. A column never changes, its copies share the rows, and any
// thread may read it.
class Column {
 public:
  // The elements follow each other in `file` from `offset` on. Strings have nothing between them.
  struct Stored {
    InputFile file;
    int64_t offset = 0;
    Tensor ends = {};  // For strings, this has how many bytes there are up to the end of each.
    std::shared_ptr<const TemporaryFolder> folder = nullptr;  // It holds the file, if one does.
  };

  Column() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): most columns are just a tensor.
  Column(Tensor value) : type_(value.type()), value_(std::move(value)) {}
  Column(TensorType type, Stored stored)
      : type_(std::move(type)), stored_(std::make_shared<const Stored>(std::move(stored))) {}

  const TensorType& type() const { return type_; }
  int64_t rows() const { return type_.shape[0]; }
  // Returns all the rows, or a null tensor if they are on the disk.
  const Tensor& value() const { return value_; }
  // Returns the same rows with another shape, which must have as many elements.
  Column WithRowShape(const Dims& shape) const;

  // Returns a batch of these rows, in the host's memory.
  absl::StatusOr<Tensor> Pick(std::span<const int64_t> rows) const;

  // Returns the bytes of string number `index`.
  int64_t LengthOf(int64_t index) const;
  // Passes the bytes of all elements to `take`, in pieces of any size.
  absl::Status ReadBytes(absl::FunctionRef<absl::Status(std::string_view)> take) const;

 private:
  // Returns where an element starts among the stored bytes.
  int64_t StartOf(int64_t index) const;

  TensorType type_;
  Tensor value_;
  std::shared_ptr<const Stored> stored_;
};

}  // namespace tensorweir
