// Takes every op through wrong ranks, empty sizes, extreme indices and odd attributes.
#include <cmath>
#include <iostream>

#include "absl/functional/overload.h"
#include "absl/strings/match.h"
#include "core/graph/op_registry.h"
#include "core/ops/support/host_tensor.h"
#include "tests/support/samples.h"

namespace tensorweir::test {

namespace {

struct OpCall {
  const OpDef* op;
  std::vector<Tensor> inputs;
  NamedAttrs attrs;
  // For a random call, this has each input's type in the signature, or kInvalid if that is open.
  std::vector<DType> declared = {};
};

bool IsOnDatasets(const OpDef& op) { return absl::StrContains(op.name, "Dataset"); }
bool IsOfTfData(const OpDef& op) {
  return IsOnDatasets(op) || absl::StrContains(op.name, "Iterator");
}

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  OpCall Random(const OpDef& op) {
    OpCall call{&op};
    common_ = FreshShape();
    for (const AttrDef& def : op.attrs)
      call.attrs.emplace_back(def.name,
                              def.has_default && Below(2) == 0 ? def.value : AnyAttr(def));
    for (const ArgDef& arg : op.inputs) {
      std::vector<DType> types = {arg.type};
      if (arg.type_attr >= 0) {
        const Attr& attr = call.attrs[arg.type_attr].second;
        types = attr.index() == Attr(DType{}).index() ? std::vector{std::get<DType>(attr)}
                                                      : std::get<std::vector<DType>>(attr);
      }
      if (arg.count_attr >= 0)
        types.resize(std::get<int64_t>(call.attrs[arg.count_attr].second = int64_t{2}), types[0]);
      call.declared.insert(call.declared.end(), types.size(), arg.type);
      // A dataset has so many settings that few calls would get past the check of their ranks.
      const bool is_setting = IsOfTfData(op) && kTensorTypes.contains(arg.type) && Below(10) > 0;
      for (DType type : types)
        call.inputs.push_back(AnyTensor(kTensorTypes.contains(type) ? type : DType::kFloat32,
                                        is_setting ? Dims() : AnyShape()));
    }
    return call;
  }

  // Returns a valid call in float32 or float64, with one thing changed.
  OpCall Mutated(const Sample& sample) {
    OpCall call{OpRegistry::Global().Find(sample.op), {}, sample.attrs};
    const DType real = Pick({DType::kFloat32, DType::kFloat64});
    for (const Sample::Input& input : sample.inputs) {
      const Tensor value = input.Make(random_);
      call.inputs.push_back(value.dtype() == DType::kFloat64
                                ? MakeTensor(real, value.shape(), ValuesOf(value))
                                : value);
    }
    Tensor& victim = call.inputs[Below(std::ssize(call.inputs))];
    Dims shape = victim.shape();
    const int64_t kind = Below(4);
    if (kind == 0) {
      const AttrDef& def = call.op->attrs[Below(std::ssize(call.op->attrs))];
      call.attrs.emplace_back(def.name, AnyAttr(def));
    } else if (kind == 1 &&
               !shape.empty()) {  // The same size changes everywhere, so that inputs still agree.
      const int64_t from = shape[Below(std::ssize(shape))];
      const int64_t to = Below(2);
      for (Tensor& input : call.inputs) {
        shape = input.shape();
        std::ranges::replace(shape, from, to);
        if (shape != input.shape()) input = AnyTensor(input.dtype(), shape);
      }
    } else {
      victim = AnyTensor(victim.dtype(), kind == 2 ? shape : FreshShape());
    }
    return call;
  }

 private:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  template <typename T>
  T Pick(std::initializer_list<T> items) {
    return items.begin()[Below(std::ssize(items))];
  }

  int64_t AnyInt() {
    return Below(10) > 0 ? Below(7) - 2
                         : Pick<int64_t>({INT64_MIN, INT64_MAX - INT32_MAX, int64_t{1} << 62,
                                          INT32_MIN, INT32_MAX, INT64_MAX});
  }

  Dims FreshShape() {
    Dims shape(Below(5));
    for (int64_t& size : shape) size = Pick({0, 1, 1, 2, 2, 2, 3, 4});
    // A tensor with no elements can have any other sizes.
    if (const auto zero = std::ranges::find(shape, 0); zero != shape.end() && Below(3) == 0) {
      int64_t& other = shape[Below(std::ssize(shape))];
      if (&other != &*zero) other = Pick<int64_t>({INT32_MAX, int64_t{1} << 40});
    }
    return shape;
  }
  Dims AnyShape() {
    return Pick<Dims>({common_, common_, {}, {}, {std::ssize(common_)}, {2}, FreshShape()});
  }

  Tensor AnyTensor(DType dtype, const Dims& shape) {
    Tensor tensor = Must(Tensor::Allocate({dtype, shape}));
    VisitElement(dtype, [&]<typename T>(const T&) {
      for (T& element : tensor.mutable_elements<T>()) {
        if constexpr (std::is_same_v<T, std::string>) {
          element = Pick({"", "12", "a\xC3\xA9", "\xFF\xD8\xFF", "\x89PNG\r\n"});
        } else if constexpr (std::is_unsigned_v<T>) {
          element = static_cast<T>(Below(4));
        } else {
          element = std::is_integral_v<T>
                        ? Convert<T>(AnyInt())
                        : Convert<T>(Pick<double>({-2, -1, 0, 0.5, 1, 2, 3, INFINITY, NAN}));
        }
      }
    });
    return tensor;
  }

  FunctionRef AnyFunction() { return {Pick({"same", "same", "never", "rows", "lacking"})}; }

  Attr AnyAttr(const AttrDef& def) {
    if (!def.choices.empty()) return def.choices[Below(std::ssize(def.choices))];
    const std::vector<DType> types = def.types.members();
    const auto any_type = [&] {
      return def.types.contains(DType::kFloat32) && Below(2) == 0 ? DType::kFloat32
                                                                  : types[Below(std::ssize(types))];
    };
    return std::visit(
        absl::Overload{[&](int64_t) -> Attr { return AnyInt(); },
                       [&](bool) -> Attr { return Below(2) == 0; },
                       [&](float) -> Attr { return Pick<float>({0, 0.5, -1, NAN}); },
                       [&](DType) -> Attr { return any_type(); },
                       [&](const std::vector<DType>&) -> Attr { return std::vector{any_type()}; },
                       [&](const std::string&) -> Attr {
                         return Pick({"", "%s", "ii->i", "...a,a.->", "ab,bc->ac"});
                       },
                       [&](const PartialShape&) -> Attr { return PartialShape(AnyShape()); },
                       [&](const Dims&) -> Attr {
                         return Pick<Dims>(
                             {{1, AnyInt(), AnyInt(), 1}, {1, 1, 2, 1}, {1, 1, 1, 2}, {AnyInt()}});
                       },
                       [&](const Literal&) -> Attr {
                         return Literal::Of(AnyTensor(DType::kFloat32, AnyShape()));
                       },
                       [&](const FunctionRef&) -> Attr { return AnyFunction(); },
                       [&](const std::vector<FunctionRef>&) -> Attr {
                         return std::vector{AnyFunction(), AnyFunction()};
                       },
                       [&](const auto&) { return def.value; }},
        def.value);
  }

  std::mt19937 random_;
  Dims common_;
};

void AddFunctions(GraphEdit& library) {
  for (const auto& [name, op] :
       {std::pair("same", "Identity"), {"never", "IsInf"}, {"rows", "TensorSliceDataset"}}) {
    const auto function = std::make_shared<Function>();
    function->name = name;
    GraphEdit edit(function->body, Unsupported::kRefuse, &library);
    GraphBuilder body(edit, name);
    const Expr x = body.Op("Placeholder", {}, {{"dtype", DType::kFloat32}});
    const Expr y = Op(op, {function->name == "same" ? x : Op("ZerosLike", {x})});
    Must(body.status());
    edit.Commit();
    function->arguments = {x.edge};
    function->argument_types = {x.dtype()};
    function->results = {y.edge};
    function->result_types = {y.dtype()};
    function->result_names = {"y"};
    library.AddFunction(function);
  }
}

Expr IteratorOver(Harness& h, const Expr& dataset) {
  const Expr iterator = h.builder().Op("AnonymousIteratorV3", {});
  return h.After({Op("MakeIterator", {dataset, iterator})}, iterator);
}

// Returns a node that makes the first few elements of a dataset, and drops them.
Expr Drain(Harness& h, const Expr& dataset) {
  const Expr rest = Op("SkipDataset", {dataset, h.builder().Scalar(DType::kInt64, 8)});
  return Op("IteratorGetNextAsOptional", {IteratorOver(h, rest)},
            {{"output_types", std::vector{DType::kFloat32}}});
}

// Runs the call optimized with constant inputs, or unoptimized with fed ones. Variables are fetched
// afterwards too.
RunResult Attempt(const OpCall& call, bool optimize) {
  Harness h(optimize ? Optimizations() : Optimizations::None(), /*threads=*/1);
  if (call.op->calls_functions) AddFunctions(h.builder().edit());
  std::vector<Expr> inputs;
  std::vector<Expr> variables;
  for (const Tensor& value : call.inputs) {
    const ArgDef& arg =
        call.op->inputs.size() == call.inputs.size() ? call.op->inputs[inputs.size()] : ArgDef();
    Expr input = optimize ? h.builder().Constant(value) : h.Input(value);
    const DType declared =
        inputs.size() < call.declared.size() ? call.declared[inputs.size()] : DType::kInvalid;
    if (IsOfTfData(*call.op) && (declared == DType::kVariant || declared == DType::kResource)) {
      input = Op("TensorSliceDataset", {input});
      inputs.push_back(declared == DType::kVariant ? input
                       : IsOnDatasets(*call.op)    ? h.builder().Op("DummySeedGenerator", {})
                                                   : IteratorOver(h, input));
      continue;
    }
    if (arg.type == DType::kResource) input = variables.emplace_back(h.Variable(value));
    if (arg.is_ref)
      input =
          Op("Assign",
             {h.builder().Op("VariableV2", {},
                             {{"dtype", value.dtype()}, {"shape", PartialShape(value.shape())}}),
              input});
    if (arg.type == DType::kVariant)
      input = Op("TensorListFromTensor", {input, h.builder().Scalar(DType::kInt32, -1)});
    inputs.push_back(input);
  }
  const Expr first = h.builder().Op(call.op->name, inputs, call.attrs);
  RETURN_IF_ERROR(h.builder().status());
  std::vector<Expr> fetches;
  for (const Expr& variable : variables) fetches.push_back(Read(h.After({first}, variable)));
  for (int port = 0; port < std::ssize(first.edge.node->outputs); ++port) {
    if (kTensorTypes.contains(first.output(port).dtype())) fetches.push_back(first.output(port));
  }
  // A loop may well be endless.
  StopToken stop;
  if (call.op->calls_functions || IsOfTfData(*call.op))
    stop.deadline = StopToken::Clock::now() + std::chrono::milliseconds(20);
  const bool is_dataset = IsOnDatasets(*call.op) && first.edge.node->outputs.size() == 1 &&
                          first.dtype() == DType::kVariant;
  return h.Run(fetches, {is_dataset ? Drain(h, first) : first}, stop);
}

// Returns whether the call was accepted.
bool CheckCall(const OpCall& call) {
  std::string text = call.op->name;
  for (const Tensor& input : call.inputs)
    absl::StrAppend(&text, " ", input.type(), Summarize(input, 8));
  SCOPED_TRACE(text);
  const RunResult folded = Attempt(call, /*optimize=*/true);
  const RunResult plain = Attempt(call, /*optimize=*/false);
  EXPECT_FALSE(absl::IsInternal(folded.status()) || absl::IsInternal(plain.status()))
      << plain.status();
  // The passes may spare a run the work or the memory that it is refused for.
  for (const absl::Status& status : {folded.status(), plain.status()}) {
    if (absl::IsDeadlineExceeded(status) || absl::IsResourceExhausted(status)) return false;
  }
  EXPECT_EQ(folded.ok(), plain.ok()) << folded.status() << " against " << plain.status();
  if (!folded.ok() || !plain.ok()) return false;
  for (size_t i = 0; i < folded->size(); ++i) {
    const Tensor& a = (*folded)[i];
    const Tensor& b = (*plain)[i];
    EXPECT_EQ(a.type(), b.type());
    if (call.op->FindAttr("seed") >= 0 || a.type() != b.type()) continue;
    EXPECT_TRUE(a.dtype() == DType::kString ? testing::AssertionResult(TextsOf(a) == TextsOf(b))
                                            : AreClose(ValuesOf(a), ValuesOf(b), 1e-2));
  }
  return true;
}

// --gtest_shuffle with --gtest_repeat gives each repetition another seed.
uint32_t Seed() {
  return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
}

// Under this limit a huge size is refused, where it would otherwise be valid and only slow.
class HostileCalls : public testing::Test {
 protected:
  HostileCalls() { limits.tensor_bytes = 1 << 20; }
  ~HostileCalls() override { limits = {}; }

  // With --gtest_repeat, the last line has the count of all repetitions.
  static void TearDownTestSuite() { std::cout << refused << " calls were refused so far\n"; }

  static int Accepts(const OpCall& call) {
    const bool is_accepted = CheckCall(call);
    refused += is_accepted ? 0 : 1;
    return is_accepted ? 1 : 0;
  }

 private:
  static inline int64_t refused = 0;
};

TEST_F(HostileCalls, OfEveryOpAreRefusedOrAgreeWithAndWithoutPasses) {
  Generator generator(Seed());
  int accepted = 0;
  for (const auto& [name, op] : OpRegistry::Global().ops()) {
    const int tries = name.starts_with("Print") ? 2 : 40;
    for (int i = 0; i < tries; ++i) accepted += Accepts(generator.Random(*op));
  }
  EXPECT_GT(accepted, 2000);
}

TEST_F(HostileCalls, NearValidOnesAreRefusedOrAgreeWithAndWithoutPasses) {
  Generator generator(Seed());
  int accepted = 0;
  for (const Sample& sample : Samples()) {
    for (int i = 0; i < 25 && sample.op != "Print"; ++i)
      accepted += Accepts(generator.Mutated(sample));
  }
  EXPECT_GT(accepted, 2000);
}

}  // namespace

}  // namespace tensorweir::test
