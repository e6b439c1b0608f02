// Activation functions of neural networks, with the ops that their gradients use.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;

void Declare(OpRegistry& ops) {
  ops.Add("Relu(features: T) -> (activations: T)")
      .Summary("max(features, 0)")
      .Type("T", kNumberTypes)
      .Shape(SameAsInput)
      .Lower([](Lowering& l) {
        return l.Set(Apply(Fn::kMax, {l.input(0), ScalarLike(l.input(0), 0)}));
      })
      .Gradient([](Backprop& g) { g.Set(0, Op("ReluGrad", {g.grad(), g.output()})); });
  ops.Add("ReluGrad(gradients: T, features: T) -> (backprops: T)")
      .Summary("The gradients where the features are positive, and 0 elsewhere.")
      .Type("T", kNumberTypes)
      .Shape(AllInputsAlike)
      .Lower([](Lowering& l) { return l.Set(Apply(Fn::kIfPositive, {l.input(1), l.input(0)})); })
      .Gradient([](Backprop& g) { g.Set(0, Op("ReluGrad", {g.grad(), g.input(1)})); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
