#include "server/logging.h"

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "core/tensor/errors.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// gRPC and Protobuf log through Abseil. What they call errors, such as a malformed request or a
// busy port, is reported to whoever caused it, so it is only detail here.
class LibrarySink final : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    spdlog::debug("{}: {}", entry.source_basename(), Quote(entry.text_message()));
  }
};

}  // namespace

absl::Status StartLogging(const std::string& level) {
  const spdlog::level::level_enum parsed = spdlog::level::from_str(level);
  if (parsed == spdlog::level::off && level != "off") {
    return InvalidArgument("--log_level is ", Quote(level),
                           ", but must be debug, info, warn, error or off");
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("tensorweir"));
  spdlog::set_pattern("%Y-%m-%d %T.%e %^%l%$ %v");
  spdlog::set_level(parsed);
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new LibrarySink);
  return absl::OkStatus();
}

}  // namespace tensorweir
