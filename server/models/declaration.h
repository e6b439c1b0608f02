// Reads what a model's config.pbtxt declares, in a repository that is laid out as Triton's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/models/model.h"
#include "tensorweir/compat/model_config.pb.h"
#include "tensorweir/compat/serving_config.pb.h"

namespace tensorweir {

// These take a platform or a backend, as TensorFlow Serving, Triton or KServe names it.
bool IsOnnxPlatform(std::string_view name);
absl::Status CheckPlatform(std::string_view name);

struct Declaration {
  // A Port is an input or an output. Its shapes include the batch's axis, if there is one.
  struct Port {
    Dims shape;                       // Clients see this shape.
    std::optional<Dims> model_shape;  // The model has this one, if it has another.
    std::vector<std::string> labels;  // These name an output's classes.
  };
  using Ports = std::map<std::string, Port, std::less<>>;

  // Reads config.pbtxt in a model's folder, and its files of labels. A model that has none gets an
  // empty declaration.
  static absl::StatusOr<Declaration> Read(const std::string& folder);

  // Sets the platform, the precision, the padding and the version policy of `served`.
  void ApplyTo(compat::ModelConfig& served) const;
  // Fails if it names a signature, an input or an output that the model lacks.
  absl::Status CheckAgainst(const Signatures& signatures) const;

  inference::ModelConfig config;
  Ports inputs;
  Ports outputs;
  // These choose among a SavedModel's graphs and signatures, unless they are empty.
  std::vector<std::string> tags;
  std::string signature;
  size_t fingerprint = 0;  // This is a hash of the files that were read.
};

// Returns the signature that is called by a request that names none: the declared one, or else the
// only one, or else "serving_default". `declaration` may be null.
std::string DefaultSignature(const Signatures& signatures, const Declaration* declaration);

}  // namespace tensorweir
