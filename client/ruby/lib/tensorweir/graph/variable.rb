# frozen_string_literal: true

module Tensorweir
  # One of DeclareVariable's initializers, such as `Initializer.new(:normal, stddev: 0.1)`.
  class Initializer
    attr_reader :attrs

    def initialize(kind, value: nil, minval: nil, maxval: nil, mean: nil, stddev: nil, seed: nil)
      numbers = { value:, minval:, maxval:, mean:, stddev: }.transform_values { ['float', _1] }
      @attrs = { initializer: ['string', kind], seed: ['int', seed], **numbers }
    end
  end

  # A fetch that gives variables their first values, each after those that it depends on.
  class VariablesInitializer < Node
    # None stands for all.
    attr_reader :variables

    def initialize(graph, variables)
      super(graph, 'init')
      @variables = variables
    end
  end

  # A tensor that keeps its value between runs.
  class Variable < Tensor
    # What the declaration says. nil leaves it to the first value.
    attr_reader :declared_shape, :declared_dtype

    # `initial` is an Initializer, or the first value. `name` must be unique already.
    def initialize(graph, name, initial, shape: nil, dtype: nil, trainable: true)
      super(graph, name)
      @declared_shape = shape
      @declared_dtype = dtype && DType[dtype].name
      @trainable = trainable
      graph.as_default { graph.outside_blocks { declare(initial) } }
      graph.reserve([name, *%w[handle initial_value Assign].map { |part| "#{name}/#{part}" }])
      graph.variables[name] = self
    end

    def trainable? = @trainable
    def handle = Tensor.new(graph, "#{name}/handle")
    def initialized_value = Tensor.new(graph, "#{name}/initial_value")
    def initializer = Node.new(graph, "#{name}/Assign")

    # A new read, which waits for the current control dependencies.
    def read_value = Ops.read_variable_op(handle)

    # The declaration's own read is not ordered after the nodes of the block.
    def as_input = graph.context.controls.empty? ? self : read_value

    # Each of these gives the new value.
    def assign(value) = update('AssignVariableOp', value)
    def assign_add(value) = update('AssignAddVariableOp', value)
    def assign_sub(value) = update('AssignSubVariableOp', value)

    private

    def declare(initial)
      attrs = { trainable: ['bool', trainable?] }
      if initial.is_a?(Initializer)
        attrs.merge!(initial.attrs, { shape: ['shape', declared_shape], dtype: ['type', declared_dtype] })
      else
        first = Nodes.convert(initial, declared_dtype && DType[declared_dtype])
        first = Ops.broadcast_to(first, declared_shape) if declared_shape
      end
      graph.add_node(name, 'DeclareVariable', [first&.name].compact, attrs)
    end

    def update(op, value)
      write = Nodes.apply(op, [handle, Nodes.convert(value, self)], '_ _')
      graph.with(controls: [write.name]) { read_value }
    end
  end
end
