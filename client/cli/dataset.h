#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir::cli {

struct Examples {
  std::vector<uint8_t> pixels;  // One image after another.
  std::vector<uint8_t> labels;

  int64_t count() const { return std::ssize(labels); }
};

// Labelled images, some to train on and some to test with.
struct Dataset {
  std::string name;
  int64_t features = 0;  // Pixels in each image.
  int classes = 0;
  float brightest = 0;
  Examples train;
  Examples test;
};

// UCI's optical digits, with every fifth image held out.
Dataset LoadDigits();

// The four IDX files of MNIST and its look-alikes, under their usual names, gzipped or not.
absl::StatusOr<Dataset> LoadMnist(const std::filesystem::path& folder);

}  // namespace tensorweir::cli
