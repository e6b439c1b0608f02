// Strings to and from numbers, bytes and base64.

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "core/ops/text/each_string.h"
#include "core/tensor/text_limit.h"

namespace tensorweir {
namespace {

// TensorFlow's attributes are those of printf.
absl::StatusOr<std::string> PrintfFormat(const HostCall& call) {
  const DType dtype = call.tensor(0).dtype();
  const auto precision = call.attr<int64_t>("precision");
  const auto width = call.attr<int64_t>("width");
  const auto& fill = call.attr<std::string>("fill");
  const bool scientific = call.attr<bool>("scientific");
  const bool shortest = call.attr<bool>("shortest");
  const bool is_float = kFloatTypes.contains(dtype);
  REQUIRE(is_float || (!scientific && !shortest && precision < 0),
          "'precision', 'scientific' and 'shortest' are for floats, not ", dtype);
  REQUIRE(!scientific || !shortest, "'scientific' and 'shortest' exclude each other");
  REQUIRE(fill.empty() || (fill.size() == 1 && absl::StrContains(" +-0#", fill)), "'fill' is ",
          Quote(fill), ", but must be one of ' ', '+', '-', '0' and '#'");
  RETURN_IF_ERROR(CheckTextSize(MultiplySizes(std::max<int64_t>(call.tensor(0).size(), 1),
                                              std::max<int64_t>({width, precision, 0}))));
  const char* conversion = is_float                        ? (shortest     ? "g"
                                                              : scientific ? "e"
                                                                           : "f")
                           : kIntegerTypes.contains(dtype) ? "d"
                                                           : "s";
  return absl::StrCat("%", fill, width > 0 ? absl::StrCat(width) : "",
                      precision >= 0 ? absl::StrCat(".", precision) : "", conversion);
}

absl::Status AsString(HostCall& call) {
  ASSIGN_OR_RETURN(const std::string spelled, PrintfFormat(call));
  const absl::UntypedFormatSpec format(spelled);
  const Tensor& x = call.tensor(0);
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(x.shape()));
  bool formatted = true;
  VisitElement(x.dtype(), [&]<typename T>(const T&) {
    std::string* out = result.mutable_elements<std::string>().data();
    for (const T& element : x.elements<T>()) {
      Pacer::Count(4 * Pacer::kLookup);
      if constexpr (std::is_same_v<T, bool>) {
        *out++ = element ? "true" : "false";
      } else if constexpr (HalfType<T>) {
        formatted &=
            absl::FormatUntyped(out++, format, {absl::FormatArg(static_cast<float>(element))});
      } else if constexpr (!ComplexType<T>) {
        formatted &= absl::FormatUntyped(out++, format, {absl::FormatArg(element)});
      }
    }
  });
  REQUIRE(formatted, "cannot format ", x.dtype(), " as ", Quote(spelled));
  return absl::OkStatus();
}

template <typename T>
absl::Status Parse(HostCall& call) {
  return MapStrings<T>(call, [](const std::string& text) -> absl::StatusOr<T> {
    T value{};
    bool parsed = false;
    if constexpr (std::is_same_v<T, float>) {
      parsed = absl::SimpleAtof(text, &value);
    } else if constexpr (std::is_same_v<T, double>) {
      parsed = absl::SimpleAtod(text, &value);
    } else {
      parsed = absl::SimpleAtoi(text, &value);
    }
    REQUIRE(parsed, "cannot read ", Quote(text), " as ", DTypeOf<T>());
    return value;
  });
}

absl::Status ToNumber(HostCall& call) {
  return VisitPlain(call.attr<DType>("out_type"), [&]<typename T>(T) {
    if constexpr (sizeof(T) >= 4) return Parse<T>(call);
    return absl::OkStatus();
  });
}

absl::Status DecodeRaw(HostCall& call) {
  const std::span<const std::string> texts = call.tensor(0).elements<std::string>();
  const auto dtype = call.attr<DType>("out_type");
  const int64_t size = SizeOf(dtype);
  const bool pads = call.inputs.size() > 1;
  const int64_t bytes = pads ? call.integer(1) : texts.empty() ? 0 : std::ssize(texts[0]);
  REQUIRE(bytes % size == 0, bytes, " bytes are not a whole number of ", dtype);
  ASSIGN_OR_RETURN(const Tensor result,
                   call.Allocate(Join(call.tensor(0).shape(), {bytes / size})));
  char* const start = static_cast<char*>(result.data());
  char* end = start;
  for (const std::string& text : texts) {
    REQUIRE(pads || std::ssize(text) == bytes, "all strings must have one length, but there are ",
            bytes, " and ", text.size());
    const size_t copied = text.copy(end, bytes);
    end = std::fill_n(end + copied, bytes - copied, 0);
    Pacer::Count(2 + bytes / 8);
  }
  if (dtype == DType::kBool) std::transform(start, end, start, [](char byte) { return byte != 0; });
  const int width = SizeOf(PartType(dtype));
  for (char* number = start; number < end && !call.attr<bool>("little_endian"); number += width)
    std::reverse(number, number + width);
  return absl::OkStatus();
}

absl::StatusOr<std::string> EncodeBase64(const HostCall& call, const std::string& bytes) {
  std::string text = absl::WebSafeBase64Escape(bytes);
  return call.attr<bool>("pad") ? text.append(-text.size() % 4, '=') : text;
}

absl::StatusOr<std::string> DecodeBase64(const HostCall&, const std::string& text) {
  std::string bytes;
  REQUIRE(absl::WebSafeBase64Unescape(text, &bytes), Quote(text), " is not web-safe base64");
  return bytes;
}

void Declare(OpRegistry& ops) {
  ops.Add("AsString(input: T) -> (output: string)")
      .Summary("Each element as printf writes it.")
      .Type("T", kPlainOrStringTypes)
      .Optional("precision", int64_t{-1})
      .Optional("scientific", false)
      .Optional("shortest", false)
      .Optional("width", int64_t{-1})
      .Optional("fill", "")
      .Shape(SameAsInput)
      .Lower(OnHost(AsString))
      .Batches(kAnyInputs);

  ops.Add("StringToNumber(string_tensor: string) -> (output: out_type)")
      .Summary("Reads each string as a number.")
      .Type(
          "out_type",
          kIndexTypes | DTypeSet{DType::kFloat32, DType::kFloat64, DType::kUint32, DType::kUint64},
          DType::kFloat32)
      .Shape(SameAsInput)
      .Lower(OnHost(ToNumber))
      .Batches(kAnyInputs);

  ops.Add("DecodeRaw(bytes: string) -> (output: out_type)")
      .Summary("The bytes of each string, as a vector of numbers.")
      .Type("out_type", kFixedSizeTypes)
      .Optional("little_endian", true)
      .Shape([](ShapeContext& c) {
        return c.shape(0).has_rank() ? c.SetShape(Join(c.shape(0).dims(), {kUnknown}))
                                     : absl::OkStatus();
      })
      .Lower(OnHost(DecodeRaw));
  ops.Add("DecodePaddedRaw(input_bytes: string, fixed_length: const int32) -> (output: out_type)")
      .Summary("DecodeRaw, after each string is cut or padded with zeros to `fixed_length` bytes.")
      .Type("out_type", kNumberTypes)
      .Optional("little_endian", true)
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const std::optional<int64_t> bytes, IntegerInput(c, 1));
        REQUIRE(bytes.value_or(1) > 0, "'fixed_length' is ", *bytes, ", but must be positive");
        if (!c.shape(0).has_rank()) return absl::OkStatus();
        return c.SetShape(
            Join(c.shape(0).dims(), {bytes ? *bytes / SizeOf(c.output(0).dtype) : kUnknown}));
      })
      .Lower(OnHost(DecodeRaw))
      .Batches(kFirstInput);

  StringMap(ops, "EncodeBase64", EncodeBase64)
      .Summary("To web-safe base64.")
      .Optional("pad", false);
  StringMap(ops, "DecodeBase64", DecodeBase64).Summary("From web-safe base64, padded or not.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
