load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load(":env.bzl", "ABSL_LIBS", "PREFIX")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["bin/*"]))

BIN = PREFIX + "/bin/x86_64-conda-linux-gnu-"

cc_toolchain_config(
    name = "config",
    abi_libc_version = "2.28",
    abi_version = "gcc",
    compile_flags = [
        "-isystem" + PREFIX + "/include",
        "-isystem" + PREFIX + "/include/eigen3",
        "-Wall",
        "-fno-omit-frame-pointer",
        # Integer tensors wrap on overflow, as TensorFlow's do.
        "-fwrapv",
        "-fno-math-errno",
    ],
    compiler = "gcc",
    coverage_compile_flags = ["--coverage"],
    coverage_link_flags = ["--coverage"],
    cpu = "k8",
    cxx_builtin_include_directories = [PREFIX],
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    link_flags = [
        "-B" + PREFIX + "/bin",
        "-fuse-ld=mold",
        "-L" + PREFIX + "/lib",
        "-Wl,-rpath," + PREFIX + "/lib",
        "-Wl,--as-needed",
        "-Wl,-z,relro,-z,now",
    ],
    link_libs = [
        "-lstdc++",
        "-lm",
        "-pthread",
        "-ldl",
    ],
    opt_compile_flags = [
        "-O2",
        "-DNDEBUG",
        "-ffunction-sections",
        "-fdata-sections",
    ],
    opt_link_flags = ["-Wl,--gc-sections"],
    supports_start_end_lib = True,
    target_libc = "glibc",
    target_system_name = "local",
    tool_paths = {
        "ar": BIN + "ar",
        "cpp": BIN + "cpp",
        "dwp": "/bin/false",
        "gcc": BIN + "gcc",
        "gcov": BIN + "gcov",
        "ld": BIN + "ld",
        "llvm-cov": "/bin/false",
        "nm": BIN + "nm",
        "objcopy": BIN + "objcopy",
        "objdump": BIN + "objdump",
        "strip": BIN + "strip",
    },
    toolchain_identifier = "conda-gcc",
    unfiltered_compile_flags = ["-fno-canonical-system-headers"],
)

filegroup(name = "empty")

cc_toolchain(
    name = "gcc",
    all_files = ":prebuilt_abi.h",
    compiler_files = ":prebuilt_abi.h",
    dwp_files = ":empty",
    linker_files = ":empty",
    objcopy_files = ":empty",
    strip_files = ":empty",
    supports_param_files = True,
    toolchain_config = ":config",
)

toolchain(
    name = "cc_toolchain",
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)

cc_library(
    name = "absl",
    srcs = ["absl_debug_shim.cc"],
    defines = ["ABSL_DEFINE_UNQUALIFIED_STATUS_MACROS"],
    linkopts = ABSL_LIBS,
)

cc_library(
    name = "protobuf",
    defines = ["PROTOBUF_USE_DLLS"],
    linkopts = ["-lprotobuf"],
    deps = [":absl"],
)

cc_library(
    name = "grpc++",
    linkopts = [
        "-lgrpc++",
        "-lgrpc",
        "-lgpr",
    ],
    deps = [":protobuf"],
)

cc_library(
    name = "grpc++_reflection",
    linkopts = ["-lgrpc++_reflection"],
    deps = [":grpc++"],
)

cc_library(
    name = "eigen",
    defines = ["EIGEN_USE_THREADS"],
)

cc_library(
    name = "spdlog",
    defines = [
        "SPDLOG_SHARED_LIB",
        "SPDLOG_COMPILED_LIB",
        "SPDLOG_FMT_EXTERNAL",
    ],
    linkopts = [
        "-lspdlog",
        "-lfmt",
    ],
)

cc_library(
    name = "onednn",
    linkopts = ["-ldnnl"],
)

cc_library(
    name = "hwy",
    defines = ["HWY_SHARED_DEFINE"],
    linkopts = ["-lhwy"],
)

cc_library(
    name = "opencl",
    defines = [
        "CL_TARGET_OPENCL_VERSION=120",
        "CL_HPP_TARGET_OPENCL_VERSION=120",
        "CL_HPP_MINIMUM_OPENCL_VERSION=120",
    ],
    linkopts = ["-lOpenCL"],
)

cc_library(
    name = "zlib",
    linkopts = ["-lz"],
)

cc_library(
    name = "crc32c",
    linkopts = ["-lcrc32c"],
)

cc_library(
    name = "leveldb",
    linkopts = ["-lleveldb"],
)

# It is installed with LevelDB, whose tables it compresses.
cc_library(
    name = "snappy",
    linkopts = ["-lsnappy"],
)

cc_library(
    name = "yaml",
    linkopts = ["-lyaml-cpp"],
)

cc_library(
    name = "icu",
    linkopts = ["-licuuc"],
)

cc_library(
    name = "gif",
    linkopts = ["-lgif"],
)

cc_library(
    name = "jpeg",
    linkopts = ["-lturbojpeg"],
)

cc_library(
    name = "png",
    linkopts = ["-lpng16"],
)

cc_library(
    name = "re2",
    linkopts = ["-lre2"],
)

cc_library(
    name = "utf8",
    linkopts = ["-lutf8_validity"],
    deps = [":absl"],
)

cc_library(
    name = "onnx",
    defines = [
        "ONNX_ML=1",
        "ONNX_NAMESPACE=onnx",
    ],
    linkopts = [
        "-lonnx",
        "-lonnx_proto",
    ],
    deps = [":protobuf"],
)

cc_library(name = "cli11")

cc_library(name = "rapidjson")

cc_library(
    name = "openssl",
    linkopts = [
        "-lssl",
        "-lcrypto",
    ],
)

cc_library(
    name = "httplib",
    deps = [":openssl"],
)

cc_library(
    name = "prometheus",
    linkopts = ["-lprometheus-cpp-core"],
)

cc_library(
    name = "gtest",
    linkopts = [
        "-lgmock",
        "-lgtest",
    ],
)

cc_library(
    name = "gtest_main",
    linkopts = ["-lgmock_main"],
    deps = [":gtest"],
)

cc_library(
    name = "benchmark",
    linkopts = ["-lbenchmark"],
)
