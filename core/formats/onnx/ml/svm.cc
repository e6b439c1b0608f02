// Support vector machines, laid out as LIBSVM's are, and the distances that kernels are made of.

#include "core/formats/onnx/ml/scores.h"

namespace tensorweir::onnx_import {
namespace {

// Returns the kernel's value for each row of x and each of the `count` support vectors.
absl::StatusOr<Expr> Kernel(OnnxNode& n, const Expr& x, int64_t count) {
  const std::vector<float> vectors = n.Floats("support_vectors");
  ASSIGN_OR_RETURN(const Expr products, Products(x, vectors, count));
  std::vector<float> parameters = n.Floats("kernel_params");
  if (parameters.empty()) parameters.resize(3);
  REQUIRE(parameters.size() == 3, "'kernel_params' must have gamma, coef0 and the degree");
  const double gamma = parameters[0];
  const std::string type = n.String("kernel_type", "LINEAR");
  if (type == "LINEAR") return products;
  if (type == "RBF") {
    const Expr distances =
        SquaredDistances(x, Floats(x, vectors, {count, std::ssize(vectors) / count}));
    return Op("Exp", {-gamma * Cast(distances, x.dtype())});
  }
  const Expr affine = parameters[1] + gamma * products;
  if (type == "SIGMOID") return Op("Tanh", {affine});
  REQUIRE(type == "POLY", "'kernel_type' is ", Quote(type),
          ", but must be LINEAR, POLY, RBF or SIGMOID");
  return Op("Pow", {affine, ScalarLike(x, parameters[2])});
}

// Returns the products of x with the node's `count` vectors of coefficients, plus its offset.
absl::StatusOr<Expr> Margins(OnnxNode& n, const Expr& x, int64_t count) {
  const std::vector<float> rho = n.Floats("rho");
  REQUIRE(!rho.empty(), "needs the attribute 'rho'");
  ASSIGN_OR_RETURN(const Expr products, Products(x, n.Floats("coefficients"), count));
  return rho[0] + products;
}

// ONNX Runtime applies no post transform to this op's one column.
absl::Status SvmRegressor(OnnxNode& n) {
  ASSIGN_OR_RETURN(Expr x, AsRows(Cast(n.input(), DType::kFloat32)));
  if (const int64_t count = n.Int("n_supports", 0); count != 0) {
    ASSIGN_OR_RETURN(x, Kernel(n, x, count));
  }
  ASSIGN_OR_RETURN(const Expr y, Margins(n, x, 1));
  return n.Set(n.Flag("one_class") ? Select(IsPositive(y), ScalarLike(y, 1), ScalarLike(y, -1))
                                   : y);
}

// Each class meets each other one. The pairs are in the order (0, 1), (0, 2), ..., (1, 2), ..., and
// a seat is one class's part in a pair: class i has seats i * (classes - 1) and on.
struct Pairing {
  explicit Pairing(int64_t classes) : classes(classes), pairs(classes * (classes - 1)) {
    for (int64_t i = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j) {
        first_seats.push_back(i * (classes - 1) + j - 1);
        second_seats.push_back(j * (classes - 1) + i);
        pairs[first_seats.back()] = pairs[second_seats.back()] = std::ssize(first_seats) - 1;
      }
    }
  }

  int64_t classes;
  Dims pairs;  // This has the pair of each seat.
  Dims first_seats;
  Dims second_seats;
};

// Returns a column for each pair, which is positive where its first class wins.
absl::StatusOr<Expr> Decisions(OnnxNode& n, const Expr& x, const Dims& sizes, int64_t vectors,
                               const Pairing& pairing) {
  const std::vector<float> listed = n.Floats("coefficients");
  REQUIRE(std::ssize(listed) == MultiplySizes(vectors, pairing.classes - 1), "has ", listed.size(),
          " coefficients, but needs ", pairing.classes - 1, " for each of ", vectors, " vectors");
  ASSIGN_OR_RETURN(const Expr kernel, Kernel(n, x, vectors));
  const Expr coefficients = Floats(x, listed, {pairing.classes - 1, vectors});
  Exprs parts;
  int64_t first = 0;
  for (int64_t size : sizes) {
    parts.push_back(MatMul(SliceAxis(kernel, 1, first, first + size),
                           SliceAxis(coefficients, 1, first, first + size), false, true));
    first += size;
  }
  const Expr seats = Concat(parts, 1);
  return Gather(seats, Int64s(x, pairing.first_seats), 1) +
         Gather(seats, Int64s(x, pairing.second_seats), 1) +
         Floats(x, n.Floats("rho"), {std::ssize(pairing.first_seats)});
}

// Returns the class that wins the most pairs.
Expr Winner(const Expr& decisions, const Pairing& pairing) {
  const auto by_class = [&](const Tensor& seats) {
    return decisions.builder->Constant(seats.Reshaped({pairing.classes, pairing.classes - 1}));
  };
  Dims is_first(pairing.pairs.size(), 0);
  for (int64_t seat : pairing.first_seats) is_first[seat] = 1;
  const Expr first_wins = Gather(IsPositive(decisions), by_class(VectorOf(pairing.pairs)), 1);
  const Expr wins = Op("Equal", {first_wins, by_class(Tensor::Vector(DType::kBool, is_first))});
  return BestColumn(
      Reduce("Sum", Cast(wins, DType::kInt32), Int64(decisions, 2), /*keep_dims=*/false));
}

// Platt's scaling gives each pair's probability, and coupling gives each class's.
absl::StatusOr<Expr> Probabilities(OnnxNode& n, const Expr& decisions, const Pairing& pairing) {
  constexpr double kLeast = 1e-7;
  const std::vector<float> slopes = n.Floats("prob_a");
  const std::vector<float> offsets = n.Floats("prob_b");
  const int64_t pairs = std::ssize(pairing.first_seats);
  REQUIRE(std::ssize(slopes) == pairs && std::ssize(offsets) == pairs,
          "'prob_a' and 'prob_b' must have an entry for each of the ", pairs, " pairs of classes");
  const Expr logits =
      decisions * Floats(decisions, slopes, {pairs}) + Floats(decisions, offsets, {pairs});
  return Op("PairwiseCoupling", {Clamp(Op("Sigmoid", {-logits}), kLeast, 1 - kLeast)},
            {{"classes", pairing.classes}});
}

absl::Status SvmClassifier(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr x, AsRows(Cast(n.input(), DType::kFloat32)));
  ASSIGN_OR_RETURN(const Tensor labels, ClassLabels(n, "classlabels_ints"));
  ASSIGN_OR_RETURN(const PostTransform transform, PostTransformOf(n));
  const int64_t classes = labels.size();
  const Dims sizes = n.Ints("vectors_per_class");
  int64_t vectors = 0;
  for (int64_t size : sizes) {
    REQUIRE(size >= 0, "'vectors_per_class' has ", size, ", which is negative");
    vectors = AddSizes(vectors, size);
  }
  if (vectors == 0) {
    ASSIGN_OR_RETURN(const Expr scores, Margins(n, x, classes));
    return SetClasses(n, labels, BestColumn(scores), Transformed(scores, classes, transform));
  }
  const int64_t pairs = MultiplySizes(classes, classes - 1) / 2;
  REQUIRE(classes >= 2 && std::ssize(sizes) == classes && std::ssize(n.Floats("rho")) == pairs,
          "needs two or more classes, with an entry of 'vectors_per_class' for each and one of ",
          "'rho' for each pair, but has ", classes, " classes");
  const Pairing pairing(classes);
  ASSIGN_OR_RETURN(const Expr decisions, Decisions(n, x, sizes, vectors, pairing));
  const Expr best = Winner(decisions, pairing);
  if (!n.Floats("prob_a").empty()) {
    ASSIGN_OR_RETURN(const Expr probabilities, Probabilities(n, decisions, pairing));
    return SetClasses(n, labels, best, Transformed(probabilities, classes, transform));
  }
  return SetClasses(n, labels, best,
                    classes == 2
                        ? BothClasses(decisions, transform != PostTransform::kNone, transform)
                        : Transformed(decisions, pairs, transform));
}

absl::Status CDist(OnnxNode& n) {
  const std::string metric = n.String("metric", "sqeuclidean");
  if (metric != "sqeuclidean" && metric != "euclidean")
    return Unimplemented("'metric' is ", Quote(metric), ", but must be euclidean or sqeuclidean");
  const Expr squares = Cast(SquaredDistances(n.input(0), n.input(1)), n.input(0).dtype());
  return n.Set(metric == "euclidean" ? Op("Sqrt", {squares}) : squares);
}

void Declare(Rules& rules) {
  rules.Add("ai.onnx.ml.SVMClassifier", SvmClassifier);
  rules.Add("ai.onnx.ml.SVMRegressor", SvmRegressor);
  rules.Add("com.microsoft.CDist", CDist);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
