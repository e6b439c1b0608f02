"""C++ code generation with the environment's protoc. Imports are rooted at proto/."""

load("@deps//:env.bzl", "PREFIX")
load(":rules.bzl", "tw_library")

# protoc leaves default JSON names out of the descriptors that it embeds, and without them grpcurl
# neither prints nor reads "trainOp". This spells the default out on each field with an underscore.
_SPELL_JSON_NAMES = r"""sed -E 's/ ([a-z0-9]+_[a-z0-9_]+)( = [0-9]+);/ \1\2 [json_name = "\1"];/
:more
s/(json_name = "[a-zA-Z0-9]*)_([a-z0-9])/\1\U\2/
t more'"""

def _generate(name, src, flags, suffixes):
    outs = [src.removesuffix(".proto") + suffix for suffix in suffixes]
    native.genrule(
        name = name + "_gen",
        srcs = native.glob(["**/*.proto"]),
        outs = outs,
        tools = ["@deps//:bin/protoc", "@deps//:bin/grpc_cpp_plugin"],
        cmd = " && ".join([
            "mkdir -p {name}/$$(dirname {src})",
            "{sed} proto/{src} > {name}/{src}",
            "$(execpath @deps//:bin/protoc) -I{name} -Iproto -I{prefix}/include {flags} {name}/{src}",
            "rm -r {name}",
        ]).format(name = "$(RULEDIR)/%s_gen" % name, src = src, sed = _SPELL_JSON_NAMES, prefix = PREFIX, flags = flags),
    )
    return outs

def cc_messages(name, src, deps = [], **kwargs):
    """The messages and descriptors of one file, without gRPC."""
    header, source = _generate(name, src, "--cpp_out=$(RULEDIR)", [".pb.h", ".pb.cc"])
    tw_library(
        name = name,
        prelude = "rpc",
        copts = ["-Wno-error"],
        srcs = [source],
        hdrs = [header],
        includes = ["."],
        deps = deps + ["@deps//:protobuf"],
        **kwargs
    )

def cc_service(name, src, deps = [], **kwargs):
    """The gRPC stubs of one file. Its descriptor is always linked, for reflection."""
    cc_messages(name + "_descriptor", src, deps, alwayslink = True)
    flags = "--grpc_out=$(RULEDIR) --plugin=protoc-gen-grpc=$(execpath @deps//:bin/grpc_cpp_plugin)"
    header, source = _generate(name, src, flags, [".grpc.pb.h", ".grpc.pb.cc"])
    tw_library(
        name = name,
        prelude = "rpc",
        copts = ["-Wno-error"],
        srcs = [source],
        hdrs = [header],
        deps = [name + "_descriptor", "@deps//:grpc++"],
        **kwargs
    )
