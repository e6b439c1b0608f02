# frozen_string_literal: true

module Tensorweir
  module Bridge
    # The session that stands for a graph of tensor_stream's. It has the graph's variables, which all
    # of that gem's sessions share, its large constants, and a Program for each list of fetches.
    class RemoteGraph
      # `name` is that of the handle on the server, and `shape` is only a hint for the importer.
      Variable = Struct.new(:name, :dtype, :shape, :is_initialized)

      attr_reader :session

      def self.of(graph) = Lifetimes::LOCK.synchronize { graph.tensorweir ||= new(graph) }

      def initialize(graph)
        @graph = graph
        @float_type = Bridge.float_type
        unless %i[float32 float64].include?(@float_type)
          raise ArgumentError, "float_type is :float32 or :float64, not #{@float_type.inspect}"
        end

        @session = Lifetimes.open_session(graph)
        @variables = {}
        @constants = {}.compare_by_identity
        @programs = {}
        @building = Mutex.new
      end

      def inspect = "#<#{self.class} #{session.name}>"

      # `streams` is the tensor_stream session's store of random generators. Seeded ops start afresh
      # in each of those sessions, so a program that has some belongs to one.
      def program(fetches, ranks, streams)
        key = [fetches, ranks, @graph.random_seed]
        @building.synchronize do
          @programs[key] || streams[[@programs.object_id, key]] || build(key, streams)
        end
      end

      def forget_programs = (@programs = {})
      def unique_name(name) = session.graph.unique_name(name)

      # Ruby's integers do not overflow, so they are all computed in 64 bits.
      def type_for(declared)
        case declared.to_s
        when /float/ then @float_type
        when 'boolean' then :bool
        when 'string', 'uint64' then declared.to_sym
        when /int/ then :int64
        end
      end

      # tensor_stream guesses a constant's type from one element, and does not convert the others.
      def type_of_constant(node, elements)
        declared = type_for(node.data_type)
        return declared || @float_type if elements.first.nil?

        found = type_for(DType.of(elements).name.to_s.sub('bool', 'boolean'))
        found == :int64 && [@float_type, :uint64].include?(declared) ? declared : found
      end

      # The name of the constant's one copy on the server.
      def constant(node, value, dtype)
        @constants[node] ||= session.graph.as_default { Tensorweir.constant(value, dtype:).name }
      end

      # The variable that a node reads or assigns.
      def variable(node) = @variables[node.options[:var_name]] ||= declare(node)
      def variable_called(handle) = @variables.find { |_, variable| variable.name == handle }&.first

      def value?(name) = @variables.key?(name) && session.run(@variables[name].is_initialized)
      def read(name) = session.read_variable(@variables.fetch(name).name)

      def write(node, value) = session.write_variable(variable(node).name, value)

      private

      def build(key, streams)
        fetches, ranks, graph_seed = key
        is_seeded = false
        program = Program.new(self, fetches, ranks) do |node|
          seeds = [graph_seed, node.options[:seed]].compact
          next if seeds.empty?

          is_seeded = true
          (streams[[@graph.object_id, seeds]] ||= Random.new(seeds.reduce(:^))).rand(1...(1 << 31))
        end
        is_seeded ? streams[[@programs.object_id, key]] = program : @programs[key] = program
      end

      def declare(node)
        source = source_of(node.options[:var_name]) || node
        dtype = type_of_variable(source, node)
        session.graph.as_default do
          name = unique_name('variable')
          session.graph.add_node(name, 'VarHandleOp', [], { dtype: ['type', dtype], shared_name: ['string', name] })
          Variable.new(name, dtype, source.shape&.shape, Ops.var_is_initialized_op(Tensor.new(session.graph, name)))
        end
      end

      def source_of(name)
        all = @graph.get_collection(TensorStream::GraphKeys::GLOBAL_VARIABLES)
        @sources = all.to_h { |variable| [variable.name, variable] } unless @sources&.key?(name)
        @sources[name]
      end

      # A variable that is made from an array is declared float32, even if it gets strings or bools.
      def type_of_variable(source, node)
        value = node
        value = value.inputs.first while value.operation == :assign
        found = type_of_constant(value, [value.const_value].flatten) if value.operation == :const
        %i[string bool].include?(found) ? found : type_for(source.data_type)
      end
    end
  end
end
