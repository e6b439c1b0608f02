// The files that tf.data's datasets read.
#include <zlib.h>

#include "absl/strings/substitute.h"
#include "core/formats/events/records.h"
#include "evaluators/cpu/cpu_evaluator.h"
#include "tests/fuzz/target.h"
#include "tests/support/script.h"

namespace tensorweir::fuzz {
namespace {

// The node that is named after a kind reads all of a file, and gives OUT_OF_RANGE if that is valid.
std::string Readers() {
  std::string script = R"(
      name = Const() value={tensor {dtype: DT_STRING string_val: "records"}}
      compression = Placeholder() dtype={type: DT_STRING}
      comma = Const() value={tensor {dtype: DT_STRING string_val: ","}}
      yes = Const() value={tensor {dtype: DT_BOOL bool_val: true}}
      none = Const() value={tensor {dtype: DT_INT64 tensor_shape {dim {size: 0}}}}
      two = Cast(2) DstT={type: DT_INT64}
      many = Cast(1000000000) DstT={type: DT_INT64}
      tfrecord_all = TFRecordDataset(name, compression, two)
      lines_all = TextLineDataset(name, compression, two)
      fixed_all = FixedLengthRecordDatasetV2(name, two, two, two, two, compression)
      csv_all = CSVDataset(name, compression, two, yes, comma, yes, name, none, 1.5, name)
  )";
  for (const char* kind : {"tfrecord", "lines", "fixed", "csv"}) {
    script += absl::Substitute(R"(
        $0_rest = SkipDataset($0_all, many)
        $0_iterator = AnonymousIteratorV3()
        $0_start = MakeIterator($0_rest, $0_iterator)
        $0 = IteratorGetNext($0_iterator, ^$0_start) output_types={list {type: DT_STRING}})",
                               kind);
  }
  return script;
}

// The first byte says whether the rest is compressed.
absl::Status ReadAs(const char* kind, std::string_view input) {
  static Session& session = *[] {
    auto* made = new Session({MakeCpuEvaluator(1)}, {.files = Scratch()});
    test::ImportScript(Readers(), made->graph());
    return made;
  }();
  if (input.empty()) return InvalidArgument("no compression is chosen");
  Put("records", input.substr(1));
  const Tensor compression = test::Texts({}, {input[0] % 2 == 0 ? "" : "GZIP"});
  const absl::Status status = session.Run({{{"compression", compression}}, {kind}}).status();
  return absl::IsOutOfRange(status) ? absl::OkStatus() : status;
}

Seeds PlainAndCompressed(const std::string& file) {
  std::string compressed(compressBound(file.size()), 0);
  uLongf size = compressed.size();
  compress(reinterpret_cast<Bytef*>(compressed.data()), &size,
           reinterpret_cast<const Bytef*>(file.data()), file.size());
  return {"0" + file, "1" + compressed.substr(0, size)};
}

}  // namespace

Target RecordFileTarget() {
  return {{{[](std::string_view input) { return ReadAs("tfrecord", input); },
            [] { return PlainAndCompressed(FrameRecord("one") + FrameRecord("")); }},
           {[](std::string_view input) { return ReadAs("lines", input); },
            [] { return PlainAndCompressed("\xEF\xBB\xBFone\r\n\ntwo"); }},
           {[](std::string_view input) { return ReadAs("fixed", input); },
            [] { return PlainAndCompressed("<<aabbcc>>"); }},
           {[](std::string_view input) { return ReadAs("csv", input); },
            [] { return PlainAndCompressed("x,y\r\n1,\"a\n\"\"b\"\n\n,c"); }}}};
}

}  // namespace tensorweir::fuzz
