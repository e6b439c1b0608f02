#include "server/main/flags.h"

#include <filesystem>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "server/main/access_flags.h"
#include "server/main/foreign_flags.h"
#include "server/main/limit_flags.h"
#include "server/support/config_file.h"
#include "server/support/nearest_name.h"
#include "version.h"

ABSL_FLAG(uint16_t, threads, 0, "Threads that one step may use; 0 means one for each core.");
ABSL_FLAG(bool, optimize, true, "Fold, share and fuse. --optimize=false runs each op by itself.");
ABSL_FLAG(std::string, precision, "float32",
          "For sessions and models that choose none: float32, bfloat16 or int8. Large products and "
          "convolutions may round their operands that far.");
ABSL_FLAG(
    std::string, data_dir, "",
    "The only folder whose files clients and graphs may name. Without it, they may name none.");
ABSL_FLAG(std::string, opencl_devices, "gpu",
          "The OpenCL devices to use: gpu, all (those that run on a CPU too) or none.");
ABSL_FLAG(uint32_t, opencl_memory_mb, 0,
          "The most MiB to take on each OpenCL device; 0 means nine tenths of its memory.");
ABSL_FLAG(std::string, opencl_cache_dir, tensorweir::DefaultOpenClCache(),
          "Where compiled OpenCL programs are kept; empty keeps none on disk.");
ABSL_FLAG(std::vector<std::string>, evaluators, {},
          "For sessions that choose none: opencl or cpu, the preferred one first. None places by "
          "estimated time.");
ABSL_FLAG(
    uint16_t, busy_poll_us, 1000,
    "While calls follow each other this closely, a thread watches for the next one instead of "
    "sleeping. 0 spends no processor time on that.");
ABSL_FLAG(uint32_t, drain_seconds, 60, "How long running requests may take to finish at shutdown.");
ABSL_FLAG(uint32_t, drain_delay_seconds, 0,
          "How long before that the server still takes requests, while health says NOT_SERVING.");
ABSL_FLAG(std::string, log_level, "info", "debug (every call), info, warn, error or off.");
ABSL_FLAG(std::string, log_format, "text", "text, or json for one object on each line.");

ABSL_FLAG(bool, mpi, false,
          "Be one rank of the job that mpirun or srun starts. Only rank 0 listens.");
ABSL_FLAG(
    std::string, mpi_library, "",
    "The Open MPI to load for that. By default the launcher's, or the system's libmpi.so.40.");
ABSL_FLAG(uint32_t, mpi_timeout_seconds, 300,
          "A step fails once a rank has waited this long for another, and the job ends after as "
          "long again.");

ABSL_FLAG(std::string, state_dir, "", "The folder in which durable sessions are kept.");
ABSL_FLAG(uint32_t, state_save_seconds, 60,
          "The time between saves of durable sessions; 0 saves them only when asked, and at "
          "shutdown.");

ABSL_FLAG(uint32_t, max_requests, 10000,
          "The most calls of a tenant that may be running or waiting.");
ABSL_FLAG(uint32_t, max_jobs, 2, "The most jobs of a tenant that run at once. Others wait.");
ABSL_FLAG(std::optional<uint32_t>, session_idle_seconds, std::nullopt,
          "Closes a session that is not pinned once it has been idle this long; 0 closes none. The "
          "default is 3600 with --tenants_file, and else 0.");

ABSL_FLAG(std::string, model_repository, "",
          "A folder of models to serve, laid out as Triton's: NAME/VERSION/model.onnx.");
ABSL_FLAG(std::vector<std::string>, rest_allowed_hosts, {},
          "Public host names by which the REST API is called, and whose pages may query it.");
ABSL_FLAG(bool, enable_console, true, "Serve the web console at / on the REST port.");

// These have TensorFlow Serving's names.
ABSL_FLAG(bool, enable_batching, true, "Run waiting requests as one where that is proved safe.");
ABSL_FLAG(uint32_t, rest_api_timeout_in_ms, 30000, "How long a REST call may take; 0 is no limit.");
ABSL_FLAG(bool, rest_api_enable_cors_support, false, "Let pages of any origin call the REST API.");
ABSL_FLAG(std::vector<std::string>, grpc_channel_arguments, {},
          "Settings of gRPC's own, as NAME=VALUE,NAME=VALUE.");
ABSL_FLAG(std::string, monitoring_config_file, "", "Moves the metrics, or turns them off.");
ABSL_FLAG(std::string, model_name, "default", "The name of the model in --model_base_path.");
ABSL_FLAG(std::string, model_base_path, "", "A folder of numbered versions of a model to serve.");
ABSL_FLAG(std::string, model_config_file, "", "The models to serve, in place of those two flags.");
ABSL_FLAG(uint32_t, model_config_file_poll_wait_seconds, 0,
          "The time between readings of that file; 0 reads it only at the start and on SIGHUP.");
ABSL_FLAG(int32_t, file_system_poll_wait_seconds, 1,
          "The time between looks for new versions; 0 or less looks once.");
ABSL_FLAG(std::vector<std::string>, saved_model_tags, {"serve"}, "Those of the graph to serve.");
ABSL_FLAG(bool, enable_model_warmup, true, "Replay a model's warm-up requests before serving it.");
ABSL_FLAG(uint16_t, max_num_load_retries, 5,
          "How often to retry a version that failed to load, while its files stay the same.");
ABSL_FLAG(int64_t, load_retry_interval_micros, 60'000'000, "The time between those tries.");
ABSL_FLAG(bool, allow_version_labels_for_unavailable_models, false,
          "Let a label name a version that is not loaded.");
ABSL_FLAG(bool, enable_serialization_as_tensor_content, false,
          "Pack the outputs of TensorFlow Serving's Predict, which is faster for large ones.");
ABSL_FLAG(uint16_t, tensorflow_intra_op_parallelism, 0,
          "Stands for --threads, unless that is set.");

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
                       .cache_dir = GetFlag(FLAGS_opencl_cache_dir)};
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
    std::vector<std::string_view> known(ForeignFlags().begin(), ForeignFlags().end());
    for (const auto& [name, flag] : absl::GetAllFlags()) known.push_back(name);
    const std::string& typed = unknown[0].flag_name;
    return InvalidArgument("unknown flag ", Quote("--" + typed), "; the nearest is --",
                           NearestName(typed, known));
  }
  if (positional.size() > 1)
    return InvalidArgument("unexpected argument ", Quote(positional[1]), "; see --help");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Flags> ReadFlags(int argc, char** argv) {
  absl::FlagsUsageConfig usage;
  usage.contains_help_flags = [](std::string_view file) { return file.starts_with("server/"); };
  usage.version_string = [] {
    return absl::StrCat("tensorweir-server ", kTensorweirVersion, "\n");
  };
  absl::SetFlagsUsageConfig(usage);
  absl::SetProgramUsageMessage("Runs TensorFlow-compatible graphs for gRPC clients.");
  std::vector<char*> arguments(argv, argv + argc);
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
