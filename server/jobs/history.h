// Adds up a job's losses and metrics, and keeps a bounded history of their means.
#pragma once

#include <span>

#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// Adds the means of a batch of so many rows.
void AddBatch(std::span<const double> means, int64_t rows, state::JobProgress::Sums& sums);
std::vector<double> MeansOf(const state::JobProgress::Sums& sums);
// The sums must be those of the pass's loss and then of its metrics.
v1::Measurement Measure(const state::JobProgress::Sums& sums, const v1::TrainRequest& pass,
                        int64_t step, double epochs);

// Returns how many of `count` points to take one of, so that a history has room for them.
int64_t HistoryStride(int64_t count);
// These two are for a history whose length is not known. The first says whether to take point
// `number`, from 1. The second is called after each, and drops every other point when it is full.
bool IsKeptPoint(int64_t number);
void ThinOut(google::protobuf::RepeatedPtrField<v1::Measurement>& history);

// `maximized` is the name of a metric, or is empty. NaN is never better, and nothing is worse.
bool IsBetter(const v1::Measurement& point, const v1::Measurement& best,
              const std::string& maximized);

}  // namespace tensorweir
