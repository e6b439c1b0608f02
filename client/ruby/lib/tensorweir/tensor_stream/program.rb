# frozen_string_literal: true

module Tensorweir
  module Bridge
    # The nodes that compute one list of fetches, in the session of a RemoteGraph.
    class Program
      # The server's errors that are about the connection or the tenant, and not about the graph.
      PASSING = %i[unavailable unauthenticated permission_denied resource_exhausted].freeze
      # These ops raise errors of their own kinds in tensor_stream.
      ERRORS = { check_numerics: :InvalidArgumentError, assert_equal: :InvalidArgumentError,
                 argmax: :InvalidArgumentError, argmin: :InvalidArgumentError,
                 case: :ValueError }.freeze
      private_constant :PASSING, :ERRORS

      attr_reader :placeholders
      # The nodes that print or have a breakpoint, which happens in this process.
      attr_reader :watched

      # The arguments are as for GraphFile.
      def initialize(remote, fetches, ranks, &)
        @remote = remote
        @prefix = remote.unique_name('program')
        subgraph = Subgraph.new(fetches)
        @placeholders = subgraph.nodes.select { |node| node.operation == :placeholder }
        @watched = subgraph.nodes.select do |node|
          (node.operation == :print || node.breakpoint) && subgraph.certain?(node)
        end
        @wanted = (fetches + watched.flat_map { |node| [node, *Subgraph.inputs_of(node).take(2)] }).uniq
        @file = GraphFile.new(subgraph, remote, ranks, &)
        explaining { install }
      end

      # Takes the values of the placeholders, and returns those of the nodes and the run's metadata.
      def run(values, trace)
        feeds = placeholders.zip(values).to_h do |node, value|
          [name_of(node), Values.to_tensor(value, DType[@remote.type_for(node.data_type)])]
        end
        targets = @outputs.select { |_, names| names.empty? }.keys.map { |node| name_of(node) }
        reply = explaining do
          @remote.session.call(:run, feeds:, fetches: @outputs.values.flatten, targets:, trace:, raw: true)
        end
        [@outputs.transform_values { |names| value_of(reply, names) }, reply.metadata]
      end

      def origin_of(name) = @file.origin_of(name)

      private

      def name_of(node) = "#{@prefix}/#{@file.name_of(node)}"

      def install
        roots = @wanted.map { |node| @file.name_of(node) }
        translation = Translation.new(@remote.session, @file, roots + placeholders.map { @file.name_of(_1) })
        extend_session(translation)
        @outputs = @wanted.zip(translation.output_counts).to_h do |node, count|
          # A fetch is not redirected to the constant that the session has already.
          shared = @file.shared[@file.name_of(node)]
          [node, shared ? [shared] : Array.new(count) { |index| "#{name_of(node)}:#{index}" }]
        end
      end

      # A node that the importer gave up on is refused for its op, which hides the real reason.
      def extend_session(translation)
        @remote.session.call(:extend_graph, **translation.extension(@prefix))
      rescue Error => e
        raise if translation.problem.nil? || PASSING.include?(e.code)

        raise Error.new(e.code, translation.problem)
      end

      def value_of(reply, names)
        values = names.map { |name| Values.from_tensor(reply.outputs[name]) }
        values.size > 1 ? TensorStream::Evaluator::OutputGroup.new(values) : values.first
      end

      # Raises the server's error as tensor_stream would, with the program's own names.
      def explaining
        yield
      rescue Error => e
        node = e.node && origin_of(e.node)
        raise if node.nil? || PASSING.include?(e.code)

        message = "error #{readable(e.details)} while evaluating #{node.name} defined at #{source_of(node)}"
        raise TensorStream.const_get(ERRORS[node.operation]), message if ERRORS.key?(node.operation)

        raise TensorStream::Evaluator::EvaluatorExcecutionException.new(e, node), message
      end

      def readable(details)
        details.sub(/\Anode '[^']*' \(\w+\): /, '').gsub(/'([^']+)'/) do |quoted|
          name = Regexp.last_match(1)
          (origin_of(name)&.name || @remote.variable_called(name))&.then { "'#{_1}'" } || quoted
        end
      end

      def source_of(node)
        node.source.to_s.lines(chomp: true).grep_v(%r{lib/tensor_stream|lib/tensorweir/}).first
      end
    end
  end
end
