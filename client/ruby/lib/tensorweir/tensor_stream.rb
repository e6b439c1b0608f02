# frozen_string_literal: true

# Requiring this file makes tensor_stream run its sessions on a Tensorweir server.
require 'tensor_stream'

require_relative '../tensorweir'
require_relative 'tensor_stream/checkpoints'
require_relative 'tensor_stream/evaluator'
require_relative 'tensor_stream/graph_file'
require_relative 'tensor_stream/hooks'
require_relative 'tensor_stream/lifetimes'
require_relative 'tensor_stream/program'
require_relative 'tensor_stream/remote_graph'
require_relative 'tensor_stream/run'
require_relative 'tensor_stream/subgraph'
require_relative 'tensor_stream/translation'

module Tensorweir
  # Runs the graphs of the gem tensor_stream on a server.
  #
  # The server has the rules for that gem's ops, in the importer of its YAML files. So the nodes that
  # a run needs are written as such a file, and the translation joins a session that holds the
  # graph's variables. Later runs of the same fetches are one call each.
  #
  # That gem's `==` adds a node, so its tensors are only ever compared by identity here.
  module Bridge
    class << self
      # The options of the sessions that it opens from now on, such as `target:` or `credentials:`.
      attr_accessor :session_options
      # The type of all floats, in the graphs that have not run yet. tensor_stream computes in
      # :float64 whatever a tensor declares, so that keeps a program's results.
      attr_accessor :float_type
    end
    self.session_options = {}
    self.float_type = :float64
  end
end

TensorStream::Evaluator.register_evaluator(TensorStream::Evaluator::TensorweirEvaluator, 'tensorweir', 2)
