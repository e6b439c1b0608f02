// Converts tensors to what TensorBoard shows. Each function adds values to a summary.
#pragma once

#include <string_view>

#include "core/tensor/tensor.h"
#include "tensorweir/compat/event.pb.h"

namespace tensorweir {

void AddScalar(std::string_view tag, double value, compat::Summary& summary);
// Adds a histogram of numbers, which must be finite.
absl::Status AddHistogram(std::string_view tag, const Tensor& values, compat::Summary& summary);
// Adds the first `limit` images of [batch, height, width, 1, 3 or 4 channels]. Floats are scaled to
// bytes, and a pixel that is not finite gets `bad_color`.
absl::Status AddImages(std::string_view tag, const Tensor& images, int64_t limit,
                       const Tensor& bad_color, compat::Summary& summary);
// Adds the first `limit` sounds of float32 [batch, frames] or [batch, frames, channels], whose
// samples go from -1 to 1.
absl::Status AddSounds(std::string_view tag, const Tensor& sounds, float sample_rate, int64_t limit,
                       compat::Summary& summary);
void AddTensor(std::string_view tag, const Tensor& value, std::string_view metadata,
               compat::Summary& summary);
// Merges in strings that are serialized summaries.
absl::Status AddSerialized(const Tensor& summaries, compat::Summary& summary);

}  // namespace tensorweir
