#include "server/jobs/history.h"

#include <bit>
#include <cmath>

namespace tensorweir {
namespace {

constexpr int64_t kMaxPoints = 999;  // The last point is kept too.

}  // namespace

void AddBatch(std::span<const double> means, int64_t rows, state::JobProgress::Sums& sums) {
  auto& values = *sums.mutable_values();
  while (values.size() < std::ssize(means)) values.Add(0);
  for (int i = 0; i < std::ssize(means); ++i) values[i] += means[i] * static_cast<double>(rows);
  sums.set_rows(sums.rows() + rows);
}

std::vector<double> MeansOf(const state::JobProgress::Sums& sums) {
  std::vector<double> means(sums.values().begin(), sums.values().end());
  for (double& mean : means) mean /= static_cast<double>(sums.rows());
  return means;
}

v1::Measurement Measure(const state::JobProgress::Sums& sums, const v1::TrainRequest& pass,
                        int64_t step, double epochs) {
  v1::Measurement point;
  point.set_step(step);
  point.set_epochs(epochs);
  const std::vector<double> means = MeansOf(sums);
  size_t next = 0;
  if (!pass.loss().empty()) point.set_loss(means[next++]);
  for (const std::string& name : pass.metrics()) (*point.mutable_metrics())[name] = means[next++];
  return point;
}

int64_t HistoryStride(int64_t count) { return std::max<int64_t>(count - 1, 0) / kMaxPoints + 1; }

bool IsKeptPoint(int64_t number) {
  return number % std::bit_ceil(static_cast<uint64_t>(HistoryStride(number))) == 0;
}

void ThinOut(google::protobuf::RepeatedPtrField<v1::Measurement>& history) {
  if (history.size() <= kMaxPoints) return;
  const int kept = history.size() / 2;
  for (int i = 0; i < kept; ++i) history.SwapElements(i, 2 * i + 1);
  history.DeleteSubrange(kept, history.size() - kept);
}

bool IsBetter(const v1::Measurement& point, const v1::Measurement& best,
              const std::string& maximized) {
  const auto rank = [&](const v1::Measurement& each) {
    const auto found = each.metrics().find(maximized);
    const double metric = found == each.metrics().end() ? 0 : found->second;
    return std::pair(std::isnan(metric) ? -INFINITY : metric,
                     std::isnan(each.loss()) ? -INFINITY : -each.loss());
  };
  return rank(point) > rank(best);
}

}  // namespace tensorweir
