// The files of data that the command line and the server read.
#include "client/cli/dataset.h"
#include "client/cli/formats/files.h"
#include "client/cli/formats/npy.h"
#include "core/data/examples.h"
#include "tests/fuzz/target.h"

namespace tensorweir::fuzz {
namespace {

absl::Status ReadAs(const std::string& name, std::string_view input) {
  Put(name, input);
  const std::string path = JoinPath(ScratchFolder(), name);
  cli::Sources sources;
  RETURN_IF_ERROR(sources.Names(path).status());
  absl::Status outcome = InvalidArgument("no tensor can be read from it");
  for (const char* columns : {"", ":1", ":x", ":1..2"}) {
    for (const v1::DataType dtype : {v1::DT_FLOAT, v1::DT_INT8, v1::DT_STRING}) {
      const absl::Status status = sources.Read(path + columns, {dtype}).status();
      if (absl::IsInternal(status)) return status;
      if (status.ok() && dtype != v1::DT_STRING) outcome = status;
    }
  }
  return outcome;
}

const Parser kCsv = {[](std::string_view input) { return ReadAs("a.csv", input); },
                     [] {
                       return Seeds{"x,y\n1,2.5\n3,-4e2\n", "1 2\n3 4\n",
                                    "\xEF\xBB\xBFsep=;\r\nTitle\r\n\r\nx;\"y\"\"\"\r\n1,5;2\r\n",
                                    std::string("\xFF\xFE"
                                                "1\0\t\0"
                                                "2\0\n\0",
                                                10)};
                     }};

const Parser kJson = {[](std::string_view input) { return ReadAs("a.json", input); },
                      [] {
                        return Seeds{"[[1, 2.5], [3, true]]", R"({"x": [1, 2], "y": ["a", "b"]})",
                                     R"([{"x": 1, "y": [2]}, {"x": 3, "y": [4]}])",
                                     R"({"dtype": "DT_FLOAT", "shape": [2], "values": [1, 2]})"};
                      }};

const Parser kJsonLines = {[](std::string_view input) { return ReadAs("a.jsonl", input); },
                           [] { return Seeds{"{\"x\": 1}\n\n{\"x\": 2}\r\n"}; }};

absl::Status ReadExamplesAs(const std::string& name, std::string_view input) {
  using Missing = ExampleOptions::Missing;
  Put(name, input);
  absl::Status outcome = InvalidArgument("no examples can be read from it");
  for (const ExampleOptions& options :
       {ExampleOptions{.missing = Missing::kKeep},
        {.text = "1",
         .text_pair = "2",
         .label = "3",
         .classes = {"a", "b"},
         .csv = {.header = false}},
        {.features = "x,y", .is_regression = true, .missing = Missing::kFill}}) {
    const absl::StatusOr<Examples> examples = ReadExamples(Scratch(), name, options, {});
    if (absl::IsInternal(examples.status())) return examples.status();
    if (!examples.ok()) continue;
    for (const auto& [title, column] : examples->dataset.columns) {
      if (column.rows() != examples->dataset.rows)
        return absl::InternalError("a column lacks rows");
    }
    outcome = absl::OkStatus();
  }
  return outcome;
}

const Parser kCsvExamples = {[](std::string_view input) { return ReadExamplesAs("b.csv", input); },
                             [] {
                               return Seeds{"Title\n\ntext,label\n\"a\n\"\"b\",x\r\nNA,y\n",
                                            "p\tq\tA\n", "x;y;label\n1,5;;2\nNA;3;4\n",
                                            std::string("\xFF\xFE"
                                                        "p\0,\0q\0,\0a\0",
                                                        12)};
                             }};

const Parser kJsonExamples = {
    [](std::string_view input) { return ReadExamplesAs("b.jsonl", input); },
    [] {
      return Seeds{
          R"({"text": "a\u00e9", "label": true, "z": [{}]})",
          "{\"x\": 1, \"y\": null, \"label\": 2e3}\n\n{\"x\": NaN, \"y\": 1, \"label\": 0}"};
    }};

const Parser kNpy = {
    [](std::string_view input) { return ReadAs("a.npy", input); },
    [] {
      const auto file = [](const std::string& fields, const std::string& data) {
        const std::string header = "{" + fields + "}\n";
        return absl::StrCat(cli::kNpyMagic, std::string{1, 0, static_cast<char>(header.size()), 0},
                            header, data);
      };
      return Seeds{file("'descr': '>i2', 'fortran_order': True, 'shape': (2, 2)", "abcdefgh"),
                   file("'descr': '<f4', 'fortran_order': False, 'shape': ()", "abcd"),
                   file("'descr': '<U1', 'fortran_order': False, 'shape': (1,)", {'1', 0, 0, 0})};
    }};

// The input is a file of images, and then one of their labels.
absl::Status ParseIdx(std::string_view input) {
  constexpr size_t kImageBytes = 20;
  for (const std::string part : {"train", "t10k"}) {
    Put(part + "-images-idx3-ubyte", input.substr(0, kImageBytes));
    Put(part + "-labels-idx1-ubyte", input.substr(std::min(kImageBytes, input.size())));
  }
  return cli::LoadMnist(ScratchFolder()).status();
}

Seeds IdxSeeds() {
  return {
      {0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 3, 4, 0, 0, 8, 1, 0, 0, 0, 2, 0, 1}};
}

}  // namespace

Target DataFileTarget() {
  return {{kCsv, kJson, kJsonLines, kNpy, {ParseIdx, IdxSeeds}, kCsvExamples, kJsonExamples}};
}

}  // namespace tensorweir::fuzz
