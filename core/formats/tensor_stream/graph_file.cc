#include "core/formats/tensor_stream/graph_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/files/file.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

using Kind = Tree::Kind;

bool Finds(const char* pattern, std::string_view text) {
  return RE2::PartialMatch(text, RE2(pattern, RE2::Latin1));
}

TensorStreamNode NewNode(const Tree& fields) {
  const std::string_view op = fields["op"].symbol();
  return {absl::AsciiStrToLower(absl::StrReplaceAll(op, {{"_", ""}})), std::string(op),
          fields["name"].text};
}

void Set(Tree& map, std::string key, Tree value) {
  map.keys.push_back(std::move(key));
  map.items.push_back(std::make_shared<Tree>(std::move(value)));
}

// tensor_stream writes one field to a line.
absl::StatusOr<Tree> ParseLines(std::string_view file, std::string_view text) {
  std::vector<std::pair<std::string, Tree>> open = {{"", {Kind::kMap}}};
  int64_t number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      std::string_view value = absl::StripAsciiWhitespace(line.substr(colon + 1));
      const bool is_quoted = value.size() > 1 && value.front() == '"' && value.back() == '"';
      if (is_quoted) value = value.substr(1, value.size() - 2);
      Set(open.back().second, std::string(line.substr(0, colon)),
          {Kind::kScalar, is_quoted, std::string(value)});
    } else if (absl::ConsumeSuffix(&line, "{") && open.size() < Tree::kMaxDepth) {
      open.emplace_back(absl::StripAsciiWhitespace(line), Tree{Kind::kMap});
    } else if (line == "}" && open.size() > 1) {
      Set(open.end()[-2].second, std::move(open.back().first), std::move(open.back().second));
      open.pop_back();
    } else {
      return Corrupt(file, "line ", number, ": ", Quote(line), " is not a field of a graph");
    }
  }
  if (open.size() > 1) return Corrupt(file, "it is cut short inside ", Quote(open.back().first));
  return std::move(open[0].second);
}

// Only unprintable bytes are escaped, so any other backslash stands for itself.
std::string Unescape(std::string_view text) {
  static const RE2 kOctal(R"(\\([0-3][0-7][0-7]))", RE2::Latin1);
  std::string bytes;
  while (!text.empty()) {
    std::string_view rest = text;
    int byte = 0;
    const bool is_escape = text[0] == '\\' && RE2::Consume(&rest, kOctal, RE2::Octal(&byte)) &&
                           !absl::ascii_isprint(byte);
    bytes += is_escape ? static_cast<char>(byte) : text[0];
    text = is_escape ? rest : text.substr(1);
  }
  return bytes;
}

Tree SizesOf(const Tree& shape) {
  Tree sizes{Kind::kList};
  for (const TreePtr& dim : shape.items)
    sizes.items.push_back(std::make_shared<Tree>((*dim)["size"]));
  return sizes;
}

// Parses a list that Ruby printed, which reads as YAML. Returns a null tree if it does not.
Tree ParseList(const Tree& printed) {
  const absl::StatusOr<TreePtr> list = ParseYaml("", printed.text);
  return list.ok() ? **list : Tree();
}

// Later attributes win, so a constant's readable copy replaces its packed one.
void AddAttr(const std::string& key, const Tree& value, Tree& attrs) {
  if (const Tree& tensor = value["tensor"]) {
    Set(attrs, "shape", SizesOf(tensor["tensor_shape"]));
    Tree content = tensor.items.empty() ? Tree() : *tensor.items.back();
    if (!content.is_quoted && content.text.starts_with('[')) content = ParseList(content);
    if (tensor["tensor_content"].is_quoted) content.text = Unescape(content.text);
    return Set(attrs, key, std::move(content));
  }
  // Older versions write an empty shape whatever the real one is.
  if (const Tree& shape = value["shape"]) {
    if (!shape.items.empty() || value["s"].text == "TensorShape([])")
      Set(attrs, key, SizesOf(shape));
    return;
  }
  Tree plain = value["list"]         ? ParseList(value["s"])
               : value.items.empty() ? Tree()
                                     : *value.items.back();
  if (plain) Set(attrs, key, std::move(plain));
}

}  // namespace

bool IsTensorStreamYaml(std::string_view text) {
  return Finds(R"(\A(?:\s|---|[#%].*)*-\s+:\w+:)", text);
}

bool IsTensorStreamText(std::string_view text) {
  // TensorFlow gives these ops a `dtype`.
  return Finds(R"re(op: "(?:Const|Placeholder|VariableV2)"\s+attr \{\s+key: "T")re", text);
}

absl::StatusOr<std::vector<TensorStreamNode>> ParseTensorStreamYaml(std::string_view file,
                                                                    const std::string& text) {
  ASSIGN_OR_RETURN(const TreePtr root, ParseYaml(file, text));
  std::vector<TensorStreamNode> nodes;
  for (const TreePtr& item : root->items) {
    const Tree& fields = *item;
    TensorStreamNode& node = nodes.emplace_back(NewNode(fields));
    // tensor_stream always writes these, and the last of them last.
    if (node.op.empty() || node.name.empty() || !fields["inputs"] || !fields["attrs"])
      return Corrupt(file, "node ", nodes.size(), " lacks its op, name, inputs or attrs");
    node.attrs = fields["attrs"];
    node.dtype =
        TensorStreamType(fields["data_type"] ? fields["data_type"] : node.attrs["data_type"]);
    for (const TreePtr& input : fields["inputs"].items) {
      if (*input) node.inputs.push_back(input->text);
    }
  }
  return nodes;
}

absl::StatusOr<std::vector<TensorStreamNode>> ParseTensorStreamText(std::string_view file,
                                                                    std::string_view text) {
  ASSIGN_OR_RETURN(const Tree root, ParseLines(file, text));
  std::vector<TensorStreamNode> nodes;
  absl::flat_hash_set<std::string_view> names;
  for (size_t i = 0; i < root.keys.size(); ++i) {
    if (root.keys[i] != "node") continue;
    const Tree& fields = *root.items[i];
    if (!fields["name"]) return Corrupt(file, "node ", nodes.size() + 1, " has no name");
    // Early versions list some nodes twice, and give a placeholder nothing but its name.
    if (!names.insert(fields["name"].text).second) continue;
    TensorStreamNode& node = nodes.emplace_back(NewNode(fields));
    if (node.op.empty()) node = {"placeholder", "Placeholder", node.name, DType::kFloat32};
    for (size_t j = 0; j < fields.keys.size(); ++j) {
      const Tree& field = *fields.items[j];
      if (fields.keys[j] == "input") node.inputs.push_back(field.text);
      if (fields.keys[j] == "attr") AddAttr(field["key"].text, field["value"], node.attrs);
    }
    if (node.attrs["T"]) node.dtype = TensorStreamType(node.attrs["T"]);
  }
  return nodes;
}

}  // namespace tensorweir
