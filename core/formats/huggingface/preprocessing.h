// The nodes that turn texts or picture files into an encoder's inputs.
#pragma once

#include "core/formats/huggingface/architectures.h"
#include "core/formats/huggingface/folder.h"

namespace tensorweir::huggingface {

struct Preprocessed {
  // Each of these can be fed. They are placeholders if the folder does not say how to make them.
  Inputs tensors;
  // These placeholders of strings are absent then. `pair` may be left unfed.
  Expr source = {};
  Expr pair = {};
  std::string warning = {};
};

absl::StatusOr<Preprocessed> PreprocessText(Folder& folder, const Architecture& architecture,
                                            GraphBuilder& builder);
Preprocessed PreprocessPictures(Folder& folder, GraphBuilder& builder);

inline Expr Placeholder(GraphBuilder& builder, std::string name, DType dtype, const Dims& shape) {
  return builder.NamedOp(std::move(name), "Placeholder", {},
                         {{"dtype", dtype}, {"shape", PartialShape(shape)}});
}

}  // namespace tensorweir::huggingface
