#include "server/main/flags.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <ranges>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/flags/usage_config.h"
#include "base/spelling.h"
#include "server/main/access_flags.h"
#include "server/main/foreign_flags.h"
#include "server/main/help.h"
#include "server/main/limit_flags.h"
#include "server/support/config_file.h"
#include "version.h"

ABSL_FLAG(uint16_t, threads, 0,
          "The most threads that one run may use; 0 means a thread for each core.");
ABSL_FLAG(bool, optimize, true,
          "Fold constants and fuse ops when compiling. --optimize=false runs each op by itself.");
ABSL_FLAG(std::string, precision, "float32",
          "The precision to which large matrix products and convolutions may round their operands: "
          "float32, bfloat16 or int8. A session or model may choose its own.");
ABSL_FLAG(std::string, data_dir, "",
          "The only folder on the server in which clients and graphs may read and write files, "
          "such as checkpoints. Without it, they may use no file.");
ABSL_FLAG(std::string, opencl_devices, "gpu",
          "The OpenCL devices to use: gpu, all (those that run on a CPU too) or none.");
ABSL_FLAG(uint32_t, opencl_memory_mb, 0,
          "The most MiB to take on each OpenCL device; 0 means nine tenths of its memory.");
ABSL_FLAG(std::string, opencl_cache_dir, tensorweir::DefaultOpenClCache(),
          "The folder in which compiled OpenCL programs and measured rates are kept; if empty, "
          "none are kept on disk.");
ABSL_FLAG(bool, opencl_probe, true,
          "Whether to check each OpenCL device's results at the start, and to measure its speed. "
          "Turn it off only for a simulator.");
ABSL_FLAG(std::vector<std::string>, evaluators, {},
          "The kinds of device to run on, opencl or cpu, with the preferred kind first. Without "
          "it, each op goes where it is estimated to be fastest. A session may choose its own.");
ABSL_FLAG(uint16_t, busy_poll_us, 1000,
          "While calls follow each other within this many microseconds, a thread polls for the "
          "next call instead of sleeping. 0 saves that processor time, at a cost in latency.");
ABSL_FLAG(uint32_t, drain_seconds, 60,
          "How many seconds running requests may take to finish at shutdown.");
ABSL_FLAG(uint32_t, drain_delay_seconds, 0,
          "How many seconds the server still takes new requests after it is told to stop, while "
          "its health check says NOT_SERVING.");
ABSL_FLAG(std::string, log_level, "info",
          "How much to log: debug (every call), info, warn, error or off.");
ABSL_FLAG(std::string, log_format, "text",
          "The format of the log: text, or json for one object on each line.");

ABSL_FLAG(bool, mpi, false,
          "Run as one rank of the MPI job that mpirun or srun starts. Only rank 0 listens.");
ABSL_FLAG(std::string, mpi_library, "",
          "The path of the Open MPI library that --mpi loads. By default it is the launcher's, or "
          "the system's libmpi.so.40.");
ABSL_FLAG(uint32_t, mpi_timeout_seconds, 300,
          "A training step fails once a rank has waited this many seconds for another rank. The "
          "MPI job ends after as long again.");

ABSL_FLAG(std::string, state_dir, "",
          "The folder in which durable sessions and their jobs are saved, to outlive a restart.");
ABSL_FLAG(
    uint32_t, state_save_seconds, 60,
    "The seconds between saves of durable sessions; 0 saves them only on request and at shutdown.");

ABSL_FLAG(uint32_t, max_requests, 10000,
          "The most calls of a tenant that may be running or waiting.");
ABSL_FLAG(uint32_t, max_jobs, 2,
          "The most training jobs of a tenant that run at once. Further jobs wait.");
ABSL_FLAG(std::optional<uint32_t>, session_idle_seconds, std::nullopt,
          "Close a session that is not pinned once it has been idle this many seconds; 0 closes "
          "none. The default is 3600 with --tenants_file, and otherwise 0.");

ABSL_FLAG(std::string, model_repository, "",
          "A folder of models to serve, laid out as Triton's: NAME/VERSION/model.onnx.");
ABSL_FLAG(std::vector<std::string>, rest_allowed_hosts, {},
          "Public host names by which the REST API is called, and whose pages may query it.");
ABSL_FLAG(bool, enable_console, true, "Serve the web console at / on the REST port.");

// These have TensorFlow Serving's names.
ABSL_FLAG(bool, enable_batching, true,
          "Join waiting requests into one batch, where that is proved not to mix their rows.");
ABSL_FLAG(uint32_t, rest_api_timeout_in_ms, 30000,
          "How many milliseconds a REST call may take; 0 is no limit.");
ABSL_FLAG(bool, rest_api_enable_cors_support, false,
          "Let web pages of any origin query models through the REST API.");
ABSL_FLAG(std::vector<std::string>, grpc_channel_arguments, {},
          "Settings to pass on to gRPC, as NAME=VALUE,NAME=VALUE.");
ABSL_FLAG(std::string, monitoring_config_file, "",
          "A file in TensorFlow Serving's format that changes the URL path of the Prometheus "
          "metrics, or turns them off.");
ABSL_FLAG(std::string, model_name, "default",
          "The name under which to serve the model in --model_base_path.");
ABSL_FLAG(std::string, model_base_path, "",
          "The folder of a model to serve, or of its numbered versions.");
ABSL_FLAG(std::string, model_config_file, "",
          "A file in TensorFlow Serving's format that lists the models to serve. It overrides "
          "--model_base_path and --model_name.");
ABSL_FLAG(uint32_t, model_config_file_poll_wait_seconds, 0,
          "The seconds between readings of --model_config_file; 0 reads it only at the start and "
          "on SIGHUP.");
ABSL_FLAG(
    int32_t, file_system_poll_wait_seconds, 1,
    "The seconds between checks of the models' folders for new versions; 0 or less checks once.");
ABSL_FLAG(std::vector<std::string>, saved_model_tags, {"serve"},
          "The tags that choose which of a SavedModel's graphs to serve.");
ABSL_FLAG(bool, enable_model_warmup, true, "Replay a model's warm-up requests before serving it.");
ABSL_FLAG(
    uint16_t, max_num_load_retries, 5,
    "How many times to retry a model version that failed to load, while its files stay the same.");
ABSL_FLAG(int64_t, load_retry_interval_micros, 60'000'000,
          "The microseconds between retries of a model version that failed to load.");
ABSL_FLAG(bool, allow_version_labels_for_unavailable_models, false,
          "Let a version label in --model_config_file name a version that is not loaded.");
ABSL_FLAG(bool, enable_serialization_as_tensor_content, false,
          "Send the outputs of TensorFlow Serving's Predict as packed bytes, which is faster for "
          "large tensors.");
ABSL_FLAG(uint16_t, tensorflow_intra_op_parallelism, 0,
          "TensorFlow Serving's name for --threads. It counts only if --threads is 0.");

namespace tensorweir {
namespace {

using absl::GetFlag;
using std::chrono::seconds;

constexpr int kMaxThreads = 1024;
constexpr uint32_t kTenantsIdleSeconds = 3600;
constexpr char kMetricsPath[] = "/monitoring/prometheus/metrics";

absl::StatusOr<std::optional<OpenClOptions>> ReadOpenCl() {
  const std::string devices = GetFlag(FLAGS_opencl_devices);
  if (devices == "none") return std::nullopt;
  if (devices != "gpu" && devices != "all")
    return InvalidArgument("--opencl_devices is ", Quote(devices),
                           ", but must be gpu, all or none");
  return OpenClOptions{.only_gpus = devices == "gpu",
                       .memory_bytes = int64_t{GetFlag(FLAGS_opencl_memory_mb)} << 20,
                       .cache_dir = GetFlag(FLAGS_opencl_cache_dir),
                       .probes = GetFlag(FLAGS_opencl_probe)};
}

absl::StatusOr<SessionDefaults> ReadSessionDefaults() {
  const std::string dir = GetFlag(FLAGS_data_dir);
  std::error_code none_was_given;
  if (!dir.empty() && !std::filesystem::is_directory(dir, none_was_given))
    return InvalidArgument("--data_dir ", Quote(dir), " is not a folder");
  const absl::StatusOr<Precision> precision = ParsePrecision(GetFlag(FLAGS_precision));
  RETURN_IF_ERROR(WithContext(precision.status(), "--precision"));
  return SessionDefaults{GetFlag(FLAGS_optimize) ? Optimizations() : Optimizations::None(),
                         GetFlag(FLAGS_evaluators), std::filesystem::canonical(dir, none_was_given),
                         GetFlag(FLAGS_enable_batching), *precision};
}

absl::StatusOr<RestSettings> ReadRest() {
  RestSettings settings{std::chrono::milliseconds(GetFlag(FLAGS_rest_api_timeout_in_ms)),
                        {kMetricsPath, "/metrics"},
                        {.allows_cors = GetFlag(FLAGS_rest_api_enable_cors_support),
                         .hosts = GetFlag(FLAGS_rest_allowed_hosts)},
                        GetFlag(FLAGS_enable_console)};
  const std::string file = GetFlag(FLAGS_monitoring_config_file);
  if (file.empty()) return settings;
  compat::MonitoringConfig config;
  RETURN_IF_ERROR(ReadConfigFile(file, config));
  if (const std::string& path = config.prometheus_config().path(); !path.empty())
    settings.metrics_paths = {path};
  if (!config.prometheus_config().enable()) settings.metrics_paths.clear();
  return settings;
}

FolderSettings ReadFolders() {
  FolderSettings settings{
      .config_file = GetFlag(FLAGS_model_config_file),
      .repository = GetFlag(FLAGS_model_repository),
      .config_pause = seconds(GetFlag(FLAGS_model_config_file_poll_wait_seconds)),
      .folder_pause = seconds(GetFlag(FLAGS_file_system_poll_wait_seconds)),
      .versions = {.load = {GetFlag(FLAGS_saved_model_tags), GetFlag(FLAGS_enable_model_warmup)},
                   .max_retries = GetFlag(FLAGS_max_num_load_retries),
                   .retry_pause = std::chrono::microseconds(std::clamp<int64_t>(
                       GetFlag(FLAGS_load_retry_interval_micros), 0, int64_t{1} << 50)),
                   .allows_labels_of_absent_versions =
                       GetFlag(FLAGS_allow_version_labels_for_unavailable_models)}};
  auto& list = *settings.config.mutable_model_config_list();
  if (const std::string path = GetFlag(FLAGS_model_base_path); !path.empty()) {
    compat::ModelConfig& model = *list.add_config();
    model.set_name(GetFlag(FLAGS_model_name));
    model.set_base_path(path);
  }
  return settings;
}

absl::StatusOr<ServerSettings> ReadServer() {
  if (GetFlag(FLAGS_max_jobs) == 0) return InvalidArgument("--max_jobs must be at least 1");
  ServerSettings server{.max_requests = GetFlag(FLAGS_max_requests),
                        .max_jobs = GetFlag(FLAGS_max_jobs),
                        .busy_poll = std::chrono::microseconds(GetFlag(FLAGS_busy_poll_us)),
                        .folders = ReadFolders(),
                        .packs_outputs = GetFlag(FLAGS_enable_serialization_as_tensor_content),
                        .state_dir = GetFlag(FLAGS_state_dir),
                        .state_pause = seconds(GetFlag(FLAGS_state_save_seconds))};
  ASSIGN_OR_RETURN(server.access, ReadAccessFlags());
  // A program that was written for a server without tenants may count on its sessions to stay.
  server.session_idle =
      seconds(GetFlag(FLAGS_session_idle_seconds)
                  .value_or(server.access.callers.tenants_file.empty() ? 0 : kTenantsIdleSeconds));
  ASSIGN_OR_RETURN(server.sessions, ReadSessionDefaults());
  ASSIGN_OR_RETURN(server.rest, ReadRest());
  return server;
}

absl::Status Parse(std::vector<char*>& arguments) {
  std::vector<char*> positional;
  std::vector<absl::UnrecognizedFlag> unknown;
  absl::ParseAbseilFlagsOnly(static_cast<int>(arguments.size()), arguments.data(), positional,
                             unknown);
  if (!unknown.empty()) {
    const std::string typed = "--" + unknown[0].flag_name;
    const auto with_dashes = [](std::string_view name) { return absl::StrCat("--", name); };
    const auto own = absl::GetAllFlags();
    NearestName nearest(typed);
    nearest.OfferAll(std::views::keys(own), with_dashes);
    nearest.OfferAll(ForeignFlags(), with_dashes);
    const std::string suggestion = nearest.Suggestion();
    return InvalidArgument("unknown flag ", Quote(typed),
                           suggestion.empty() ? "; see --help" : suggestion);
  }
  if (positional.size() > 1)
    return InvalidArgument("unexpected argument ", Quote(positional[1]), "; see --help");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Flags> ReadFlags(int argc, char** argv) {
  std::vector<char*> arguments(argv, argv + argc);
  // Abseil's own help is in order of source file, and exits with 1.
  if (AsksForHelp(arguments)) {
    std::cout << HelpText();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  }
  absl::FlagsUsageConfig usage;
  usage.version_string = [] {
    return absl::StrCat("tensorweir-server ", kTensorweirVersion, "\n");
  };
  absl::SetFlagsUsageConfig(usage);
  Flags flags{.ignored = TakeForeignFlags(arguments)};
  RETURN_IF_ERROR(Parse(arguments));
  flags.log_level = GetFlag(FLAGS_log_level);
  flags.log_format = GetFlag(FLAGS_log_format);
  flags.drain = seconds(GetFlag(FLAGS_drain_seconds));
  flags.drain_delay = seconds(GetFlag(FLAGS_drain_delay_seconds));
  if (GetFlag(FLAGS_mpi))
    flags.mpi = {GetFlag(FLAGS_mpi_library), seconds(GetFlag(FLAGS_mpi_timeout_seconds))};
  if (GetFlag(FLAGS_mpi_timeout_seconds) == 0)
    return InvalidArgument("--mpi_timeout_seconds must be at least 1");
  flags.threads = GetFlag(FLAGS_threads);
  if (flags.threads == 0) flags.threads = GetFlag(FLAGS_tensorflow_intra_op_parallelism);
  if (flags.threads > kMaxThreads) return InvalidArgument("--threads may be at most ", kMaxThreads);
  ASSIGN_OR_RETURN(flags.limits, ReadLimitFlags());
  ASSIGN_OR_RETURN(flags.opencl, ReadOpenCl());
  ASSIGN_OR_RETURN(flags.server, ReadServer());
  ASSIGN_OR_RETURN(
      flags.server.channel_arguments,
      ChooseChannelArguments(GetFlag(FLAGS_grpc_channel_arguments), flags.limits.message_bytes));
  return flags;
}

}  // namespace tensorweir
