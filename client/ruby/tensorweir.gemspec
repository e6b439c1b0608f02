# frozen_string_literal: true

require_relative 'lib/tensorweir/version'

# The stubs are generated when the gem is built, so that they suit the protobuf that is installed.
Dir.chdir(__dir__) do
  protos = Dir['../../proto/tensorweir/v1/*.proto']
  next if protos.empty? # An unpacked gem has the stubs instead.

  system('grpc_tools_ruby_protoc', '-I../../proto', '--ruby_out=lib', '--grpc_out=lib', *protos) or
    abort "Could not compile the protos. Install the gem grpc-tools, or Debian's ruby-grpc-tools."
end

Gem::Specification.new do |spec|
  spec.name = 'tensorweir'
  spec.version = Tensorweir::VERSION
  spec.summary = 'Builds, trains and runs graphs on a Tensorweir server'
  spec.authors = ['The Tensorweir authors']
  spec.license = 'Apache-2.0'
  spec.required_ruby_version = '>= 3.1'
  spec.files = Dir.glob(['lib/**/*.rb', 'sig/**/*.rbs'], base: __dir__)
  spec.add_dependency 'google-protobuf', '>= 3.21', '< 5'
  spec.add_dependency 'grpc', '~> 1.51'
  spec.metadata['rubygems_mfa_required'] = 'true'
end
