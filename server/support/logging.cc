#include "server/support/logging.h"

#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "base/errors.h"
#include "server/support/json.h"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

bool logs_json = false;

// gRPC and Protobuf log through Abseil. What they call errors, such as a malformed request or a
// busy port, is reported to whoever caused it, so it is only detail here.
class LibrarySink final : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    spdlog::debug("{}: {}", entry.source_basename(), Quote(entry.text_message()));
  }
};

// Formats the message as a JSON string.
class JsonMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& entry, const std::tm&,
              spdlog::memory_buf_t& line) override {
    const std::string text = AsText({entry.payload.data(), entry.payload.size()});
    line.append(json::Render([&](json::Writer& writer) { json::WriteText(text, writer); }));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<JsonMessage>();
  }
};

}  // namespace

void LogFailure(const absl::Status& status) {
  if (logs_json) {
    spdlog::set_level(spdlog::level::err);
    spdlog::error(status.message());
  } else {
    std::cerr << "tensorweir-server: " << status.message() << '\n';
  }
}

void LogCall(std::string_view method, std::string_view tenant, const absl::Status& outcome) {
  spdlog::log(absl::IsInternal(outcome) ? spdlog::level::err : spdlog::level::debug,
              "{}: {} {}{}{}", method, absl::StatusCodeToStringView(outcome.code()),
              outcome.message(), tenant.empty() ? "" : " for ", tenant);
}

absl::Status StartLogging(const std::string& level, const std::string& format) {
  if (format != "text" && format != "json")
    return InvalidArgument("--log_format is ", Quote(format), ", but must be text or json");
  const spdlog::level::level_enum parsed = spdlog::level::from_str(level);
  if (parsed == spdlog::level::off && level != "off") {
    return InvalidArgument("--log_level is ", Quote(level),
                           ", but must be debug, info, warn, error or off");
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("tensorweir"));
  spdlog::set_pattern("%Y-%m-%d %T.%e %^%l%$ %v");
  logs_json = format == "json";
  if (logs_json) {
    auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
    formatter->add_flag<JsonMessage>('*').set_pattern(
        R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%*})");
    spdlog::set_formatter(std::move(formatter));
  }
  spdlog::set_level(parsed);
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new LibrarySink);
  return absl::OkStatus();
}

}  // namespace tensorweir
