// Ops that check or show values.

#include <atomic>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

std::string Summaries(const HostCall& call, size_t first) {
  std::string text;
  for (const Value& input : call.inputs.subspan(first))
    absl::StrAppend(&text, text.empty() ? "" : " ",
                    Summarize(input.tensor, call.attr<int64_t>("summarize")));
  return text;
}

// The line has the log's format, but a logger of its own lets it through at any log level. It is
// escaped, so that a graph cannot forge other lines.
void PrintLine(const HostCall& call, std::string_view text) {
  const std::vector<spdlog::sink_ptr>& sinks = spdlog::default_logger_raw()->sinks();
  spdlog::logger("print", sinks.begin(), sinks.end())
      .info(absl::StrCat("node ", Quote(call.node.name), " prints: ", absl::Utf8SafeCEscape(text)));
}

absl::Status LowerAssert(Lowering& l) {
  if (const std::optional<Tensor> known = l.TryConstant(0); known && known->AsDouble() != 0)
    return absl::OkStatus();
  return l.Compute([](HostCall& call) {
    return call.tensor(0).AsDouble() != 0
               ? absl::OkStatus()
               : InvalidArgument("assertion failed: ", absl::Utf8SafeCEscape(Summaries(call, 1)));
  });
}

absl::Status LowerPrint(Lowering& l) {
  struct Counter final : Object {
    std::atomic<int64_t> count = 0;
  };
  const auto counter =
      std::static_pointer_cast<Counter>(l.State([] { return std::make_shared<Counter>(); }));
  const auto print = [counter](HostCall& call) {
    const auto limit = call.attr<int64_t>("first_n");
    if (limit < 0 || counter->count++ < limit)
      PrintLine(call, call.attr<std::string>("message") + Summaries(call, 0));
    return absl::OkStatus();
  };
  l.RunOnHost(print, Inputs(l, 1, l.num_inputs()), {});
  return l.Forward(0);
}

absl::Status Format(HostCall& call) {
  const std::vector<std::string_view> pieces =
      absl::StrSplit(call.attr<std::string>("template"), call.attr<std::string>("placeholder"));
  REQUIRE(pieces.size() == call.inputs.size() + 1, "the template has ", pieces.size() - 1,
          " placeholders for ", call.inputs.size(), " inputs");
  // TensorFlow shows this many at each end of a row.
  const int64_t limit = MultiplySizes(std::max(call.attr<int64_t>("summarize"), kUnknown), 2);
  std::string text(pieces[0]);
  for (int i = 0; i < std::ssize(call.inputs); ++i)
    absl::StrAppend(&text, Summarize(call.tensor(i), limit), pieces[i + 1]);
  return call.Set(Tensor::Of<std::string>({}, {text}));
}

absl::Status ScalarFirstInput(ShapeContext& c) { return c.RequireRank(0, 0); }

void Declare(OpRegistry& ops) {
  ops.Add("Assert(condition: bool, data: T)")
      .Summary("Fails the run, showing the data, unless the condition holds.")
      .TypeList("T", kTensorTypes)
      .Optional("summarize", int64_t{3})
      .Has(Effect::kReads)
      .Shape(ScalarFirstInput)
      .Lower(LowerAssert);

  ops.Add("CheckNumerics(tensor: T) -> (output: T)")
      .Summary("Its input, which must have no NaN or infinity.")
      .Type("T", kFloatTypes)
      .Required<std::string>("message")
      .Shape(SameAsInput)
      .Lower([](Lowering& l) {
        Ensure(IsFinite(l.input(0)),
               Quote(l.attr<std::string>("message")) + ": the tensor has NaN or infinite values");
        return l.Forward(0);
      })
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("CheckNumerics", {g.grad()},
                    {{"message", "the gradient of " + g.attr<std::string>("message")}}));
      });

  ops.Add("Print(input: T, data: U) -> (output: T)")
      .Summary("Its input, after showing the data on the server's standard error.")
      .Type("T", kTensorTypes)
      .TypeList("U", kTensorTypes)
      .Optional("message", "")
      .Optional("first_n", int64_t{-1})
      .Optional("summarize", int64_t{3})
      .Has(Effect::kReads)
      .Prints()
      .Shape(SameAsInput)
      .Lower(LowerPrint)
      .PassesGradient();

  ops.Add("PrintV2(input: string)")
      .Summary("Shows a string on the server's standard error, whatever stream it names.")
      .Has(Effect::kReads)
      .Prints()
      .Shape(ScalarFirstInput)
      .Lower(OnHost([](HostCall& call) {
        PrintLine(call, call.tensor(0).elements<std::string>()[0]);
        return absl::OkStatus();
      }));

  ops.Add("StringFormat(inputs: T) -> (output: string)")
      .Summary("The template, with a summary of each input at a placeholder.")
      .TypeList("T", kTensorTypes)
      .Optional("template", "%s")
      .Optional("placeholder", "%s")
      .Optional("summarize", int64_t{3})
      .Shape(ScalarShape)
      .Lower(OnHost(Format));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
