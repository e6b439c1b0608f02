# frozen_string_literal: true

module TensorStream
  module Evaluator
    # The evaluator that `TensorStream.session(:tensorweir_evaluator)` names.
    class TensorweirEvaluator < BaseEvaluator
      # Gives tensor_stream the values of variables, and hears when a graph is reset.
      module Storage
        def self.exists?(graph, name) = graph.tensorweir&.value?(name) || false
        def self.read_value(graph, name) = graph.tensorweir.read(name)
        def self.clear_variables(graph) = Tensorweir::Bridge::Lifetimes.close(graph)
      end

      class << self
        def ops = RubyEvaluator.ops
        def get_storage_manager = Storage

        # The server is one device here, and places the nodes itself.
        def default_device = Device.new('server', :cpu, self)
        def query_supported_devices = [default_device]
        def fetch_device(_query = []) = default_device
      end

      # These three serve an evaluator of a higher priority, which hands over single nodes.
      def run_with_buffer(tensor, context, _execution_context)
        value = Tensorweir::Bridge::Run.new(@session, context).call([tensor]).first
        Buffer.new(data_type: tensor.data_type, buffer: value)
      end

      protected

      def convert_from_buffer(_tensor, result) = result.to_ruby

      def prepare_input(tensor, context, _options = {}) = run_with_buffer(tensor, context, {}).buffer
    end
  end
end
