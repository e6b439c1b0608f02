# frozen_string_literal: true

# Stands in for the gem tensor_stream, with no more than its evaluators see of it. It builds nodes
# from their ops' names, and infers and computes nothing.
module TensorStream
  class ValueError < RuntimeError; end
  class InvalidArgumentError < RuntimeError; end
  module OpHelper; end
  module YamlLoader; end

  module GraphKeys
    GLOBAL_VARIABLES = :variables
  end

  Shape = Struct.new(:shape)
  Variable = Struct.new(:name, :op, :data_type, :shape)

  def self.shape_eval(value) = value.is_a?(Array) ? [value.size, *shape_eval(value.first)] : []

  class Graph
    attr_accessor :random_seed

    def get_collection(_key) = @get_collection ||= []
  end

  class Tensor
    def self.cast_dtype(value, _dtype) = value
    def ==(_other) = raise('the real one adds a node')
  end

  class Operation < Tensor
    attr_reader :graph, :operation, :options, :name, :data_type, :shape, :source, :device, :outputs
    attr_accessor :inputs, :breakpoint

    def initialize(graph, operation, inputs, options)
      super()
      @graph = graph
      @operation = operation
      @inputs = inputs
      @options = options
      @name = options.fetch(:name) { "#{operation}:#{object_id}" }
      @data_type = options.fetch(:data_type, :float32)
      @shape = Shape.new(options[:shape])
      @source = 'program.rb:1'
      @outputs = []
    end

    def op = self
    def const_value = options[:value]
  end

  class Session
    attr_reader :randomizer, :last_session_context

    def initialize(**options)
      @evaluator_classes = Evaluator.registered
      @evaluator_options = options
      @log_device_placement = false
      @randomizer = {}
    end
  end

  module Evaluator
    OutputGroup = Struct.new(:outputs)

    class BaseEvaluator
      def initialize(session, _device) = (@session = session)
    end

    class EvaluatorExcecutionException < RuntimeError
      def initialize(_cause, _tensor) = super()
    end

    def self.registered = @registered ||= []
    def self.register_evaluator(evaluator, _name, _priority) = registered << evaluator
  end
end
