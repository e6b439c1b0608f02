#include "server/main/foreign_flags.h"

#include <algorithm>
#include <string_view>

namespace tensorweir {
namespace {

constexpr std::string_view kForeignFlags[] = {"batching_parameters_file",
                                              "enable_grpc_healthcheck_service",
                                              "enable_per_model_batching_parameters",
                                              "enable_profiler",
                                              "enable_signature_method_name_check",
                                              "flush_filesystem_caches",
                                              "grpc_max_threads",
                                              "mixed_precision",
                                              "num_load_threads",
                                              "num_request_iterations_for_warmup",
                                              "num_tflite_interpreters_per_pool",
                                              "num_tflite_pools",
                                              "num_unload_threads",
                                              "per_process_gpu_memory_fraction",
                                              "platform_config_file",
                                              "prefer_tflite_model",
                                              "remove_unused_fields_from_bundle_metagraph",
                                              "rest_api_num_threads",
                                              "skip_initialize_tpu",
                                              "tensorflow_inter_op_parallelism",
                                              "tensorflow_session_config_file",
                                              "tensorflow_session_parallelism",
                                              "thread_pool_factory_config_file",
                                              "use_alts_credentials",
                                              "xla_cpu_compilation_enabled",
                                              "xla_gpu_compilation_enabled"};

}  // namespace

std::span<const std::string_view> ForeignFlags() { return kForeignFlags; }

std::vector<std::string> TakeForeignFlags(std::vector<char*>& arguments) {
  std::vector<std::string> taken;
  // TensorFlow Serving knows only --NAME and --NAME=VALUE.
  std::erase_if(arguments, [&](std::string_view argument) {
    const std::string_view flag = argument.substr(0, argument.find('='));
    if (!flag.starts_with("--") || std::ranges::count(kForeignFlags, flag.substr(2)) == 0)
      return false;
    taken.emplace_back(flag);
    return true;
  });
  return taken;
}

}  // namespace tensorweir
