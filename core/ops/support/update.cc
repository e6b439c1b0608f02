#include "core/ops/support/update.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace tensorweir {

namespace {

bool IsGradient(std::string_view name) { return name == "grad" || name == "delta"; }

absl::Status UpdateShape(ShapeContext& c) {
  PartialShape shape;
  PartialShape rows;
  std::optional<PartialShape> indices;
  for (int i = 0; i < c.num_inputs(); ++i) {
    const ArgDef& arg = c.node().input_arg(i);
    if (IsVariable(arg)) {
      ASSIGN_OR_RETURN(shape, MergeShapes(shape, VariableShape(c, i)));
    } else if (IsGradient(arg.name)) {
      rows = c.shape(i);
    } else {
      RETURN_IF_ERROR(c.RequireRank(i, arg.name == "indices" ? 1 : 0));
      if (arg.name == "indices") indices = c.shape(i);
    }
  }
  REQUIRE(!indices || shape.rank() != 0, "cannot index a scalar variable");
  const PartialShape needed =
      indices && shape.has_rank() ? WithSize(shape.dims(), 0, indices->dim(0)) : shape;
  REQUIRE(rows.IsCompatible(needed), "the gradient has shape ", rows, ", but must be ", needed);
  return VariableOutput(c);
}

absl::Status LowerUpdate(Lowering& l, decltype(Update::rule) rule) {
  const std::vector<ArgDef>& args = l.node().op->inputs;
  const auto dtype = l.attr<DType>("T");
  UpdateInputs terms;
  std::vector<Array> old;
  for (int i = 0; i < l.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(const Array term, IsVariable(args[i]) ? l.Read(i, dtype) : l.input(i));
    if (IsVariable(args[i])) old.push_back(term);
    terms[IsGradient(args[i].name) ? "grad" : args[i].name] = term;
  }
  std::optional<Array> targets;
  if (const auto listed = terms.find("indices"); listed != terms.end()) {
    CheckIndices(listed->second, old[0].dim(0), "index");
    const Array indices = Cast(listed->second, DType::kInt64);
    // The gradients of a repeated row are summed. Where each repeat must take a step of its own,
    // the runtime passes the repeats one after another.
    const Array first_occurrences = FirstOccurrence(indices);
    const Array repeats = first_occurrences < Iota(l.emitter(), DType::kInt64, indices.size());
    terms["grad"] =
        Scatter(terms["grad"], Select(repeats, first_occurrences, -1), terms["grad"], ir::Fn::kAdd);
    targets = Select(repeats, ScalarLike(indices, -1), indices);
    for (size_t i = 0; i < old.size(); ++i) terms[args[i].name] = Gather(old[i], 0, indices);
  }
  for (auto& [name, term] : terms) term = Widen(term);
  rule(l.node(), terms);
  std::vector<Array> fresh;
  for (size_t i = 0; i < old.size(); ++i) fresh.push_back(Cast(terms[args[i].name], dtype));
  for (int i = 0; i < std::ssize(old); ++i)
    l.Write(i, targets ? Scatter(old[i], *targets, fresh[i], std::nullopt) : fresh[i]);
  return absl::OkStatus();
}

void DeclareForm(OpRegistry& ops, const Update& update, bool by_handle, bool sparse) {
  std::vector<std::string> args;
  for (std::string_view name : absl::StrSplit(update.variables, ' '))
    args.push_back(absl::StrCat(name, by_handle ? ": resource" : ": ref T"));
  for (std::string_view name : absl::StrSplit(update.others, ' ')) {
    if (name != "indices" || sparse)
      args.push_back(absl::StrCat(name, name == "indices"       ? ": Tindices"
                                        : name == "global_step" ? ": int64"
                                                                : ": T"));
  }
  OpDef& op = ops.Add(absl::StrCat(by_handle ? "Resource" : "", sparse ? "Sparse" : "", "Apply",
                                   update.name, "(", absl::StrJoin(args, ", "),
                                   by_handle ? ")" : ") -> (out: ref T)"))
                  .Summary(update.summary + (sparse ? " Only for the listed rows." : ""))
                  .Type("T", kFloatTypes)
                  .Optional("use_locking", false)
                  .Has(Effect::kWrites)
                  .Shape(UpdateShape)
                  .Lower([rule = update.rule](Lowering& l) { return LowerUpdate(l, rule); });
  if (sparse) op.Type("Tindices", kIndexTypes);
  for (const auto& [name, fallback] : update.options) op.Optional(name, fallback);
}

}  // namespace

void DeclareUpdate(OpRegistry& ops, const Update& update) {
  for (const bool by_handle : {true, false}) {
    if (!by_handle && !update.has_reference_forms) continue;
    DeclareForm(ops, update, by_handle, /*sparse=*/false);
    if (update.others.find("indices") != std::string::npos)
      DeclareForm(ops, update, by_handle, /*sparse=*/true);
  }
}

}  // namespace tensorweir
