// The op that turns texts into the inputs of a transformer.

#include "core/formats/tokenizer/tokenizer.h"
#include "core/ops/ml/prepared.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

class TextEncoder {
 public:
  absl::Status Build(const Node& node) {
    ASSIGN_OR_RETURN(tokenizer_, tokenizer::Tokenizer::Read("tokenizer.json",
                                                            node.attr<std::string>("tokenizer")));
    return absl::OkStatus();
  }

  absl::Status Run(HostCall& call) const {
    const std::span<const std::string> texts = call.tensor(0).elements<std::string>();
    const std::span<const std::string> pairs = call.tensor(1).elements<std::string>();
    std::vector<tokenizer::Encoding> rows;
    Charge charge;
    // A model takes each row's first token, so there must be a column even without rows.
    int64_t length = texts.empty() ? 1 : 0;
    for (size_t i = 0; i < texts.size(); ++i) {
      absl::StatusOr<tokenizer::Encoding> row = tokenizer_->Encode(
          texts[i], pairs.empty() ? std::nullopt : std::optional<std::string_view>(pairs[i]),
          call.attr<int64_t>("max_length"));
      if (!row.ok()) return WithContext(row.status(), absl::StrCat("text ", i));
      length = std::max(length, std::ssize(row->ids));
      RETURN_IF_ERROR(charge.Add(int64_t{sizeof(*row)} * 4 + 16 * std::ssize(row->ids)));
      rows.push_back(*std::move(row));
    }
    std::array<int64_t*, 3> outputs;
    for (int i = 0; i < 3; ++i) {
      ASSIGN_OR_RETURN(Tensor output, call.Allocate({std::ssize(rows), length}, i));
      outputs[i] = output.mutable_elements<int64_t>().data();
    }
    auto [ids, mask, type_ids] = outputs;
    const auto pad_id = call.attr<int64_t>("pad_id");
    for (const tokenizer::Encoding& row : rows) {
      const int64_t tokens = std::ssize(row.ids);
      ids = std::fill_n(std::ranges::copy(row.ids, ids).out, length - tokens, pad_id);
      mask = std::fill_n(std::fill_n(mask, tokens, 1), length - tokens, 0);
      type_ids = std::fill_n(std::ranges::copy(row.type_ids, type_ids).out, length - tokens, 0);
      Pacer::Count(length);
    }
    return absl::OkStatus();
  }

 private:
  std::optional<tokenizer::Tokenizer> tokenizer_;
};

absl::Status EncodedShape(ShapeContext& c) {
  for (int i : {0, 1}) RETURN_IF_ERROR(c.RequireRank(i, 1));
  const int64_t rows = c.shape(0).dim(0);
  if (c.shape(1).dim(0) != 0 && !DimsAgree(c.shape(1).dim(0), rows))
    return c.BadShape(1, "be empty, or have a string for each text");
  for (int i = 0; i < 3; ++i) c.output(i).shape = Dims{rows, kUnknown};
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add(
         "EncodeText(text: string, text_pair: string) -> (ids: int64, mask: int64, type_ids: "
         "int64)")
      .Summary("The ids that a tokenizer.json gives each text or pair, padded to the longest.")
      .Required<std::string>("tokenizer")
      .Required<int64_t>("max_length")
      .AtLeast(1)
      .Optional("pad_id", int64_t{0})
      .Shape(EncodedShape)
      .Lower([](Lowering& l) -> absl::Status {
        // The length of the texts is not known yet, and a long one must not hold up a socket.
        constexpr double kSteps = 1e6;
        ASSIGN_OR_RETURN(const auto encoder, Prepared<TextEncoder>(l));
        return l.Compute([encoder](HostCall& call) { return encoder->Run(call); }, kTensorTypes,
                         kSteps);
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
