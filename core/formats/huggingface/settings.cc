#include "core/formats/huggingface/settings.h"

#include "absl/strings/numbers.h"
#include "core/formats/huggingface/import.h"
#include "core/formats/text_proto.h"
#include "rapidjson/document.h"
#include "rapidjson/prettywriter.h"

namespace tensorweir::huggingface {
namespace {

// The library's writer recurses, so it needs a bound.
bool IsShallow(const rapidjson::Value& value, int levels_left = 100) {
  const auto is_shallow = [&](const rapidjson::Value& inner) {
    return levels_left > 0 && IsShallow(inner, levels_left - 1);
  };
  if (value.IsArray()) return std::all_of(value.Begin(), value.End(), is_shallow);
  return !value.IsObject() ||
         std::all_of(value.MemberBegin(), value.MemberEnd(),
                     [&](const auto& member) { return is_shallow(member.value); });
}

// Returns the text of one of the folder's objects, in which the members of `changes` take the place
// of its own. The file need not exist.
absl::StatusOr<std::string> WithMembers(Folder& folder, const std::string& name,
                                        const std::string& changes) {
  const JsonField own = folder.Settings(name);
  if (own && !own.is_object()) own.MustBe("an object");
  RETURN_IF_ERROR(folder.status());
  ASSIGN_OR_RETURN(const std::string text, own ? folder.Read(name) : "{}");
  const std::string_view json = SkipByteOrderMark(text);
  rapidjson::Document object;
  object.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
               rapidjson::kParseFullPrecisionFlag>(json.data(), json.size());
  if (object.HasParseError() || !IsShallow(object))
    return Corrupt(folder.PathOf(name), "it is not JSON, or nests too deeply");
  rapidjson::Document changed(&object.GetAllocator());
  changed.Parse(changes.data(), changes.size());
  for (auto& member : changed.GetObject()) {
    while (object.EraseMember(member.name)) continue;
    object.AddMember(member.name, member.value, object.GetAllocator());
  }
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::UTF8<>,
                          rapidjson::CrtAllocator, rapidjson::kWriteNanAndInfFlag>
      writer(buffer);
  writer.SetIndent(' ', 2);
  object.Accept(writer);
  return absl::StrCat(std::string_view(buffer.GetString(), buffer.GetSize()), "\n");
}

// Returns what the names of the architecture's classes in transformers start with.
std::string_view FamilyOf(const JsonField& config) {
  const std::string_view type = config["model_type"].String("");
  return type == "bert"          ? "Bert"
         : type == "distilbert"  ? "DistilBert"
         : type == "roberta"     ? "Roberta"
         : type == "xlm-roberta" ? "XLMRoberta"
                                 : "ViT";
}

}  // namespace

std::string AsJson(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer(buffer).String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  return {buffer.GetString(), buffer.GetSize()};
}

bool Classifies(const JsonField& config) {
  const std::vector<JsonField> classes = config["architectures"].Items();
  return !classes.empty() && (classes[0].String().ends_with("ForSequenceClassification") ||
                              classes[0].String().ends_with("ForImageClassification"));
}

std::vector<std::string> ClassesOf(const JsonField& config) {
  const std::vector<JsonField> entries = config["id2label"].Members();
  if (entries.size() < 2 || config["problem_type"].String("") == "regression") return {};
  std::vector<std::string> classes(entries.size());
  for (const JsonField& entry : entries) {
    size_t id = 0;
    if (!absl::SimpleAtoi(entry.key(), &id) || id >= classes.size()) return {};
    classes[id] = entry.is_string() ? std::string(entry.String()) : absl::StrCat(entry.Count());
  }
  return classes;
}

bool HasHead(const JsonField& config, const NewHead& head) {
  if (!Classifies(config)) return false;
  const std::string_view problem = config["problem_type"].String("");
  // A model for texts that has one output is a regression or a reranker, and both give a number.
  if (head.classes.empty())
    return config["id2label"].Members().size() == 1 &&
           (problem == "regression" || FamilyOf(config) != "ViT");
  return problem != "multi_label_classification" && head.IsAmong(ClassesOf(config));
}

absl::Status EditForHead(Folder& folder, const NewHead& head, Folder::Texts& edited) {
  const std::string_view family = FamilyOf(folder.Settings(kConfigFile));
  std::string names;
  std::string ids;
  for (int64_t id = 0; id < head.outputs(); ++id) {
    const std::string name = AsJson(head.classes.empty() ? "LABEL_0" : head.classes[id]);
    absl::StrAppend(&names, id == 0 ? "" : ",", R"(")", id, R"(":)", name);
    absl::StrAppend(&ids, id == 0 ? "" : ",", name, ":", id);
  }
  ASSIGN_OR_RETURN(
      edited[kConfigFile],
      WithMembers(
          folder, kConfigFile,
          absl::StrCat(R"({"architectures":[")", family, "For",
                       family == "ViT" ? "Image" : "Sequence", R"(Classification"],)",
                       R"("id2label":{)", names, R"(},"label2id":{)", ids, R"(},"problem_type":")",
                       head.classes.empty() ? "regression" : "single_label_classification",
                       R"("})")));
  return absl::OkStatus();
}

absl::Status EditForLength(Folder& folder, int64_t max_length, Folder::Texts& edited) {
  constexpr char kOwn[] = "tokenizer_config.json";
  constexpr char kOfSentences[] = "sentence_bert_config.json";
  ASSIGN_OR_RETURN(
      edited[kOwn],
      WithMembers(folder, kOwn, absl::StrCat(R"({"model_max_length":)", max_length, "}")));
  if (!folder.Has(kOfSentences)) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      edited[kOfSentences],
      WithMembers(folder, kOfSentences, absl::StrCat(R"({"max_seq_length":)", max_length, "}")));
  return absl::OkStatus();
}

absl::StatusOr<Folder::Texts> SettingsToExport(Folder& folder) {
  const JsonField config = folder.Settings(kConfigFile);
  std::vector<std::string> names(std::begin(kSettingsFiles), std::end(kSettingsFiles));
  std::string changes = R"({"dtype":"float32","torch_dtype":"float32")";
  if (Classifies(config)) {
    std::erase(names, kModulesFile);
  } else {
    // The weights of any other head were not loaded.
    absl::StrAppend(&changes, R"(,"architectures":[")", FamilyOf(config), R"(Model"])");
    for (const JsonField& module : folder.Settings(kModulesFile).Items())
      names.push_back(JoinPath(module["path"].String(), kConfigFile));
  }
  Folder::Texts texts;
  for (const std::string& name : names) {
    if (!folder.Has(name)) continue;
    ASSIGN_OR_RETURN(texts[name], folder.Read(name));
  }
  ASSIGN_OR_RETURN(texts[kConfigFile], WithMembers(folder, kConfigFile, changes + "}"));
  return texts;
}

}  // namespace tensorweir::huggingface
