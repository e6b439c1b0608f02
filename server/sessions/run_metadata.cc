#include "server/sessions/run_metadata.h"

#include "absl/container/flat_hash_map.h"

namespace tensorweir {

void EncodeTrace(const RunTrace& trace, std::span<const DeviceInfo> devices,
                 v1::RunMetadata& metadata) {
  for (const auto& [node, placement] : trace.placements) {
    v1::NodePlacement& entry = *metadata.add_placements();
    entry.set_node(node->name);
    entry.set_op(node->op_name);
    entry.set_device(devices[placement.device].name());
    entry.set_reason(Explain(placement.reason));
  }
  for (const RunTrace::Step& step : trace.steps) {
    v1::RunStep& entry = *metadata.add_steps();
    entry.set_node(step.node->name);
    entry.set_kind(step.kind);
    entry.set_dtype(static_cast<v1::DataType>(step.dtype));
    entry.set_device(devices[step.device].name());
    if (step.source != kAnyDevice) entry.set_source_device(devices[step.source].name());
    entry.set_bytes(step.bytes);
    entry.set_start_nanos(step.start.count());
    entry.set_duration_nanos(step.duration.count());
    for (const Node* node : step.note.fused) entry.add_fused_nodes(node->name);
  }
  metadata.set_dropped_steps(trace.dropped_steps);
}

void EncodeTrace(const RunTrace& trace, std::span<const DeviceInfo> devices,
                 compat::RunMetadata& metadata) {
  using std::chrono::nanoseconds;
  std::vector<compat::DeviceStepStats*> lists(devices.size());
  const auto add = [&](const RunTrace::Step& step, std::string_view op, std::string_view remark) {
    if (lists[step.device] == nullptr) {
      lists[step.device] = metadata.mutable_step_stats()->add_dev_stats();
      lists[step.device]->set_device(FullName(devices[step.device]));
    }
    compat::NodeExecStats& stats = *lists[step.device]->add_node_stats();
    stats.set_node_name(step.node->name);
    stats.set_timeline_label(absl::StrCat(step.node->name, " = ", op, "() ", remark));
    stats.set_all_start_nanos(nanoseconds(trace.began.time_since_epoch() + step.start).count());
    stats.set_all_start_micros(stats.all_start_nanos() / 1000);
    stats.set_all_end_rel_nanos(step.duration.count());
    stats.set_op_end_rel_nanos(step.duration.count());
    stats.set_all_end_rel_micros(step.duration.count() / 1000);
    stats.set_op_end_rel_micros(step.duration.count() / 1000);
  };

  absl::flat_hash_map<std::pair<const Node*, int>, Reason> reasons;
  for (const auto& [node, placement] : trace.placements)
    reasons[{node, placement.device}] = placement.reason;
  auto untimed = reasons;
  for (const RunTrace::Step& step : trace.steps) {
    if (step.source != kAnyDevice) {
      // A transfer gets a name of its own, so that nobody takes it for the node's work on this
      // device.
      const Node copy{.name = absl::StrCat("_transfer/", step.node->name)};
      RunTrace::Step renamed = step;
      renamed.node = &copy;
      add(renamed, "_Transfer",
          absl::StrCat(step.bytes, " bytes from ", devices[step.source].name()));
      continue;
    }
    const auto reason = reasons.find({step.node, step.device});
    add(step, step.node->op_name, reason == reasons.end() ? "" : Explain(reason->second));
    untimed.erase({step.node, step.device});
  }
  // These were fused into another node's step, or needed none.
  for (const auto& [node, placement] : trace.placements) {
    if (untimed.contains({node, placement.device}))
      add({.node = node, .device = placement.device}, node->op_name, Explain(placement.reason));
  }
}

}  // namespace tensorweir
