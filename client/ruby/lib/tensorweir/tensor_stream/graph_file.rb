# frozen_string_literal: true

require 'json'

require_relative 'rewrites'

module Tensorweir
  module Bridge
    # Writes a subgraph as the YAML that the server's importer reads. The node at position 7 is called
    # "n7" there, so that each node of the translation tells by its name where it is from.
    class GraphFile
      include Rewrites

      TYPE_OPTIONS = %i[data_type dtype out_type output_type index_dtype].freeze
      MAX_INLINE_ELEMENTS = 256
      private_constant :TYPE_OPTIONS, :MAX_INLINE_ELEMENTS

      attr_reader :text
      # The session's tensors that stand in for placeholders of the file, by their names in it.
      attr_reader :shared

      # `ranks` has those of the feeds, by name. The block gives the seed of a random node, or nil.
      def initialize(subgraph, remote, ranks, &seed)
        @subgraph = subgraph
        @remote = remote
        @ranks = ranks
        @seed = seed
        @text = +"---\n"
        @shared = {}
        @declared = Set.new
        @names = {}.compare_by_identity
        subgraph.nodes.each_with_index { |node, index| write_node(node, @names[node] = "n#{index}") }
      end

      def name_of(node) = @names.fetch(node)

      # The node of tensor_stream's that a node of the translation is a part of, if any.
      def origin_of(name) = name[%r{(?:\A|/)n(\d+)(?:/|:|\z)}, 1]&.then { @subgraph.nodes[_1.to_i] }

      private

      def write_node(node, name)
        inputs = Subgraph.inputs_of(node).map { |input| name_of(input) }
        declare(node) if node.options[:var_name]
        case node.operation
        when :const then write_constant(node, name)
        when :placeholder then write_placeholder(node, name)
        when *METHODS.keys then send(METHODS[node.operation], node, name, inputs)
        else write(node.operation, name, inputs, options(node), type_of(node))
        end
      end

      # JSON is YAML too. Only the first key must be spelled as tensor_stream does.
      def write(op, name, inputs, attrs = {}, dtype = nil)
        fields = { name:, data_type: dtype, inputs:, attrs: }
        @text << "- :op: #{op.to_json}\n"
        fields.each { |key, value| @text << "  :#{key}: #{JSON.generate(value, allow_nan: true)}\n" }
        name
      end

      def type_of(node) = @remote.type_for(node.data_type)

      def options(node)
        plain = node.options.except(:name, :internal_name, :shape).select { |_, value| plain?(value) }
        types = plain.slice(*TYPE_OPTIONS).transform_values { |dtype| @remote.type_for(dtype) }
        plain[:var_name] &&= @remote.variable(node).name
        # The importer would count the results that this run picks, which may not be all.
        plain[:num] ||= node.outputs.size if node.operation == :unstack
        plain.merge(types).compact
      end

      def plain?(value) = [value].flatten.all? { _1 in Numeric | String | Symbol | true | false }

      # The importer must know of a variable that a run only writes.
      def declare(node)
        variable = @remote.variable(node)
        check_whole(node) if variable.dtype == :int64
        return unless @declared.add?(variable.name)

        attrs = { var_name: variable.name, shape: variable.shape }
        write(:variable_v2, variable.name, [], attrs, variable.dtype)
      end

      # tensor_stream lets a literal bring a fraction into an integer variable. The importer would drop it.
      def check_whole(node)
        literal = [node.inputs.first&.const_value].flatten
        return if literal.grep(Float).all? { |number| (number % 1).zero? }

        raise TensorStream::ValueError, "#{node.options[:var_name]} holds integers; declare it as float32"
      end

      def write_constant(node, name)
        value = node.options[:value] || (false if node.data_type == :boolean)
        shape, elements = Values.flatten(value)
        dtype = @remote.type_of_constant(node, elements)
        return write(:const, name, [], { value: }, dtype) if elements.size <= MAX_INLINE_ELEMENTS && dtype != :string

        shared[name] = @remote.constant(node, value, dtype)
        write(:placeholder, name, [], { shape: }, dtype)
      end

      # A feed may have more dimensions than its placeholder declares.
      def write_placeholder(node, name)
        shape = @ranks[node.name]&.then { |rank| Array.new(rank) { |axis| node.shape.shape&.at(axis) } }
        write(:placeholder, name, [], { shape: }, type_of(node))
      end
    end
  end
end
