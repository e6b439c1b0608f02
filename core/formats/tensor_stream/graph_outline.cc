#include "core/formats/tensor_stream/graph_outline.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/files/file.h"
#include "core/graph/graph.h"

namespace tensorweir {
namespace {

class Outliner {
 public:
  explicit Outliner(const std::vector<TensorStreamNode>& nodes) : nodes_(nodes) {
    outline_.entries.resize(nodes.size());
  }

  absl::StatusOr<TensorStreamOutline> Run(std::string_view file) && {
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if (!positions_.try_emplace(nodes_[i].name, i).second)
        return Corrupt(file, "two nodes are called ", Quote(nodes_[i].name));
    }
    for (int i = 0; i < std::ssize(nodes_); ++i) Connect(i);
    for (int i = 0; i < std::ssize(nodes_); ++i) FindTarget(i);
    for (int i = 0; i < std::ssize(nodes_); ++i) NameByPosition(i);
    RETURN_IF_ERROR(Sort(file));
    FindInitializers();
    RETURN_IF_ERROR(Sort(file));  // This time each variable comes after its first value.
    return std::move(outline_);
  }

 private:
  TensorStreamOutline::Entry& entry(int i) { return outline_.entries[i]; }
  int VariableAt(int i) {
    return i >= 0 && IsTensorStreamVariable(nodes_[i]) ? entry(i).variable : -1;
  }

  void Connect(int i) {
    const TensorStreamNode& node = nodes_[i];
    std::string& name = entry(i).name = LegalName(node.name);
    // Appending the position keeps a changed name unique.
    if (name != node.name && (positions_.contains(name) || !changed_.insert(name).second)) {
      do absl::StrAppend(&name, "_", i);
      while (positions_.contains(name) || !changed_.insert(name).second);
    }
    for (const std::string& input : node.inputs) {
      const auto found = positions_.find(input);
      entry(i).inputs.push_back(found == positions_.end() ? -1 : found->second);
      if (found != positions_.end()) ++entry(found->second).uses;
    }
    if (node.op == "index") NotePick(entry(i).inputs);
    if (!IsTensorStreamVariable(node)) return;
    const Tree& own =
        node.attrs["var_name"] ? node.attrs["var_name"] : node.attrs["container"]["name"];
    const auto [known, is_new] =
        variables_.try_emplace(own ? own.text : node.name, outline_.variables.size());
    if (is_new) outline_.variables.push_back({known->first, i});
    entry(i).variable = known->second;
  }

  void NotePick(const std::vector<int>& inputs) {
    if (inputs.size() != 2 || inputs[0] < 0 || inputs[1] < 0) return;
    const int64_t pick = nodes_[inputs[1]].attrs["value"].integer().value_or(-1);
    // tensor_stream makes an `index` for each result, so a greater number is no result's.
    int64_t& picked = entry(inputs[0]).results_picked;
    if (pick < std::ssize(nodes_)) picked = std::max(picked, pick + 1);
  }

  void FindTarget(int i) {
    const std::vector<int>& inputs = entry(i).inputs;
    if (const TensorStreamUpdate* update = FindTensorStreamUpdate(nodes_[i].op)) {
      for (int slot = 1; slot < std::min<int64_t>(update->variables, std::ssize(inputs)); ++slot) {
        if (VariableAt(inputs[slot]) >= 0)
          outline_.variables[VariableAt(inputs[slot])].primary = VariableAt(inputs[0]);
      }
    }
    if (!IsTensorStreamAssignment(nodes_[i]) || inputs.empty() || inputs[0] < 0) return;
    if (const auto named = variables_.find(nodes_[i].attrs["var_name"].text);
        named != variables_.end()) {
      entry(i).variable = named->second;
    } else if (inputs.size() > 1) {
      entry(i).variable = VariableAt(inputs[0]);
    } else if (nodes_[i].op == "assign" && !nodes_[i].attrs["var_name"]) {
      // The pbtext loses the name. But a variable follows its first value, which is assigned twice.
      const int next = inputs[0] + 1 < std::ssize(nodes_) ? inputs[0] + 1 : -1;
      entry(i).variable =
          nodes_[inputs[0]].op == "assign" ? entry(inputs[0]).variable : VariableAt(next);
    }
  }

  // The pbtext also loses the variable of an initializer that is made late, such as the `fill` of
  // Adagrad's slots. But the group that initializes all variables has them in their order.
  void NameByPosition(int group) {
    const std::vector<int>& members = entry(group).inputs;
    if (nodes_[group].op != "flowgroup" || members.size() != outline_.variables.size()) return;
    const auto is_nameless_assign = [&](int i) {
      return i >= 0 && nodes_[i].op == "assign" && !nodes_[i].attrs["var_name"] &&
             entry(i).inputs.size() == 1;
    };
    for (int variable = 0; variable < std::ssize(members); ++variable) {
      const int outer = members[variable];
      if (!is_nameless_assign(outer) || !is_nameless_assign(entry(outer).inputs[0]) ||
          (entry(outer).variable >= 0 && entry(outer).variable != variable))
        return;
    }
    for (int variable = 0; variable < std::ssize(members); ++variable) {
      TensorStreamOutline::Entry& outer = entry(members[variable]);
      outer.variable = entry(outer.inputs[0]).variable = variable;
    }
  }

  absl::Status Sort(std::string_view file) {
    enum Mark : uint8_t { kNew, kOnPath, kDone };
    outline_.order.clear();
    std::vector<Mark> marks(nodes_.size(), kNew);
    // Each node is paired with what it still waits for.
    std::vector<std::pair<int, std::vector<int>>> path;
    const auto enter = [&](int i) {
      marks[i] = kOnPath;
      std::vector<int>& needs = path.emplace_back(i, entry(i).inputs).second;
      if (entry(i).variable < 0) return;
      const TensorStreamOutline::Variable& variable = outline_.variables[entry(i).variable];
      if (variable.node == i && variable.initializer >= 0)
        needs.push_back(entry(variable.initializer).inputs.back());
      if (variable.node != i &&
          (IsTensorStreamVariable(nodes_[i]) || IsTensorStreamAssignment(nodes_[i])))
        needs.push_back(variable.node);
    };
    for (int root = 0; root < std::ssize(nodes_); ++root) {
      if (marks[root] == kNew) enter(root);
      while (!path.empty()) {
        auto& [i, needs] = path.back();
        if (needs.empty()) {
          marks[outline_.order.emplace_back(i)] = kDone;
          path.pop_back();
          continue;
        }
        const int next = needs.back();
        needs.pop_back();
        if (next < 0 || marks[next] == kDone) continue;
        if (marks[next] == kOnPath)
          return Corrupt(file, "node ", Quote(nodes_[next].name), " is on a cycle");
        enter(next);
      }
    }
    return absl::OkStatus();
  }

  // A variable's initializer is the first assignment of a value that needs no feed and no variable.
  // Or else the value needs only the shape of a variable that has such an initializer, as an
  // optimizer's slot may.
  void FindInitializers() {
    std::vector<bool> is_fixed(nodes_.size());
    FindFixedAssignments(is_fixed);
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if (nodes_[i].op != "shape" || entry(i).inputs.size() != 1) continue;
      const int variable = VariableAt(entry(i).inputs[0]);
      if (variable >= 0 && outline_.variables[variable].initializer >= 0) is_fixed[i] = true;
    }
    FindFixedAssignments(is_fixed);
  }

  void FindFixedAssignments(std::vector<bool>& is_fixed) {
    for (int i : outline_.order) {
      const std::vector<int>& inputs = entry(i).inputs;
      if (nodes_[i].op != "placeholder" && entry(i).variable < 0 &&
          std::ranges::all_of(inputs, [&](int input) { return input >= 0 && is_fixed[input]; }))
        is_fixed[i] = true;
      if (nodes_[i].op != "assign" || entry(i).variable < 0 || inputs.back() < 0 ||
          !is_fixed[inputs.back()])
        continue;
      TensorStreamOutline::Variable& variable = outline_.variables[entry(i).variable];
      if (variable.initializer >= 0) continue;
      variable.initializer = i;
      entry(inputs.back()).variable = entry(i).variable;
    }
  }

  const std::vector<TensorStreamNode>& nodes_;
  TensorStreamOutline outline_;
  absl::flat_hash_map<std::string_view, int> positions_;
  absl::flat_hash_set<std::string> changed_;
  absl::flat_hash_map<std::string, int> variables_;
};

}  // namespace

absl::StatusOr<TensorStreamOutline> TensorStreamOutline::Of(
    std::string_view file, const std::vector<TensorStreamNode>& nodes) {
  return Outliner(nodes).Run(file);
}

const TensorStreamUpdate* FindTensorStreamUpdate(std::string_view op) {
  static const absl::flat_hash_map<std::string_view, TensorStreamUpdate> kUpdates = {
      {"applygradientdescent", {"ResourceApplyGradientDescent", 1}},
      {"applymomentum", {"ResourceApplyMomentum", 2}},
      {"applyadagrad", {"ResourceApplyAdagrad", 2}},
      {"applyadam", {"ResourceApplyAdam", 3}},
      {"applyadadelta", {"ResourceApplyAdadelta", 3}},
      {"applyrmsprop", {"ResourceApplyRMSProp", 3}},
      {"applycenteredrmsprop", {"ResourceApplyCenteredRMSProp", 4}}};
  const auto found = kUpdates.find(op);
  return found == kUpdates.end() ? nullptr : &found->second;
}

}  // namespace tensorweir
