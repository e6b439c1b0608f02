// The names of the parameters that an inference request may have over gRPC and REST alike.
#pragma once

namespace tensorweir::kserve {

// This one, of a request, chooses among the model's signatures.
inline constexpr char kSignatureParameter[] = "signature_name";
// This one, of an output, asks for so many of its highest classes.
inline constexpr char kClassesParameter[] = "classification";
// This one, of an input or an output, is refused.
inline constexpr char kSharedMemoryParameter[] = "shared_memory_region";

}  // namespace tensorweir::kserve
