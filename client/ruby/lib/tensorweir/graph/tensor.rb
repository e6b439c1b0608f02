# frozen_string_literal: true

module Tensorweir
  # A node of a graph. Fetching one runs it for its effect. `==` compares graphs and names, so that
  # tensors can be the keys of feeds.
  class Node
    attr_reader :graph, :name

    def initialize(graph, name)
      @graph = graph
      @name = name
    end

    def output(index = 0) = Tensor.new(graph, "#{node_name}:#{index}")
    def outputs(count) = Array.new(count) { |index| output(index) }
    def node_name = name.partition(':').first

    def ==(other) = other.is_a?(Node) && graph.equal?(other.graph) && name == other.name
    alias eql? ==
    def hash = name.hash
    def to_s = name
    def inspect = "#<#{self.class} #{name}>"
  end

  # An output of a node. A literal operand takes the type of the tensor.
  class Tensor < Node
    OPERATORS = { '+': 'AddV2', '-': 'Sub', '*': 'Mul', '/': 'RealDiv', '%': 'FloorMod',
                  '**': 'Pow', '<': 'Less', '<=': 'LessEqual', '>': 'Greater', '>=': 'GreaterEqual',
                  '&': 'LogicalAnd', '|': 'LogicalOr', div: 'FloorDiv', dot: 'BatchMatMulV2',
                  matmul: 'BatchMatMulV2' }.freeze
    FUNCTIONS = { '-@': 'Neg', '~': 'LogicalNot', abs: 'Abs', floor: 'Floor', ceil: 'Ceil',
                  log: 'Log' }.freeze
    private_constant :OPERATORS, :FUNCTIONS

    def initialize(graph, name) = super(graph, name.delete_suffix(':0'))

    OPERATORS.each do |method, op|
      define_method(method) { |other| Nodes.apply(op, [self, other], 'T T').output }
    end
    FUNCTIONS.each { |method, op| define_method(method) { Nodes.apply(op, [self], 'T').output } }

    # Lets a number stand on the left of an operator.
    def coerce(number) = [Nodes.convert(number, self), self]

    # Takes, for each axis, an integer, a scalar tensor, a range such as `1..` or `(0..8).step(2)`,
    # or nil for a new axis.
    def [](*keys) = Slices.apply(self, keys)

    def cast(dtype) = Ops.cast(self, dtype)
    def reshape(shape) = Ops.reshape(self, shape)

    # What a node that is made now reads, when it is given this tensor.
    def as_input = self
  end
end
