// Reads and writes the files that the command line names.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/csv/options.h"
#include "client/cli/formats/data_file.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir::cli {

// Parses each file once, however many tensors are taken from it.
class Sources {
 public:
  explicit Sources(const csv::Options& options = {}) : options_(options) {}

  // `source` is FILE, FILE:COLUMNS, or a value in JSON. Rows are reshaped to the needed rank. How
  // many rows there are is not checked, since a data set has more than a batch.
  absl::StatusOr<Tensor> Read(const std::string& source, const Needed& needed);
  // Returns the names of a file's columns.
  absl::StatusOr<std::vector<std::string>> Names(const std::string& path);

 private:
  absl::StatusOr<const DataFile*> Open(const std::string& path);

  const csv::Options options_;
  std::map<std::string, std::unique_ptr<DataFile>> files_;
};

// Reads the JSON of a GraphDef, or of an object that has one as its `graph` and may have
// `collections`.
absl::StatusOr<v1::CreateSessionRequest> ReadGraph(const std::string& path);

// Fails unless SaveTensor knows the format of such a file, and its folder exists.
absl::Status CheckSavePath(const std::string& path);
// Writes a .npy or .json file. Numbers must be packed.
absl::Status SaveTensor(const Tensor& tensor, const std::string& path);
absl::Status WriteFile(const std::string& path, std::initializer_list<std::string_view> pieces);

// Returns the contents of a file, a pipe or a device. The caller adds the path to an error.
absl::StatusOr<std::string> ReadBytes(const std::string& path);

}  // namespace tensorweir::cli
