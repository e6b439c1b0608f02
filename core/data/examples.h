// Reads labelled examples from a table or a folder of pictures. data.proto explains the options.
#pragma once

#include <optional>

#include "base/csv/options.h"
#include "base/files/files.h"
#include "base/stop_token.h"
#include "core/training/dataset.h"

namespace tensorweir {

// These are the names of the columns that examples may have.
inline constexpr char kTextColumn[] = "text";
inline constexpr char kTextPairColumn[] = "text_pair";
inline constexpr char kImageColumn[] = "image";
inline constexpr char kFeaturesColumn[] = "features";
inline constexpr char kLabelsColumn[] = "labels";

struct ExampleOptions {
  enum class Missing : uint8_t { kRefuse, kSkip, kFill, kKeep };

  std::string text = {};
  std::string text_pair = {};
  std::string features = {};
  DType dtype = DType::kFloat32;
  std::string label = {};
  bool is_regression = false;
  std::vector<std::string> classes = {};
  Missing missing = Missing::kRefuse;
  std::optional<double> fill_value = {};
  csv::Options csv = {};
};

struct Examples {
  Dataset dataset;
  std::vector<std::string> classes;  // The labels are positions in this, unless they are numbers.
  int64_t skipped_rows = 0;
};

absl::StatusOr<Examples> ReadExamples(const Files& files, const std::string& path,
                                      const ExampleOptions& options, const StopToken& stop);

// Makes the labels positions in `classes`, which must have all of the examples' own.
absl::Status Renumber(const std::vector<std::string>& classes, Examples& examples);

// ReadExamples chooses between these two.
absl::StatusOr<Examples> ReadTable(const Files& files, const std::string& path,
                                   const ExampleOptions& options, const StopToken& stop);
absl::StatusOr<Examples> ReadPictures(const Files& files, const std::string& path,
                                      const ExampleOptions& options, const StopToken& stop);

}  // namespace tensorweir
