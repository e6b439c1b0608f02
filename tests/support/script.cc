#include "tests/support/script.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/graph/codec/graph_codec.h"
#include "evaluators/cpu/cpu_evaluator.h"
#include "re2/re2.h"
#include "tests/support/proto.h"

namespace tensorweir::test {

namespace {

using Nodes = google::protobuf::RepeatedPtrField<v1::NodeDef>;

Strings Items(const std::string& list) {
  return absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty());
}

std::string AddConstant(const std::string& number, Nodes& nodes) {
  const std::string tensor =
      number.find('.') == std::string::npos ? "DT_INT32 int_val: " : "DT_DOUBLE double_val: ";
  *nodes.Add() = Parse<v1::NodeDef>(absl::StrCat(
      "name: 'constant", nodes.size(),
      "' op: 'Const' attr {key: 'value' value {tensor {dtype: ", tensor, number, "}}}"));
  return nodes.rbegin()->name();
}

void AddNode(const std::string& line, Nodes& nodes) {
  v1::NodeDef node;
  std::string inputs;
  std::string_view rest = line;
  if (!RE2::Consume(&rest, R"((\S+) = (\w+)\(([^)]*)\))", node.mutable_name(), node.mutable_op(),
                    &inputs))
    throw std::runtime_error("bad line: " + line);
  for (const std::string& input : Items(inputs))
    node.add_input(RE2::FullMatch(input, "-?[0-9.]+") ? AddConstant(input, nodes) : input);
  std::string key;
  std::string value;
  while (RE2::Consume(&rest, R"( (\w+)=\{([^=]*)\})", &key, &value))
    (*node.mutable_attr())[key] = Parse<v1::AttrValue>(value);
  *nodes.Add() = node;
}

void AddSignature(const std::string& line, v1::FunctionDef& function) {
  std::string sides[2];
  v1::OpDef& signature = *function.mutable_signature();
  if (!RE2::FullMatch(line, R"(def (\w+)\((.*)\) -> \((.*)\))", signature.mutable_name(), &sides[0],
                      &sides[1]))
    throw std::runtime_error("bad line: " + line);
  for (int side : {0, 1}) {
    const Strings words = Items(sides[side]);
    for (size_t i = 0; i < words.size(); i += 2) {
      const std::string source = words[i].substr(0, words[i].size() - 1);
      const std::string name = side == 0 ? source : absl::StrCat("result", i / 2);
      *(side == 0 ? signature.add_input_arg() : signature.add_output_arg()) =
          Parse<v1::OpDef::ArgDef>("name: '" + name + "' type: DT_" + words[i + 1]);
      if (side == 1) (*function.mutable_ret())[name] = source;
    }
  }
}

}  // namespace

void ImportScript(const std::string& text, Graph& target) {
  v1::GraphDef graph;
  Nodes* nodes = graph.mutable_node();
  for (std::string_view padded : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    const std::string line(absl::StripAsciiWhitespace(padded));
    if (line.starts_with("def ")) {
      v1::FunctionDef& function = *graph.mutable_library()->add_function();
      AddSignature(line, function);
      nodes = function.mutable_node_def();
    } else if (line == "end") {
      nodes = graph.mutable_node();
    } else {
      AddNode(line, *nodes);
    }
  }
  Must(ImportGraph(graph, Unsupported::kFailWhenRun, target));
}

Script::Script(const std::string& text, Optimizations optimizations)
    : Script(text, {}, CompileOptions{optimizations}) {}

Script::Script(const std::string& text, const Evaluators& others, CompileOptions options)
    : session_(Prepend(MakeCpuEvaluator(2), others), std::move(options)) {
  ImportScript(text, session_.graph());
}

RunResult Script::Run(const Strings& fetches, const Feeds& feeds, const Strings& targets,
                      const StopToken& stop, RunTrace* trace) {
  RunRequest request{.fetches = {fetches.begin(), fetches.end()},
                     .targets = {targets.begin(), targets.end()},
                     .trace = trace};
  for (const auto& [name, value] : feeds) request.feeds.push_back({name, value});
  return session_.Run(request, stop);
}

}  // namespace tensorweir::test
