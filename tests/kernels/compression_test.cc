// The GEMM on compressed weights, against the same weights as they were packed.
#include "kernels/cpu/microkernels/compression.h"

#include <bit>
#include <cfloat>

#include "hwy/base.h"
#include "tests/kernels/each_target.h"
#include "tests/kernels/product.h"

namespace tensorweir::test {
namespace {

using cpu::Encoding;
using cpu::kPanel;

TENSORWEIR_ON_EACH_TARGET(Compression);

// Compresses the product's weights in its later runs, and notes how in `headers`.
void Compress(Product& product, std::vector<cpu::PanelHeader>& headers) {
  product.on_packed = [&](Tensor& packed, const ir::KernelContext& context) {
    const int64_t panels = packed.shape()[0];
    const int64_t depth = product.b.rows;
    void* const argument = packed.data();
    const auto kernel = cpu::MakeCompression(panels, depth);
    // The second run stands for the one that follows an interruption.
    for (int run = 0; run < 2; ++run) EXPECT_TRUE(kernel->Run(&argument, context).ok());
    const cpu::PanelHeader* first = cpu::HeadersOf(static_cast<float*>(argument), panels, depth);
    headers.assign(first, first + panels);
  };
}

std::vector<Encoding> EncodingsOf(const std::vector<cpu::PanelHeader>& headers) {
  std::vector<Encoding> encodings(headers.size());
  std::ranges::transform(headers, encodings.begin(), &cpu::PanelHeader::encoding);
  return encodings;
}

template <typename Half>
float RoundedTo(float x) {
  return hwy::ConvertScalarTo<float>(hwy::ConvertScalarTo<Half>(x));
}

TEST_P(Compression, ChangesNoResultOfAnyShape) {
  std::mt19937 random(0);
  std::normal_distribution<float> normal;
  const auto pick = [&](const Dims& choices) { return choices[random() % choices.size()]; };
  const std::vector<Encoding> kinds = {Encoding::kShortExponents, Encoding::kBfloat16,
                                       Encoding::kPlain, Encoding::kFloat16,
                                       Encoding::kShortExponents};
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t m = pick({1, 1, 2, 3, 4, 5, 8, 19, 37});
    const int64_t k = pick({256, 258, 514, 1090});
    const int64_t n = pick({128, 150, 256, 300});
    const bool a_by_columns = pick({0, 0, 1}) == 1;
    SCOPED_TRACE(absl::StrCat(m, " x ", k, " x ", n, a_by_columns ? " by columns" : ""));
    Product product{Matrix({{m, k}, a_by_columns ? Dims{1, 40} : Dims{k + 3, 1}, 1}),
                    Matrix({{k, n}, pick({0, 1}) == 1 ? Dims{1, k} : Dims{n, 1}, 0})};
    product.a.Fill([&](int64_t, int64_t) { return normal(random); });
    product.b.Fill([&](int64_t, int64_t c) {
      const float x = normal(random);
      const Encoding kind = kinds[c / kPanel];
      if (kind == Encoding::kBfloat16) return RoundedTo<hwy::bfloat16_t>(x);
      if (kind == Encoding::kFloat16) return RoundedTo<hwy::float16_t>(x);
      if (kind == Encoding::kPlain) return std::ldexp(x, -static_cast<int>(random() % 40));
      return random() % 400 == 0 ? x * 1e3F : x * 1e-3F;
    });
    if (pick({0, 1}) == 1) {
      for (int64_t i = 0; i < 2 * n; ++i) product.bias.push_back(normal(random));
      for (int64_t i = 0; i < m * n; ++i) product.addend.push_back(normal(random));
    }
    const Doubles plain = product.Run(Precision::kFloat32, {});
    EXPECT_TRUE(AreClose(plain, product.Expected(), 2e-3));
    std::vector<cpu::PanelHeader> headers;
    Compress(product, headers);
    EXPECT_EQ(product.Run(Precision::kFloat32, {}), plain);
    EXPECT_EQ(EncodingsOf(headers), std::vector(kinds.begin(), kinds.begin() + CeilDiv(n, kPanel)));
  }
}

TEST_P(Compression, GivesBackEveryBit) {
  constexpr int64_t kDepth = 256;
  constexpr int64_t kColumns = 2 * kPanel;
  const float odd[] = {0.0F,
                       -0.0F,
                       FLT_MIN,
                       -FLT_MAX,
                       FLT_TRUE_MIN,
                       -3e-39F,
                       1e-30F,
                       INFINITY,
                       -INFINITY,
                       NAN,
                       std::bit_cast<float>(0xFF800123U)};
  std::mt19937 random(0);
  // The ordinary weights of each trial have all the 15 exponents from this one on.
  for (const uint32_t lowest : {1, 2, 100, 127, 128}) {
    Product product{Matrix(Layout::Dense({1, kDepth})), Matrix(Layout::Dense({kDepth, kColumns}))};
    product.a.Fill([](int64_t, int64_t) { return 1; });
    product.b.Fill([&](int64_t k, int64_t c) {
      const bool is_at_edge = (k == 0 || k == kDepth - 1) && c % 8 == 7 - k % 2 * 7;
      if (is_at_edge || random() % 300 == 0) return odd[random() % std::size(odd)];
      const auto bits = static_cast<uint32_t>(random());
      return std::bit_cast<float>((bits & 0x807FFFFFU) | (lowest + (bits >> 23 & 0xFF) % 15) << 23);
    });
    std::vector<cpu::PanelHeader> headers;
    Compress(product, headers);
    product.on_packed = [&, compress = product.on_packed](Tensor& packed, const auto& context) {
      const std::string before(packed.bytes());
      compress(packed, context);
      Tensor expanded = Must(Tensor::Allocate({DType::kFloat32, {kDepth, kPanel}}));
      constexpr int64_t kRowBytes = kPanel * 4;
      for (int64_t p = 0; p < 2; ++p) {
        ASSERT_EQ(headers[p].encoding, Encoding::kShortExponents);
        EXPECT_GT(headers[p].outliers, 0);
        for (const int64_t top : {0, 2, 254}) {
          const char* panel = packed.bytes().data() + p * kDepth * kRowBytes;
          const int64_t bytes = (kDepth - top) * kRowBytes;
          cpu::FindCompressedLoops().expand({headers[p], panel, kDepth, top, nullptr}, kDepth - top,
                                            expanded.mutable_elements<float>().data());
          EXPECT_TRUE(expanded.bytes().substr(0, bytes) ==
                      before.substr((p * kDepth + top) * kRowBytes, bytes))
              << "exponents from " << lowest << ", rows from " << top;
        }
      }
    };
    product.Run(Precision::kFloat32, {});
  }
}

TEST_P(Compression, TakesPrunedWeightsWithoutOutliers) {
  std::mt19937 random(0);
  std::uniform_real_distribution<float> magnitude(0.01F, 1);
  Product product{Matrix(Layout::Dense({1, 256})), Matrix(Layout::Dense({256, 128}))};
  product.a.Fill([&](int64_t, int64_t) { return magnitude(random); });
  product.b.Fill([&](int64_t, int64_t) { return random() % 10 == 0 ? magnitude(random) : 0; });
  const Doubles plain = product.Run(Precision::kFloat32, {});
  std::vector<cpu::PanelHeader> headers;
  Compress(product, headers);
  EXPECT_EQ(product.Run(Precision::kFloat32, {}), plain);
  EXPECT_EQ(EncodingsOf(headers), std::vector(2, Encoding::kShortExponents));
  EXPECT_EQ(headers[0].outliers + headers[1].outliers, 0);
}

}  // namespace
}  // namespace tensorweir::test
