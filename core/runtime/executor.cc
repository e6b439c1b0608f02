#include "core/runtime/executor.h"

#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/overload.h"
#include "absl/strings/str_join.h"
#include "core/compiler/compile.h"
#include "core/compiler/ir/weight_cache.h"
#include "core/compiler/lower/sparse_update.h"
#include "core/ops/support/pacer.h"
#include "core/runtime/iterations.h"
#include "core/runtime/repeated_rows.h"
#include "core/runtime/rollback.h"

namespace tensorweir {
namespace {

// Calls that nest deeper than this are taken for recursion, which must stop even while it writes.
constexpr int kMaxUpdateDepth = 16;

absl::Status RunDecide(const Decide& decide, const Value& input, Frame& frame) {
  bool holds = !input.is_dead();
  if (holds && decide.by_value) {
    if (input.tensor.type() != TensorType{DType::kBool})
      return InvalidArgument("its predicate is ", input.tensor.type(),
                             ", but must be a bool scalar");
    holds = input.tensor.elements<bool>()[0];
  }
  frame.guard(holds ? decide.if_true : decide.if_false) = true;
  return absl::OkStatus();
}

absl::Status RunStore(const Store& store, std::span<Value> inputs) {
  Tensor value = inputs.empty() ? Tensor() : std::move(inputs[0].tensor);
  // A borrowed buffer could not be updated in place, and is ill aligned.
  if (value && value.buffer()->borrowed()) {
    ASSIGN_OR_RETURN(value, value.Clone());
  }
  store.variable->Assign(std::move(value));
  return absl::OkStatus();
}

// Leaves each value, all of which are on one device, with a copy on the host.
absl::Status FetchTogether(std::span<const Value> values) {
  std::vector<Buffer::Sized> buffers;
  for (const Value& value : values) {
    if (value.tensor.memory() != nullptr)
      buffers.push_back({value.tensor.buffer().get(), value.tensor.byte_size()});
  }
  return Buffer::CopyToHost(buffers);
}

// `plan` has made `result` of the inputs and its own constants. If that narrowed them on a device,
// the device need not hold the wide ones too.
void DropWideCopies(const Plan& plan, std::span<const Value> inputs, const Tensor& result) {
  if (result.memory() == nullptr || result.dtype() == DType::kFloat32) return;
  for (const Value& input : inputs) input.tensor.buffer()->ReplaceCopyWith(result.buffer());
  for (const Plan::Step& step : plan.steps) {
    const auto* values = std::get_if<Plan::ValueStep>(&step.work);
    if (values == nullptr || !std::holds_alternative<Transfer>(values->action)) continue;
    if (const Tensor& constant = values->inputs[0].constant.tensor)
      constant.buffer()->ReplaceCopyWith(result.buffer());
  }
}

// Kernels trust the types that were planned. These can be wrong if a node's hints were, or if
// another run reshaped a variable during a loop.
absl::Status CheckOutput(const Plan::ValueStep& step, size_t position, const Value& value) {
  const auto* host = std::get_if<Host>(&step.action);
  if (value.is_dead() && host != nullptr) {
    return host->may_be_dead
               ? absl::OkStatus()
               : InvalidArgument("output ", position, " comes from a branch that was not taken");
  }
  const std::optional<TensorType>& planned = step.outputs[position].type;
  if (!planned || value.tensor.type() == *planned) return absl::OkStatus();
  return InvalidArgument("output ", position, " is ", value.tensor.type(),
                         ", but was expected to be ", *planned);
}

}  // namespace

class Executor::StepCall final : public HostCall, Pacer {
 public:
  StepCall(Executor& executor, const Node& node, const Placement& placement,
           std::span<Value> inputs, std::span<Value> outputs)
      : HostCall(node, inputs, outputs), executor_(executor), placement_(placement) {
    executor_.has_iterated_ |= holds_iterator_;
    executor_.held_iterators_ += holds_iterator_ ? 1 : 0;
  }
  ~StepCall() override { executor_.held_iterators_ -= holds_iterator_ ? 1 : 0; }

  absl::StatusOr<std::vector<Value>> Run(const Region& region,
                                         std::vector<Value> arguments) override {
    if (executor_.depth_ == limits.call_depth)
      return ResourceExhausted("calls may nest only ", limits.call_depth,
                               " deep (--max_call_depth)");
    const Pacer none;  // A compilation may fold host functions, and must not be left by a throw.
    ++executor_.depth_;
    const absl::Cleanup leave = [&] { --executor_.depth_; };
    // Recursion can go on as long as a loop can.
    if (executor_.depth_ > 2) {
      if (!executor_.updating_ || executor_.depth_ > kMaxUpdateDepth)
        RETURN_IF_ERROR(executor_.stop_.Check());
      executor_.leases_.Offer();
    }
    PlanKey key;
    key.Add(int64_t{0});  // A node's plan has the node's address here.
    key.Add(region.id);
    key.Add(placement_.device);
    key.Add(int64_t{executor_.checks_updates_});
    for (const Value& argument : arguments) key.Add(argument);
    const Environment& environment = executor_.environment_;
    Iterations& iterations = iterations_[region.id];
    const bool repeats =
        environment.options.optimizations.cached_values && iterations.Begin(arguments);
    if (repeats) key.Add(iterations.invariant());
    const auto compile = [&] {
      const Caller caller{placement_, executor_.checks_updates_};
      return repeats
                 ? CompileIteration(region, arguments, iterations.invariant(), environment, caller)
                 : Compile(region, arguments, environment, caller);
    };
    ASSIGN_OR_RETURN(const auto plan, executor_.FindOrCompile(key, compile));
    iterations.Use(plan);
    const absl::Cleanup restore = [&, outer = std::exchange(executor_.iterations_, &iterations)] {
      executor_.iterations_ = outer;
    };
    std::vector<Value> results(region.results.size());
    RETURN_IF_ERROR(executor_.Run(*plan, arguments, results));
    return results;
  }

  absl::StatusOr<std::vector<Value>> Call(const FunctionRef& function,
                                          std::vector<Value> arguments) override {
    ASSIGN_OR_RETURN(const auto found, executor_.environment_.functions.Find(function.name));
    std::vector<DType> types;
    for (const Value& argument : arguments)
      types.push_back(argument.tensor ? argument.tensor.dtype() : argument.object->dtype());
    if (types != found.first->argument_types) {
      return InvalidArgument("function ", Quote(function.name), " takes (",
                             absl::StrJoin(found.first->argument_types, ", "),
                             "), but is called with (", absl::StrJoin(types, ", "), ")");
    }
    ASSIGN_OR_RETURN(std::vector<Value> results, Run(*found.second, std::move(arguments)));
    if (std::ranges::none_of(results, &Value::is_dead)) return results;
    return InvalidArgument("a result of function ", Quote(function.name),
                           " comes from a branch that was not taken");
  }

  absl::Status Pause(bool yield) override {
    const bool yields = yield && executor_.rollbacks_ == 0 && executor_.held_iterators_ == 0 &&
                        executor_.locks_.HaveWaiters();
    // Each iteration that writes is an update of its own, which nothing after the loop takes back.
    if (yields || executor_.writes_ != writes_before_) {
      executor_.undo_log_.Commit();
      executor_.hazard_ahead_ = Plan::Hazard::kNone;
    }
    executor_.SetUpdating(false);
    executor_.leases_.Offer();
    if (yields) {
      executor_.leases_.Leave();
      RETURN_IF_ERROR(executor_.locks_.Yield(executor_.stop_));
    }
    return executor_.stop_.Check();
  }

 private:
  // The Pacer calls this in the middle of a host function. Unlike a loop's pause, it ends no
  // update.
  absl::Status Check() override {
    executor_.leases_.Offer();
    return executor_.updating_ ? absl::OkStatus() : executor_.stop_.Check();
  }

  Executor& executor_;
  const Placement placement_;
  const bool holds_iterator_ = node.op != nullptr && node.op->advances_iterator;
  const int64_t writes_before_ = executor_.writes_;
  std::map<int64_t, Iterations> iterations_;  // By the region's id.
};

absl::Status Executor::Execute(const Plan& plan, std::span<Value> arguments,
                               std::span<Value> results) {
  // A run that waits for its first lease has allocated nothing, and can still be given up.
  if (!leases_.holds_any() && !plan.steps.empty()) {
    const auto off_host = std::ranges::find_if(
        plan.steps, [](const Plan::Step& step) { return step.device != kHost; });
    RETURN_IF_ERROR(leases_.Take(off_host == plan.steps.end() ? kHost : off_host->device, stop_));
    RETURN_IF_ERROR(stop_.Check());
  }
  checks_updates_ = plan.checks_updates;
  absl::Status status;
  try {
    status = Run(plan, arguments, results);
  } catch (const std::bad_alloc&) {
    undo_log_.Undo();
    throw;
  }
  // As in TensorFlow, an op's own failure leaves the writes before it.
  if (absl::IsResourceExhausted(status) || absl::IsCancelled(status) ||
      absl::IsDeadlineExceeded(status))
    undo_log_.Undo();
  for (size_t device = 0; device < tallies_.size(); ++device) {
    const auto [steps, float32_steps] = tallies_[device];
    if (steps == 0) continue;
    environment_.evaluators[device]->counters.steps.fetch_add(steps, std::memory_order_relaxed);
    environment_.evaluators[device]->counters.float32_steps.fetch_add(float32_steps,
                                                                      std::memory_order_relaxed);
    if (device != kHost && !leases_.runs_ahead())
      status.Update(environment_.devices[device].memory->Wait());
  }
  status.Update(leases_.status());
  for (const auto& [source, memory] : copied_) {
    if (const auto buffer = status.ok() ? nullptr : source.lock()) buffer->DropCopyIn(memory);
  }
  return status;
}

absl::Status Executor::AwaitLease(const Plan::Step& step) {
  const bool may_stop = step.may_stop && !updating_;
  if (may_stop) RETURN_IF_ERROR(stop_.Check());
  if (step.may_stop) leases_.Offer();
  // Between the steps of a device, the host's small ones are not worth a lease.
  if (step.device == leases_.latest() ||
      (step.device == kHost && leases_.holds_any() && !step.may_stop))
    return absl::OkStatus();
  return leases_.Take(step.device, may_stop ? stop_ : StopToken());
}

bool Executor::SaveOldValues(const Plan::Step& step) {
  ++writes_;
  if (updating_) return false;
  for (Variable* variable : step.writes) {
    if (undo_log_.Has(variable)) continue;
    if (hazard_ahead_ < step.undone_for) return true;
    undo_log_.Save(variable);
  }
  return false;
}

void Executor::SetUpdating(bool is_updating) {
  updating_.reset();
  if (is_updating) updating_.emplace(Account::Overdraft::Size::kBounded);
  context_.stop = is_updating ? nullptr : &stop_;
  environment_.stop = is_updating ? StopToken() : stop_;
}

absl::Status Executor::RunStep(const Plan::Step& step, Frame& frame) {
  const auto* kernel = std::get_if<Plan::KernelStep>(&step.work);
  const bool begins_update = !step.writes.empty() && SaveOldValues(step);
  if (kernel != nullptr) RETURN_IF_ERROR(frame.AllocateOutputs(*kernel));
  if (begins_update) {
    undo_log_.Commit();
    SetUpdating(true);
  }
  return kernel != nullptr ? frame.RunKernel(*kernel, context_)
                           : RunValues(std::get<Plan::ValueStep>(step.work), *step.node, frame);
}

absl::Status Executor::Run(const Plan& plan, std::span<Value> arguments, std::span<Value> results) {
  RETURN_IF_ERROR(plan.compile_error);
  if (const Variable* unlocked = has_iterated_ ? locks_.FirstUnlocked(plan) : nullptr) {
    return absl::AbortedError(absl::StrCat(
        "a dataset's function uses the variable ", Quote(unlocked->name()),
        ", which was not among its arguments when this run began; pass it so, or run again"));
  }
  const auto run = [&] {
    absl::Status status = RunSteps(plan, arguments, results);
    // The next run is then placed by the memory that there is now.
    if (absl::IsResourceExhausted(status)) {
      for (const auto& claim : plan.claims) claim->MarkRefused();
    }
    return status;
  };
  if (!plan.rolls_back) return run();
  Rollback rollback(plan);
  ++rollbacks_;
  const absl::Cleanup close = [&] { --rollbacks_; };
  const int64_t start = undo_log_.position();
  absl::Status status = run();
  // The rollback's values are older than those that the log got meanwhile, so they go back last.
  status.ok() ? rollback.Cancel() : undo_log_.Undo(start);
  return status;
}

absl::Status Executor::RunSteps(const Plan& plan, std::span<Value> arguments,
                                std::span<Value> results) {
  for (const auto& claim : plan.claims) claim->BeginRun();
  const absl::Cleanup end = [&] {
    for (const auto& claim : plan.claims) claim->EndRun();
  };
  Frame frame(plan);
  RETURN_IF_ERROR(frame.AllocateArena(plan.arena_bytes));
  RETURN_IF_ERROR(frame.AllocateBlocks(plan.blocks));
  if (trace_ != nullptr) {
    for (const NodePlacement& entry : plan.placements) trace_->Add(entry);
  }
  for (size_t i = 0; i < arguments.size(); ++i)
    frame.Set(plan.argument_slots[i], std::move(arguments[i]));
  const Plan::Hazard outer_hazard = hazard_ahead_;
  for (const Plan::Step& step : plan.steps) {
    if (step.may_stop || step.device != leases_.latest()) RETURN_IF_ERROR(AwaitLease(step));
    if (frame.guard(step.guard)) {
      tallies_[step.device].steps += step.kind.empty() ? 0 : 1;
      tallies_[step.device].float32_steps += step.dtype == DType::kFloat32 ? 1 : 0;
      try {
        const auto* kernel = std::get_if<Plan::KernelStep>(&step.work);
        // Most steps only compute into the arena.
        const bool is_plain = kernel != nullptr && kernel->allocations.empty() &&
                              kernel->reservations.empty() && trace_ == nullptr;
        if (!is_plain) hazard_ahead_ = std::max(outer_hazard, step.hazard_ahead);
        const absl::Status status =
            is_plain ? frame.CallKernel(*kernel, context_)
            : trace_ == nullptr || step.kind.empty()
                ? RunStep(step, frame)
                : RunTraced(step, plan.notes[&step - plan.steps.data()], frame);
        if (!status.ok()) return step.node->WithNodeContext(status);
      } catch (const std::bad_alloc&) {  // The standard containers report exhausted memory so.
        return step.node->WithNodeContext(OutOfMemory("the system has no room for its work"));
      }
    }
    for (int slot : step.releases) frame.Set(slot, {});
  }
  hazard_ahead_ = outer_hazard;
  for (size_t i = 0; i < results.size(); ++i) results[i] = frame.Get(plan.results[i]);
  return absl::OkStatus();
}

absl::Status Executor::RunTraced(const Plan::Step& step, const Plan::Note& note, Frame& frame) {
  RunTrace::Step entry{.node = step.node,
                       .kind = step.kind,
                       .dtype = step.dtype,
                       .device = step.device,
                       .note = note};
  RETURN_IF_ERROR(Time(entry, [&] { return RunStep(step, frame); }));
  if (const auto* values = std::get_if<Plan::ValueStep>(&step.work)) {
    entry.note.outputs.clear();
    for (const Plan::Destination& output : values->outputs) {
      if (const Tensor made = frame.Get({output.slot}).tensor)
        entry.note.outputs.push_back(made.type());
    }
  }
  trace_->Add(entry);
  return absl::OkStatus();
}

absl::Status Executor::RunValues(const Plan::ValueStep& step, const Node& node, Frame& frame) {
  absl::InlinedVector<Value, 3> inputs;
  for (const Plan::Source& source : step.inputs)
    RETURN_IF_ERROR(inputs.emplace_back(frame.Get(source)).tensor.ChargeForText());
  absl::InlinedVector<Value, 2> outputs(step.outputs.size());
  const auto run = absl::Overload{
      [&](const Load& load) {
        outputs[0].tensor = load.variable->value();
        return absl::OkStatus();
      },
      [&](const Store& store) { return RunStore(store, inputs); },
      [&](const Host& host) {
        // It may wait for a disk, or for a person at a breakpoint.
        if ((node.op != nullptr && node.op->waits) || environment_.options.watch) leases_.Leave();
        StepCall call(*this, node, step.placement, inputs, outputs);
        try {
          return host.function(call);
        } catch (const Pacer::Stopped& stopped) {
          return stopped.status;
        }
      },
      [&](const Decide& decide) { return RunDecide(decide, inputs[0], frame); },
      [&](const Dynamic& dynamic) {
        if (dynamic.region != nullptr) return Evaluate(*dynamic.region, inputs, outputs);
        const auto evaluate = [&](std::span<Value> given) {
          return Evaluate(node, step.placement, given, outputs);
        };
        return MayRepeatRows(node) ? ApplyByOccurrence(node, inputs, evaluate) : evaluate(inputs);
      },
      [&](const Transfer&) -> absl::Status {
        // A trace times each transfer by itself.
        if (inputs.size() > 1 && trace_ == nullptr) RETURN_IF_ERROR(FetchTogether(inputs));
        outputs[0] = std::move(inputs[0]);
        ASSIGN_OR_RETURN(outputs[0].tensor, Move(outputs[0].tensor, step.placement.device, node));
        return absl::OkStatus();
      },
      [&](const CachedValue& cached) -> absl::Status {
        ASSIGN_OR_RETURN(outputs[0].tensor, FindOrCompute(cached, inputs));
        return absl::OkStatus();
      },
  };
  RETURN_IF_ERROR(std::visit(run, step.action));
  for (size_t i = 0; i < outputs.size(); ++i) {
    RETURN_IF_ERROR(CheckOutput(step, i, outputs[i]));
    RETURN_IF_ERROR(outputs[i].tensor.ChargeForText());
    if (outputs[i].object.use_count() == 1) RETURN_IF_ERROR(outputs[i].object->Recharge());
    frame.Set(step.outputs[i].slot, std::move(outputs[i]));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Executor::FindOrCompute(const CachedValue& cached, std::span<Value> inputs) {
  const auto compute = [&]() -> absl::StatusOr<Tensor> {
    absl::InlinedVector<Value, 3> arguments(inputs.begin(), inputs.end());
    Value result;
    RETURN_IF_ERROR(Run(*cached.plan, arguments, {&result, 1}));
    // From now on the result is read in their place, unless it lasts only as long as its loop.
    if (cached.cache != nullptr) {
      for (const Value& input : inputs) input.tensor.buffer()->Evict();
      DropWideCopies(*cached.plan, inputs, result.tensor);
    }
    return std::move(result.tensor);
  };
  if (cached.cache == nullptr) return iterations_->ValueOf(cached).Get(inputs, compute);
  const auto compress = [&](Tensor& value) {
    void* const argument = value.data();
    return cached.compression->Run(&argument, context_);
  };
  return leases_.WithoutWaiting([&] {
    const Account::Scope payer(cached.payer ? *cached.payer : *environment_.options.owner);
    return cached.cache->Get(
        inputs, compute, environment_.stop,
        cached.compression ? std::optional<WeightCache::Compress>(compress) : std::nullopt);
  });
}

absl::StatusOr<Tensor> Executor::Move(const Tensor& value, int device, const Node& node) {
  DeviceMemory* const target = environment_.devices[device].memory;
  if (!value || value.memory() == target || value.buffer()->HasCopyIn(target))
    return value.In(target);
  if (copied_.size() == copied_.capacity()) {  // A loop may copy any number of passing values.
    std::erase_if(copied_, [](const auto& copy) { return copy.first.expired(); });
    copied_.reserve(2 * copied_.size());
  }
  if (target != nullptr) copied_.emplace_back(value.buffer(), target);
  if (trace_ == nullptr) return value.In(target);
  const int source = DeviceWith(value.memory(), environment_.devices);
  RunTrace::Step entry{&node, "Transfer", value.dtype(), device, source, value.byte_size()};
  entry.note.outputs = {value.type()};
  RETURN_IF_ERROR(Time(entry, [&] { return value.In(target).status(); }));
  trace_->Add(entry);
  return value.In(target);
}

absl::Status Executor::Time(RunTrace::Step& step, absl::FunctionRef<absl::Status()> work) {
  step.start = std::chrono::system_clock::now() - trace_->began;
  const StopToken::Clock::time_point start = StopToken::Clock::now();
  RETURN_IF_ERROR(work());
  if (step.device != kHost) RETURN_IF_ERROR(environment_.devices[step.device].memory->Wait());
  step.duration = StopToken::Clock::now() - start;
  return absl::OkStatus();
}

absl::Status Executor::Evaluate(const Node& node, const Placement& placement,
                                std::span<Value> inputs, std::span<Value> outputs) {
  PlanKey key;
  key.Add(&node);
  key.Add(placement.device);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    key.Add(inputs[i]);
    if (!inputs[i].tensor || !node.input_arg(i).is_constant) continue;
    ASSIGN_OR_RETURN(inputs[i].tensor, Move(inputs[i].tensor, kHost, node));
    key.Add(inputs[i].tensor.bytes());
  }
  const auto compile = [&] { return CompileNode(node, inputs, environment_, placement); };
  ASSIGN_OR_RETURN(const auto plan, FindOrCompile(key, compile));
  return Run(*plan, inputs, outputs);
}

absl::Status Executor::Evaluate(const DynamicRegion& region, std::span<Value> inputs,
                                std::span<Value> outputs) {
  PlanKey key;
  key.Add(int64_t{1});  // A function's plan has a zero here, and a node's has its address.
  key.Add(region.id);
  for (const Value& input : inputs) key.Add(input);
  Iterations* const inner = iterations_ == nullptr ? nullptr : &iterations_->OfRegion(region.id);
  const bool repeats =
      inner != nullptr && environment_.options.optimizations.cached_values && inner->Begin(inputs);
  if (repeats) key.Add(inner->invariant());
  const auto compile = [&] {
    return CompileDynamicRegion(region, inputs, repeats ? inner->invariant() : std::vector<bool>(),
                                environment_);
  };
  ASSIGN_OR_RETURN(const auto plan, FindOrCompile(key, compile));
  if (inner != nullptr) inner->Use(plan);
  const absl::Cleanup restore = [&, outer = std::exchange(iterations_, inner)] {
    iterations_ = outer;
  };
  return Run(*plan, inputs, outputs);
}

absl::StatusOr<std::shared_ptr<const Plan>> Executor::FindOrCompile(
    const PlanKey& key, absl::FunctionRef<Plan()> compile) {
  std::shared_ptr<const Plan> plan;
  bool is_fresh = false;
  const auto compile_fresh = [&]() -> absl::StatusOr<Plan> {
    is_fresh = true;
    return compile();
  };
  do {
    ASSIGN_OR_RETURN(plan,
                     inner_plans_.FindOrCompile(key, plan.get(), compile_fresh, environment_.stop));
  } while (!is_fresh && !plan->AssumptionsHold());
  return plan;
}

}  // namespace tensorweir
