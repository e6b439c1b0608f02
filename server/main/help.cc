#include "server/main/help.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/flags/commandlineflag.h"
#include "absl/flags/reflection.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tensorweir {
namespace {

struct Subject {
  const char* title;
  std::vector<std::string_view> flags;
};

// A flag that is in no subject is listed last, under "Other flags".
std::vector<Subject> Subjects() {
  return {
      {"Listening",
       {"host", "port", "rest_api_port", "enable_console", "grpc_socket_path", "rest_socket_path",
        "rest_api_timeout_in_ms", "grpc_channel_arguments"}},
      {"Serving models",
       {"model_base_path", "model_name", "model_repository", "model_config_file",
        "model_config_file_poll_wait_seconds", "file_system_poll_wait_seconds", "saved_model_tags",
        "enable_batching", "enable_model_warmup", "max_num_load_retries",
        "load_retry_interval_micros", "allow_version_labels_for_unavailable_models",
        "enable_serialization_as_tensor_content"}},
      {"Files and sessions",
       {"data_dir", "state_dir", "state_save_seconds", "session_idle_seconds"}},
      {"Access and TLS",
       {"token_file", "tenants_file", "tls_cert", "tls_key", "tls_client_ca", "ssl_config_file",
        "rest_allowed_hosts", "rest_api_enable_cors_support", "insecure"}},
      {"Speed and devices",
       {"threads", "tensorflow_intra_op_parallelism", "precision", "optimize", "busy_poll_us",
        "evaluators", "opencl_devices", "opencl_memory_mb", "opencl_cache_dir", "opencl_probe"}},
      {"Limits",
       {"max_memory_mb", "max_tensor_mb", "max_message_mb", "max_rest_body_mb", "max_queue_mb",
        "max_requests", "max_jobs", "max_run_seconds", "max_plans", "max_nodes", "max_rank",
        "max_nesting", "max_call_depth", "max_image_pixels"}},
      {"Logs, metrics and shutdown",
       {"log_level", "log_format", "monitoring_config_file", "drain_seconds",
        "drain_delay_seconds"}},
      {"Training on several machines", {"mpi", "mpi_library", "mpi_timeout_seconds"}}};
}

// Returns `text` in indented lines that fit a terminal.
std::string Indented(std::string_view text) {
  constexpr size_t kColumns = 80;
  constexpr std::string_view kMargin = "     ";
  std::string lines;
  std::string line(kMargin);
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() + 1 + word.size() > kColumns) lines += std::exchange(line, kMargin) + '\n';
    absl::StrAppend(&line, " ", word);
  }
  return lines + line + '\n';
}

// The script of `tensorweir completion` takes the flags' names from these lines.
std::string Describe(const absl::CommandLineFlag& flag) {
  const char* value = flag.IsOfType<bool>()                       ? "[=true|false]"
                      : flag.IsOfType<std::string>()              ? "=TEXT"
                      : flag.IsOfType<std::vector<std::string>>() ? "=A,B,..."
                                                                  : "=NUMBER";
  const std::string usual = flag.DefaultValue();
  return absl::StrCat("  --", flag.Name(), value, usual.empty() ? "" : "  (default: " + usual + ")",
                      "\n", Indented(flag.Help()));
}

}  // namespace

bool AsksForHelp(std::span<char* const> arguments) {
  return std::ranges::any_of(arguments, [](std::string_view argument) {
    // Abseil has several spellings, such as --helpfull.
    return argument == "-h" || argument.starts_with("--help") || argument.starts_with("-help");
  });
}

std::string HelpText() {
  std::map<std::string_view, const absl::CommandLineFlag*> rest;
  for (const auto& [name, flag] : absl::GetAllFlags()) {
    // The libraries have flags too.
    if (flag->Filename().starts_with("server/")) rest.emplace(name, flag);
  }
  std::string text =
      "Serves and trains TensorFlow, ONNX and Hugging Face models, over gRPC and REST.\n\n"
      "Usage: tensorweir-server [--FLAG=VALUE]...\n";
  for (const Subject& subject : Subjects()) {
    absl::StrAppend(&text, "\n", subject.title, ":\n");
    for (const std::string_view name : subject.flags) {
      if (const auto found = rest.extract(name)) text += Describe(*found.mapped());
    }
  }
  text += "\nOther flags:\n";
  for (const auto& [name, flag] : rest) text += Describe(*flag);
  return absl::StrCat(text, "  --help\n", Indented("Print this help."), "  --version\n",
                      Indented("Print the server's version."));
}

}  // namespace tensorweir
