#include "core/graph/signature.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace tensorweir {
namespace {

using DTypes = std::vector<DType>;

class Binder {
 public:
  Binder(Node& node, bool trust_types)
      : node_(node), op_(*node.op), trust_types_(trust_types), known_(op_.attrs.size()) {
    for (const AttrDef& def : op_.attrs) node_.attrs.push_back(def.value);
  }

  absl::Status Bind(NamedAttrs given) {
    std::vector<const TensorInfo*> inputs;
    for (const Edge& input : node_.inputs) inputs.push_back(&input.info());
    const DType inferred = op_.infer_type ? op_.infer_type(inputs, given) : DType::kInvalid;
    for (auto& [name, value] : given) RETURN_IF_ERROR(SetGiven(name, std::move(value)));
    RETURN_IF_ERROR(BindInputs());
    if (inferred != DType::kInvalid && !known_[op_.inferred_attr]) Set(op_.inferred_attr, inferred);

    // This goes backwards, so that an empty list of inputs is reported before the type that it
    // leaves open.
    for (size_t i = op_.attrs.size(); i-- > 0;) RETURN_IF_ERROR(CheckAttr(i));
    return BindOutputs();
  }

 private:
  void Set(int attr, Attr value) {
    node_.attrs[attr] = std::move(value);
    known_[attr] = true;
  }

  absl::Status SetGiven(std::string_view name, Attr value) {
    const int attr = op_.FindAttr(name);
    if (attr < 0) return absl::OkStatus();
    const size_t kind = op_.attrs[attr].value.index();
    if (value.index() != kind) {
      return InvalidArgument("attribute '", name, "' must be of kind ", kAttrKindNames[kind],
                             ", not ", kAttrKindNames[value.index()]);
    }
    Set(attr, std::move(value));
    return absl::OkStatus();
  }

  bool IsTypeList(const ArgDef& arg) const {
    return arg.type_attr >= 0 && std::holds_alternative<DTypes>(node_.attrs[arg.type_attr]);
  }
  // The attribute that decides how many tensors `arg` stands for, or -1.
  int LengthAttr(const ArgDef& arg) const {
    return IsTypeList(arg) ? arg.type_attr : arg.count_attr;
  }

  // Lists of inputs whose length was left out share evenly the inputs that the others leave over.
  absl::Status InferLengths() {
    int64_t spare = std::ssize(node_.inputs);
    int open_runs = 0;
    for (const ArgDef& arg : op_.inputs) {
      if (LengthAttr(arg) >= 0 && !known_[LengthAttr(arg)]) {
        ++open_runs;
      } else {
        spare -= std::clamp<int64_t>(node_.CountOf(arg), 0, INT32_MAX);
      }
    }
    if (open_runs == 0 ? spare != 0 : spare < 0 || spare % open_runs != 0) {
      return InvalidArgument("has ", node_.inputs.size(), " data inputs, but needs ",
                             open_runs > 0 ? "at least " : "", std::ssize(node_.inputs) - spare,
                             ": ", op_.signature);
    }
    for (const ArgDef& arg : op_.inputs) {
      if (LengthAttr(arg) < 0 || known_[LengthAttr(arg)]) continue;
      if (IsTypeList(arg)) {
        Set(arg.type_attr, DTypes(spare / open_runs, DType::kInvalid));
      } else {
        Set(arg.count_attr, spare / open_runs);
      }
    }
    return absl::OkStatus();
  }

  absl::Status BindInputs() {
    RETURN_IF_ERROR(InferLengths());
    auto input = node_.inputs.begin();
    for (const ArgDef& arg : op_.inputs) {
      for (int64_t i = 0; i < node_.CountOf(arg); ++i) RETURN_IF_ERROR(BindInput(arg, i, *input++));
    }
    return absl::OkStatus();
  }

  absl::Status BindInput(const ArgDef& arg, int64_t position, const Edge& input) {
    const DType actual = input.info().dtype;
    DType needed = arg.type;
    if (IsTypeList(arg)) {
      DType& listed = std::get<DTypes>(node_.attrs[arg.type_attr])[position];
      needed = listed = listed == DType::kInvalid ? actual : listed;
    } else if (arg.type_attr >= 0) {
      if (!known_[arg.type_attr]) Set(arg.type_attr, actual);
      needed = std::get<DType>(node_.attrs[arg.type_attr]);
    }
    node_.input_types.push_back(needed);
    if (input.node->op == nullptr) {
      return needed == DType::kInvalid ? input.node->import_error : absl::OkStatus();
    }
    if (actual == needed) return absl::OkStatus();
    return InvalidArgument("input '", arg.name, "' must be ", needed, ", but ", Quote(input.name()),
                           " is ", actual,
                           actual == DType::kResource ? " (read it with ReadVariableOp)" : "");
  }

  absl::Status CheckType(const AttrDef& def, DType type) const {
    if (def.types.contains(type)) return absl::OkStatus();
    const bool foreign = type != DType::kInvalid && (trust_types_ || !kAllTypes.contains(type));
    return {foreign ? absl::StatusCode::kUnimplemented : absl::StatusCode::kInvalidArgument,
            absl::StrCat("type '", def.name, "' is ", type, ", but must be one of ",
                         absl::StrJoin(def.types.members(), ", "))};
  }

  absl::Status CheckAttr(size_t attr) const {
    const AttrDef& def = op_.attrs[attr];
    const Attr& value = node_.attrs[attr];
    if (!known_[attr] && !def.has_default) {
      return InvalidArgument("needs the attribute '", def.name, "', of kind ",
                             kAttrKindNames[value.index()]);
    }
    if (const auto* type = std::get_if<DType>(&value)) return CheckType(def, *type);
    if (const auto* types = std::get_if<DTypes>(&value)) {
      for (DType type : *types) RETURN_IF_ERROR(CheckType(def, type));
    }
    if (def.minimum && std::get<int64_t>(value) < *def.minimum) {
      return InvalidArgument("attribute '", def.name, "' is ", std::get<int64_t>(value),
                             ", but must be at least ", *def.minimum);
    }
    if (!def.choices.empty() &&
        std::ranges::count(def.choices, std::get<std::string>(value)) == 0) {
      return InvalidArgument("attribute '", def.name, "' is ", Quote(std::get<std::string>(value)),
                             ", but must be one of ", absl::StrJoin(def.choices, ", "));
    }
    return absl::OkStatus();
  }

  absl::Status BindOutputs() {
    for (const ArgDef& arg : op_.outputs) {
      const int64_t count = node_.CountOf(arg);
      if (count > kMaxOutputs) {
        return InvalidArgument("would have ", count, " outputs, and the limit is ", kMaxOutputs);
      }
      for (int64_t i = 0; i < count; ++i) {
        node_.outputs.push_back({arg.type_attr < 0 ? arg.type
                                 : IsTypeList(arg) ? std::get<DTypes>(node_.attrs[arg.type_attr])[i]
                                                   : std::get<DType>(node_.attrs[arg.type_attr])});
      }
    }
    return absl::OkStatus();
  }

  Node& node_;
  const OpDef& op_;
  const bool trust_types_;
  std::vector<bool> known_;  // It marks the attributes that were given or have been inferred.
};

}  // namespace

absl::Status BindSignature(Node& node, NamedAttrs given, bool trust_types) {
  return Binder(node, trust_types).Bind(std::move(given));
}

}  // namespace tensorweir
