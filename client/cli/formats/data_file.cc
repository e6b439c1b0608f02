#include "client/cli/formats/data_file.h"

namespace tensorweir::cli {

absl::StatusOr<Tensor> TakeColumns(const Tensor& tensor, std::string_view columns,
                                   v1::DataType dtype) {
  if (columns.empty()) return Convert(tensor, dtype);
  ASSIGN_OR_RETURN(const int64_t size, tensor.Size());
  const Shape shape = tensor.shape();
  if (shape.size() != 2 || size == 0) {
    return Invalid("columns can be chosen from a matrix that has elements, but this has shape ",
                   client::ShapeText(shape));
  }
  ASSIGN_OR_RETURN(const std::vector<int64_t> chosen, FindColumns(columns, {}, shape[1]));
  TensorBuilder builder(dtype);
  for (int64_t row = 0; row < shape[0]; ++row) {
    for (int64_t column : chosen) {
      RETURN_IF_ERROR(builder.Add(ElementAt(tensor, row * shape[1] + column))).SetPrepend()
          << "row " << row + 1 << ", column " << column + 1 << ": ";
    }
  }
  return std::move(builder).Finish(chosen.size() == 1 ? Shape{shape[0]}
                                                      : Shape{shape[0], std::ssize(chosen)});
}

}  // namespace tensorweir::cli
