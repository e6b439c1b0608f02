// The images that the command `demo` trains on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir::cli {

struct Examples {
  std::vector<uint8_t> pixels;  // One image follows another.
  std::vector<uint8_t> labels;

  int64_t count() const { return std::ssize(labels); }
};

// Holds labelled images, some to train on and some to test with.
struct Dataset {
  std::string name;
  int64_t features = 0;  // Each image has this many pixels.
  int classes = 0;
  float brightest = 0;
  Examples train;
  Examples test;
};

// Returns UCI's optical digits, with every fifth image held out.
Dataset LoadDigits();

// Reads the four IDX files of MNIST or a look-alike, under their usual names, gzipped or not.
absl::StatusOr<Dataset> LoadMnist(const std::filesystem::path& folder);

}  // namespace tensorweir::cli
