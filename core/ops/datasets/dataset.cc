#include "core/ops/datasets/dataset.h"

#include "absl/container/flat_hash_map.h"
#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

// It is filled before main, and constant from then on.
absl::flat_hash_map<const OpDef*, DatasetKind>& Kinds() {
  static auto* const kinds = new absl::flat_hash_map<const OpDef*, DatasetKind>;
  return *kinds;
}

// The other inputs whose types are fixed are scalars.
bool MayBeVector(std::string_view name) {
  return name == "filenames" || name == "padded_shapes" || name == "select_cols" ||
         name == "exclude_cols" || name == "byte_offsets";
}

absl::Status CheckInput(const Node& node, int position, const Value& value) {
  const ArgDef& arg = node.input_arg(position);
  const DType dtype = value.tensor ? value.tensor.dtype() : value.object->dtype();
  REQUIRE(dtype == node.input_types[position], "input '", arg.name, "' must be ",
          node.input_types[position], ", not ", dtype);
  if (arg.type == DType::kVariant) return Dataset::In(value).status();
  const bool may_be_vector = MayBeVector(arg.name);
  REQUIRE(
      !kTensorTypes.contains(arg.type) || value.tensor.shape().size() <= (may_be_vector ? 1 : 0),
      "input '", arg.name, "' is ", value.tensor.type(), ", but must be a ",
      may_be_vector ? "vector" : "scalar");
  return absl::OkStatus();
}

absl::Status MakeDataset(HostCall& call) {
  ASSIGN_OR_RETURN(call.outputs[0].object,
                   Dataset::Make(call.node, {std::move_iterator(call.inputs.begin()),
                                             std::move_iterator(call.inputs.end())}));
  return absl::OkStatus();
}

}  // namespace

OpDef& AddDatasetOp(OpRegistry& ops, const std::string& head, DatasetKind kind) {
  OpDef& op = ops.Add(head + " -> (handle: variant)");
  Kinds()[&op] = kind;
  return WithElementTypes(op)
      .TakesObjects()
      .Has(Effect::kReads)
      .Shape(ScalarShape)
      .Lower(OnHost(MakeDataset))
      .NoGradient();
}

OpDef& WithElementTypes(OpDef& op, bool are_required) {
  op.TypeList("output_types", kAllTypes).attrs.back().has_default = !are_required;
  return op.Optional("output_shapes", std::vector<PartialShape>());
}

OpDef& WithFunction(OpDef& op, const char* function, std::string types) {
  return op.Required<FunctionRef>(function).TypeList(std::move(types), kAllTypes);
}

absl::StatusOr<std::shared_ptr<Dataset>> Dataset::Make(const Node& node,
                                                       std::vector<Value> inputs) {
  const auto kind = Kinds().find(node.op);
  REQUIRE(kind != Kinds().end() && inputs.size() == node.inputs.size(), "it makes no dataset of ",
          inputs.size(), " inputs");
  auto dataset = std::make_shared<Dataset>(node);
  RETURN_IF_ERROR(
      dataset->charge_.Set(static_cast<int64_t>(sizeof(Dataset) + inputs.size() * sizeof(Value))));
  for (int i = 0; i < std::ssize(inputs); ++i) {
    RETURN_IF_ERROR(CheckInput(node, i, inputs[i]));
    RETURN_IF_ERROR(dataset->Admit(inputs[i]));
    ASSIGN_OR_RETURN(inputs[i].tensor, inputs[i].tensor.In(nullptr));
  }
  dataset->inputs_ = std::move(inputs);
  dataset->kind_ = kind->second;
  if (kind->second.measure != nullptr) {
    ASSIGN_OR_RETURN(dataset->cardinality_, kind->second.measure(*dataset));
  }
  return dataset;
}

absl::StatusOr<std::shared_ptr<Dataset>> Dataset::Of(const Node& node, ElementQueue elements) {
  auto dataset = std::make_shared<Dataset>(node);
  RETURN_IF_ERROR(dataset->charge_.Set(sizeof(Dataset)));
  for (const Element& element : elements) {
    for (const Value& value : element) RETURN_IF_ERROR(dataset->Admit(value));
  }
  dataset->kind_ = {NextCached};
  dataset->cardinality_ = elements.size();
  dataset->Share(
      [&](Shared& shared) { shared.cached = std::make_shared<ElementQueue>(std::move(elements)); });
  return dataset;
}

absl::StatusOr<std::shared_ptr<Dataset>> Dataset::In(const Value& value) {
  if (auto dataset = std::dynamic_pointer_cast<Dataset>(value.object)) return dataset;
  return InvalidArgument("needs ", kNoun, ", but was given something else");
}

absl::Status Dataset::Admit(const Value& value) {
  if (value.object == nullptr) return absl::OkStatus();
  const int nesting = value.object->nesting();
  holds_iterator_ |= nesting >= kMaxNesting;
  const auto* other = dynamic_cast<const Dataset*>(value.object.get());
  depth_ = std::max(depth_, 1 + (other != nullptr ? other->depth_ : nesting % kMaxNesting));
  REQUIRE(depth_ <= kMaxDepth, "datasets may be made of each other only ", kMaxDepth, " deep");
  return absl::OkStatus();
}

std::span<const Value> Dataset::inputs(std::string_view name) const {
  size_t first = 0;
  for (const ArgDef& arg : node_.op->inputs) {
    const auto count = static_cast<size_t>(node_.CountOf(arg));
    if (arg.name == name) return inputs().subspan(first, count);
    first += count;
  }
  return {};
}

int64_t Dataset::Integer(std::string_view name) const {
  const std::span<const Value> values = inputs(name);
  return values.empty() ? 0 : values[0].tensor.ToInts()[0];
}

std::string_view Dataset::Text(std::string_view name) const {
  const std::span<const Value> values = inputs(name);
  return values.empty() ? std::string_view() : values[0].tensor.elements<std::string>()[0];
}

absl::Status Dataset::RequireAtLeast(std::string_view name, int64_t minimum) const {
  REQUIRE(Integer(name) >= minimum, "'", name, "' is ", Integer(name), ", but must be at least ",
          minimum);
  return absl::OkStatus();
}

bool Dataset::Flag(std::string_view name, bool fallback) const {
  return node_.op->FindAttr(name) < 0 ? fallback : node_.attr<bool>(name);
}

Dataset::Shared Dataset::shared() const {
  const MutexLock lock(mutex_);
  return shared_;
}

void Dataset::Share(absl::FunctionRef<void(Shared&)> change) {
  const MutexLock lock(mutex_);
  change(shared_);
}

NextElement NextCached(Reader&, Cursor& cursor) {
  const std::shared_ptr<const ElementQueue> cached = cursor.dataset->shared().cached;
  int64_t& position = cursor.counters[0];
  return cached == nullptr || position >= cached->size() ? Element() : (*cached)[position++];
}

}  // namespace tensorweir::tf_data
