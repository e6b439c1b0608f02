#include "core/formats/tensor_stream/tree.h"

#include <cmath>
#include <sstream>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/files/file.h"
#include "utf8_validity.h"
#include "yaml-cpp/emitter.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace tensorweir {
namespace {

// yaml-cpp's own tree lets an alias refer to what holds it, and has no limit on the growth of
// aliases. A handler can stop the parser only by throwing.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(size_t budget) : budget_(budget) {}

  const TreePtr& root() const { return root_; }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Open(mark, anchor, Tree::Kind::kNull);
    Close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Fail("an alias is inside what it refers to");
    if (found->second.size > budget_) Fail("its aliases expand to more than 16 times its size");
    budget_ -= found->second.size;
    Attach(found->second);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Tree& tree = Open(mark, anchor, Tree::Kind::kScalar);
    tree.is_quoted = tag != "?";
    if (!tag.ends_with("binary")) tree.text = value;
    if (tag.ends_with("binary") && !absl::Base64Unescape(value, &tree.text))
      Fail("a !binary value is not base64");
    Close();
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    Open(mark, anchor, Tree::Kind::kList);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    Open(mark, anchor, Tree::Kind::kMap);
  }
  void OnMapEnd() override { Close(); }

 private:
  struct Part {
    std::shared_ptr<Tree> tree;
    YAML::anchor_t anchor;
    size_t size = 1;  // The size counts aliases as if they were written out.
    int depth = 1;
  };

  [[noreturn]] void Fail(const std::string& cause) const {
    throw YAML::ParserException(mark_, cause);
  }

  Tree& Open(const YAML::Mark& mark, YAML::anchor_t anchor, Tree::Kind kind) {
    mark_ = mark;
    if (open_.size() == Tree::kMaxDepth) Fail("it nests too deeply");
    return *open_.emplace_back(std::make_shared<Tree>(kind), anchor).tree;
  }

  void Close() {
    Part part = std::move(open_.back());
    open_.pop_back();
    part.size += part.tree->text.size();
    if (part.anchor != YAML::NullAnchor) anchors_[part.anchor] = part;
    Attach(part);
  }

  void Attach(const Part& part) {
    if (open_.empty()) {
      root_ = part.tree;
      return;
    }
    Part& parent = open_.back();
    parent.size += part.size;
    parent.depth = std::max(parent.depth, part.depth + 1);
    if (parent.depth > Tree::kMaxDepth) Fail("it nests too deeply");
    Tree& tree = *parent.tree;
    if (tree.kind == Tree::Kind::kMap && tree.keys.size() == tree.items.size())
      return tree.keys.push_back(part.tree->text);
    tree.items.push_back(part.tree);
  }

  size_t budget_;
  YAML::Mark mark_;
  std::vector<Part> open_;
  absl::flat_hash_map<YAML::anchor_t, Part> anchors_;
  TreePtr root_ = std::make_shared<Tree>();
};

}  // namespace

const Tree& Tree::operator[](std::string_view key) const {
  static const Tree kNone;
  for (size_t i = keys.size(); i-- > 0;) {
    if (absl::StripPrefix(keys[i], ":") == key) return *items[i];
  }
  return kNone;
}

std::string_view Tree::symbol() const { return absl::StripPrefix(text, ":"); }

std::optional<int64_t> Tree::integer() const {
  int64_t value = 0;
  return absl::SimpleAtoi(text, &value) ? std::optional(value) : std::nullopt;
}

std::optional<double> Tree::number() const {
  if (absl::EqualsIgnoreCase(text, ".nan")) return NAN;
  if (absl::EndsWithIgnoreCase(text, ".inf")) return text[0] == '-' ? -INFINITY : INFINITY;
  double value = 0;
  return absl::SimpleAtod(text, &value) ? std::optional(value) : std::nullopt;
}

absl::StatusOr<TreePtr> ParseYaml(std::string_view file, const std::string& text) {
  std::istringstream stream(text);
  TreeBuilder builder(16 * text.size() + (1 << 20));
  try {
    YAML::Parser(stream).HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    return Corrupt(file, "line ", error.mark.line + 1, ": ", Quote(error.msg));
  }
  return builder.root();
}

std::string YamlList(std::span<const std::string> strings) {
  std::string text = strings.empty() ? "--- []\n" : "---\n";
  for (const std::string& item : strings) absl::StrAppend(&text, "- ", YamlString(item), "\n");
  return text;
}

std::string YamlString(const std::string& text) {
  YAML::Emitter out;
  if (utf8_range::IsStructurallyValid(text)) {
    out << YAML::DoubleQuoted << text;
  } else {
    out << YAML::Binary(reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  return out.c_str();
}

}  // namespace tensorweir
