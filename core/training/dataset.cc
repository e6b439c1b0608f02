#include "core/training/dataset.h"

#include "base/errors.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir {
namespace {

// Each part is given back to the system soon after it has been copied, and the pages of the whole
// take no memory until they are written. So the two together never take much more than one.
absl::StatusOr<Tensor> JoinAndFree(const TensorType& type, std::vector<Tensor>& parts) {
  constexpr int64_t kBytesBetweenReleases = 16 << 20;
  const Account::Overdraft parts_are_paid_for;
  ASSIGN_OR_RETURN(Tensor whole, Tensor::Allocate(type));
  int64_t filled = 0;
  int64_t freed = 0;
  for (Tensor& part : parts) {
    CopyElements(part, 0, whole, std::exchange(filled, filled + part.size()), part.size());
    freed += std::exchange(part, {}).byte_size();
    if (freed < kBytesBetweenReleases) continue;
    ReleaseIdleBlocks();
    freed = 0;
  }
  RETURN_IF_ERROR(whole.ChargeForText());
  return whole;
}

}  // namespace

absl::Status DatasetBuilder::Append(const std::string& column, Tensor rows) {
  if (rows.shape().empty())
    return InvalidArgument("column ", Quote(column),
                           " is a scalar, but needs a `shape` that starts with its number of rows");
  std::vector<Tensor>& parts = parts_[column];
  if (!parts.empty() &&
      (rows.dtype() != parts[0].dtype() || Tail(rows.shape(), 1) != Tail(parts[0].shape(), 1))) {
    return InvalidArgument("column ", Quote(column), " began as ", parts[0].type(),
                           ", and cannot go on as ", rows.type());
  }
  int64_t& total = rows_[column];
  total = AddSizes(total, rows.shape()[0]);
  RETURN_IF_ERROR(WithContext(CheckShape(rows.dtype(), WithSize(rows.shape(), 0, total)),
                              "column " + Quote(column)));
  parts.push_back(std::move(rows));
  return absl::OkStatus();
}

absl::StatusOr<Dataset> DatasetBuilder::Finish() {
  Dataset dataset;
  for (; !parts_.empty(); parts_.erase(parts_.begin())) {
    auto& [name, parts] = *parts_.begin();
    const int64_t rows = rows_.extract(name).mapped();
    if (!dataset.columns.empty() && rows != dataset.rows) {
      return InvalidArgument("column ", Quote(name), " has ", rows, " rows, but column ",
                             Quote(dataset.columns.begin()->first), " has ", dataset.rows);
    }
    // A batch may list all the rows, so their numbers have to fit in memory even if they are empty.
    RETURN_IF_ERROR(CheckShape(DType::kInt64, {{rows}}));
    dataset.rows = rows;
    ASSIGN_OR_RETURN(dataset.columns[name],
                     JoinAndFree({parts[0].dtype(), WithSize(parts[0].shape(), 0, rows)}, parts));
  }
  if (dataset.rows == 0) return InvalidArgument("a data set needs at least one column and one row");
  return dataset;
}

}  // namespace tensorweir
