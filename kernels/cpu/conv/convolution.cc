#include <array>

#include "kernels/cpu/conv/kernels.h"
#include "kernels/cpu/support/onednn.h"

namespace tensorweir::cpu {
namespace {

using Desc = dnnl::memory::desc;
using Role = ir::Convolution::Role;
using Tag = dnnl::memory::format_tag;

Desc ImageDesc(const Dims& shape) {
  return {{shape[0], shape[3], shape[1], shape[2]}, dnnl::memory::data_type::f32, Tag::nhwc};
}

Desc FilterDesc(const Dims& shape, int64_t groups, Tag plain, Tag grouped) {
  if (groups == 1)
    return {{shape[3], shape[2], shape[0], shape[1]}, dnnl::memory::data_type::f32, plain};
  return {{groups, shape[3] / groups, shape[2], shape[0], shape[1]},
          dnnl::memory::data_type::f32,
          grouped};
}

}  // namespace

KernelOr MakeKernel(const ir::Convolution& convolution, const ir::Call& call, int threads) {
  const int output = static_cast<int>(convolution.yields);
  std::array<int, 3> args{};  // The argument of each role.
  std::array<Layout, 3> layouts;
  for (int role = 0; role < 3; ++role) {
    args[role] = role == output ? 2 : role - (role > output ? 1 : 0);
    layouts[role] = role == output ? call.outputs[0].layout : call.inputs[args[role]].layout;
  }
  const int64_t groups = layouts[0].shape[3] / layouts[1].shape[2];
  const std::array descs = {ImageDesc(layouts[0].shape),
                            FilterDesc(layouts[1].shape, groups, Tag::hwio, Tag::hwigo),
                            ImageDesc(layouts[2].shape)};
  // oneDNN's fast kernels each want the filter in a layout of their own.
  const Desc filter = FilterDesc(layouts[1].shape, groups, Tag::any, Tag::any);

  const auto list = [](const ir::Convolution::Pair& pair, int64_t less = 0) {
    return dnnl::memory::dims{pair[0] - less, pair[1] - less};
  };
  const auto describe = [&](const dnnl::engine& engine,
                            dnnl::primitive_attr& attributes) -> dnnl::primitive_desc {
    constexpr auto kDirect = dnnl::algorithm::convolution_direct;
    const auto strides = list(convolution.strides);
    const auto gaps = list(convolution.dilations, 1);
    const auto before = list(convolution.pad_before);
    const auto after = list(convolution.pad_after);
    dnnl::convolution_forward::primitive_desc forward(
        engine,
        convolution.yields == Role::kResult ? dnnl::prop_kind::forward_inference
                                            : dnnl::prop_kind::forward_training,
        kDirect, descs[0], filter, descs[2], strides, gaps, before, after, attributes);
    if (convolution.yields == Role::kImage) {
      return dnnl::convolution_backward_data::primitive_desc(engine, kDirect, descs[0], filter,
                                                             descs[2], strides, gaps, before, after,
                                                             forward, attributes);
    }
    if (convolution.yields == Role::kFilter) {
      return dnnl::convolution_backward_weights::primitive_desc(engine, kDirect, descs[0], filter,
                                                                descs[2], strides, gaps, before,
                                                                after, forward, attributes);
    }
    return forward;
  };
  const std::array roles = {
      convolution.yields == Role::kImage ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC,
      convolution.yields == Role::kFilter ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS,
      convolution.yields == Role::kResult ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST};
  std::vector<DnnlArgument> arguments;
  for (int role = 0; role < 3; ++role)
    arguments.push_back({roles[role], args[role],
                         layouts[role].offset * static_cast<int64_t>(sizeof(float)), descs[role],
                         role == output});
  return MakeDnnlKernel(describe, arguments, ir::EstimateCost(call), threads);
}

}  // namespace tensorweir::cpu
