# frozen_string_literal: true

require 'grpc'
require 'tensorweir/v1/graph_service_services_pb'

require_relative 'tensorweir/version'
require_relative 'tensorweir/error'
require_relative 'tensorweir/rpc/connection'
require_relative 'tensorweir/rpc/credentials'
require_relative 'tensorweir/rpc/downloads'
require_relative 'tensorweir/rpc/dtype'
require_relative 'tensorweir/rpc/keep_alive'
require_relative 'tensorweir/rpc/messages'
require_relative 'tensorweir/rpc/model_files'
require_relative 'tensorweir/rpc/uploads'
require_relative 'tensorweir/rpc/values'
require_relative 'tensorweir/graph/attrs'
require_relative 'tensorweir/graph/graph'
require_relative 'tensorweir/graph/nodes'
require_relative 'tensorweir/graph/tensor'
require_relative 'tensorweir/graph/slices'
require_relative 'tensorweir/graph/variable'
require_relative 'tensorweir/graph/blocks'
require_relative 'tensorweir/graph/functions'
require_relative 'tensorweir/graph/nn'
require_relative 'tensorweir/graph/ops'
require_relative 'tensorweir/graph/train'
require_relative 'tensorweir/graph/variables'
require_relative 'tensorweir/client'
require_relative 'tensorweir/session'

# Builds, trains and runs graphs on a Tensorweir server.
#
# The module has a function for each op. Where tensor_stream has a function of the same name, the
# module takes its arguments, and Ops still has the server's op.
module Tensorweir
  extend Ops
  extend Functions
  extend Blocks
  extend Variables

  # Opens a session on the default graph. With a block, it closes the session at the block's end.
  def self.session(...) = Session.open(...)
  def self.nn = NN
end
