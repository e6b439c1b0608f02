#include "core/inspect/drawing.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "core/inspect/formula.h"

namespace tensorweir {
namespace {

// Deeper scopes stay a part of their nodes' labels.
constexpr int kMaxGroupDepth = 8;
// Graphviz reads no string of 16 KiB.
constexpr size_t kMaxShownBytes = 500;

// Spells out control characters, since XML cannot hold most of them in any way.
std::string Visible(std::string_view text) {
  const std::string cut =
      absl::StrCat(text.substr(0, kMaxShownBytes), text.size() > kMaxShownBytes ? "..." : "");
  return absl::StrReplaceAll(
      AsText(absl::Utf8SafeCEscape(cut)),
      {{"\\\"", "\""}, {"\\'", "'"}, {"\\\\", "\\"}, {"\uFFFE", "?"}, {"\uFFFF", "?"}});
}

// Graphviz expands entities too.
std::string DotText(std::string_view text) {
  return absl::StrReplaceAll(Visible(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

std::string XmlText(std::string_view text) {
  return absl::StrReplaceAll(Visible(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

// yEd would render a label that starts with <html>.
std::string LabelText(std::string_view text) {
  return (absl::StartsWithIgnoreCase(text, "<html") ? " " : "") + XmlText(text);
}

const char* ColorOf(const Node& node) {
  return node.op == nullptr ? "#f4a6a0" : node.is_internal ? "#fdf6cf" : "#bfe3b4";
}

std::string TypeOf(const Edge& edge) {
  const TensorInfo& info = edge.info();
  if (info.dtype == DType::kInvalid) return "";
  return kTensorTypes.contains(info.dtype) && info.shape.has_rank()
             ? absl::StrCat(info.dtype, info.shape)
             : DTypeName(info.dtype);
}

// Goes through the nodes group by group. `visit` is also given the rest of the node's name.
void WalkGroups(const Drawing& drawing, absl::FunctionRef<void(std::string_view)> open,
                absl::FunctionRef<void()> close,
                absl::FunctionRef<void(const Node&, std::string_view)> visit) {
  using Path = std::vector<std::string_view>;
  std::map<Path, std::vector<std::pair<const Node*, std::string_view>>> groups;
  for (const Node* node : drawing.nodes) {
    Path path = absl::StrSplit(node->name, absl::MaxSplits('/', kMaxGroupDepth));
    const std::string_view rest = path.back();
    path.pop_back();
    groups[path].emplace_back(node, rest);
  }
  Path inside;
  for (const auto& [path, members] : groups) {
    while (std::ranges::mismatch(inside, path).in1 != inside.end()) {
      close();
      inside.pop_back();
    }
    while (inside.size() < path.size()) open(inside.emplace_back(path[inside.size()]));
    for (const auto& [node, rest] : members) visit(*node, rest);
  }
  for (size_t i = 0; i < inside.size(); ++i) close();
}

std::string_view ValueOf(const Drawing& drawing, const Node& node) {
  const auto found = drawing.values.find(&node);
  return found == drawing.values.end() ? std::string_view() : found->second;
}

constexpr std::string_view kGraphMlStart = R"(<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="name" for="node" attr.name="name" attr.type="string"/>
<key id="op" for="node" attr.name="op" attr.type="string"/>
<key id="formula" for="node" attr.name="formula" attr.type="string"/>
<key id="value" for="node" attr.name="value" attr.type="string"/>
<key id="type" for="edge" attr.name="type" attr.type="string"/>
<key id="shape" for="node" yfiles.type="nodegraphics"/>
<key id="line" for="edge" yfiles.type="edgegraphics"/>
<graph id="G" edgedefault="directed">
)";
constexpr std::string_view kGraphMlGroup =
    R"(<node id="g$0" yfiles.foldertype="group"><data key="name">$1</data><data key="shape">)"
    R"(<y:ProxyAutoBoundsNode><y:Realizers active="0"><y:GroupNode><y:Fill color="#f7f7f7"/>)"
    R"(<y:NodeLabel modelName="internal" modelPosition="t">$2</y:NodeLabel><y:State closed="false"/>)"
    R"(</y:GroupNode></y:Realizers></y:ProxyAutoBoundsNode></data><graph id="g$0:" edgedefault="directed">)"
    "\n";
constexpr std::string_view kGraphMlNode =
    R"(<node id="n$0"><data key="name">$1</data><data key="op">$2</data><data key="formula">$3</data>$4)"
    R"(<data key="shape"><y:ShapeNode><y:Geometry width="$5" height="54"/><y:Fill color="$6"/>)"
    R"(<y:NodeLabel>$7</y:NodeLabel><y:Shape type="roundrectangle"/></y:ShapeNode></data></node>)"
    "\n";
constexpr std::string_view kGraphMlEdge =
    R"(<edge source="n$0" target="n$1"><data key="type">$2</data><data key="line"><y:PolyLineEdge>)"
    R"(<y:LineStyle color="$3" type="$4"/><y:Arrows source="none" target="standard"/>)"
    R"(<y:EdgeLabel>$2</y:EdgeLabel></y:PolyLineEdge></data></edge>)"
    "\n";

}  // namespace

std::string DrawDot(const Drawing& drawing) {
  std::string text =
      "digraph tensorweir {\n"
      "graph [fontname=Helvetica, fontsize=11, style=rounded, color=gray60];\n"
      "node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\"];\n"
      "edge [fontname=Helvetica, fontsize=9];\n";
  int groups = 0;
  WalkGroups(
      drawing,
      [&](std::string_view scope) {
        absl::SubstituteAndAppend(&text, "subgraph cluster_$0 {\nlabel=\"$1\";\n", groups++,
                                  DotText(scope));
      },
      [&] { text += "}\n"; },
      [&](const Node& node, std::string_view name) {
        const std::string_view value = ValueOf(drawing, node);
        absl::SubstituteAndAppend(&text, "n$0 [label=\"$1\\n$2$3$4\", fillcolor=\"$5\"];\n",
                                  node.id, DotText(name), DotText(node.op_name),
                                  value.empty() ? "" : "\\n", DotText(value), ColorOf(node));
      });
  for (const Node* node : drawing.nodes) {
    for (const Edge& input : node->inputs)
      absl::SubstituteAndAppend(&text, "n$0 -> n$1 [label=\" $2\"];\n", input.node->id, node->id,
                                TypeOf(input));
    for (const Node* control : node->controls)
      absl::SubstituteAndAppend(&text, "n$0 -> n$1 [style=dashed];\n", control->id, node->id);
  }
  return text + "}\n";
}

std::string DrawGraphMl(const Drawing& drawing) {
  std::string text(kGraphMlStart);
  int groups = 0;
  WalkGroups(
      drawing,
      [&](std::string_view scope) {
        absl::SubstituteAndAppend(&text, kGraphMlGroup, groups++, XmlText(scope), LabelText(scope));
      },
      [&] { text += "</graph></node>\n"; },
      [&](const Node& node, std::string_view name) {
        const std::string value = XmlText(ValueOf(drawing, node));
        const size_t letters =
            std::min<size_t>(60, std::max({name.size(), node.op_name.size(), value.size()}));
        absl::SubstituteAndAppend(
            &text, kGraphMlNode, node.id, XmlText(node.name), XmlText(node.op_name),
            node.outputs.empty() ? "" : XmlText(FormulaOf({&node, 0}, 1, /*shows_constants=*/true)),
            value.empty() ? "" : absl::StrCat("<data key=\"value\">", value, "</data>"),
            7 * letters + 20, ColorOf(node),
            absl::StrCat(LabelText(name), "\n", XmlText(node.op_name), value.empty() ? "" : "\n",
                         value));
      });
  for (const Node* node : drawing.nodes) {
    for (const Edge& input : node->inputs) {
      absl::SubstituteAndAppend(&text, kGraphMlEdge, input.node->id, node->id, TypeOf(input),
                                &input == node->inputs.data() ? "#c0392b" : "#2b5fc0", "line");
    }
    for (const Node* control : node->controls)
      absl::SubstituteAndAppend(&text, kGraphMlEdge, control->id, node->id, "", "#808080",
                                "dashed");
  }
  return text + "</graph>\n</graphml>\n";
}

}  // namespace tensorweir
