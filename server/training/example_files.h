// Reads the examples that a request names or has sent.
#pragma once

#include "core/data/examples.h"
#include "server/sessions/loading.h"
#include "tensorweir/v1/data.pb.h"

namespace tensorweir {

// This is a DataSource whose files have all come.
struct ExampleFiles {
  std::string path;
  Uploaded uploaded;
};

absl::StatusOr<Examples> ReadExamples(const Sessions& sessions, const ExampleFiles& source,
                                      const v1::ExampleOptions& options, const StopToken& stop);

}  // namespace tensorweir
