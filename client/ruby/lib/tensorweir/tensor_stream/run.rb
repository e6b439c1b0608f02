# frozen_string_literal: true

module Tensorweir
  module Bridge
    # One call of a tensor_stream session's `run`.
    class Run
      FILE_OPS = %i[save_ts restore_ts].freeze
      private_constant :FILE_OPS

      # `context` is what tensor_stream keeps of a run: its options, its profile and values by name.
      def initialize(session, context)
        @session = session
        @context = context
        @options = context[:_options]
        @feeds = (@options[:feed_dict] || {}).transform_keys { |key| feed_name(key) }
      end

      # Returns the values in the nesting of the fetches.
      def call(fetches)
        values = {}.compare_by_identity
        nodes = fetches.flatten.map(&:op).uniq
        nodes.chunk_while { |*pair| pair.all? { computed?(_1) } }.each do |part|
          values.update(computed?(part.first) ? compute(part) : { part.first => perform(part.first) })
        end
        values.each { |node, value| @context[node.name] = value }
        nested(fetches) { |fetch| values[fetch.op] }
      end

      private

      def nested(item, &) = item.is_a?(Array) ? item.map { |inner| nested(inner, &) } : yield(item)
      def computed?(node) = node.operation != :const && !FILE_OPS.include?(node.operation)

      def feed_name(key)
        return key if key.is_a?(String)
        return key.op.name if key.is_a?(TensorStream::Tensor) && key.op.operation == :placeholder

        raise TensorStream::ValueError, "a feed's key must be a placeholder or its name"
      end

      # Constants are here already, and checkpoints are files of this machine's.
      def perform(node)
        return constant_value(node) if node.operation == :const

        path, *rest = Subgraph.inputs_of(node)
        remote = RemoteGraph.of(node.graph)
        if node.operation == :save_ts
          Checkpoints.save(remote, call([path]).first, rest)
        else
          Checkpoints.restore(remote, call([path]).first, node.graph, rest.map { _1.options[:value] })
        end
        nil
      end

      def constant_value(node) = node.options[:value] || (false if node.data_type == :boolean)

      def compute(nodes) = nodes.group_by(&:graph).map { |graph, part| compute_in(graph, part) }.reduce(:merge)

      def compute_in(graph, nodes)
        feeds = @feeds.transform_values { |value| tensors?(value) ? evaluated(value) : value }
        ranks = feeds.transform_values { |value| TensorStream.shape_eval(value).size }
        program = RemoteGraph.of(graph).program(nodes, ranks, @session.randomizer)
        is_traced = @options.values_at(:profile_enabled, :log_device_placement).any?
        values, metadata = program.run(program.placeholders.map { fed(_1, feeds) }, is_traced)
        program.watched.each { |node| report(node, values) }
        record(program, metadata) if is_traced
        values
      end

      # A feed may be a tensor, or an array of them.
      def tensors?(value) = value.is_a?(Array) ? tensors?(value.first) : value.is_a?(TensorStream::Tensor)

      def evaluated(value)
        feed_dict = @feeds.reject { |_, other| tensors?(other) }
        Run.new(@session, { _options: { feed_dict: } }).call([value]).first
      end

      def fed(node, feeds)
        value = feeds[node.name]
        raise TensorStream::ValueError, "missing placeholder #{node.name}" if value.nil?

        check_feed(node, TensorStream.shape_eval(value))
        is_ready = node.data_type.match?(/float/) && [value].flatten.all?(Numeric)
        is_ready ? value : TensorStream::Tensor.cast_dtype(value, node.data_type)
      end

      def check_feed(node, shape)
        given = @feeds[node.name]
        if given.is_a?(TensorStream::Tensor) && given.data_type != node.data_type
          raise TensorStream::ValueError, "placeholder expects type #{node.data_type}, got #{given.data_type}"
        end
        return if node.shape.shape.to_a.zip(shape).all? { |wanted, size| wanted.nil? || wanted == size }

        raise TensorStream::ValueError, "placeholder expects #{node.shape.shape}, got #{shape}"
      end

      def report(node, values)
        first, second = values.values_at(*Subgraph.inputs_of(node).take(2))
        puts "#{node.options[:message]} #{second}" if node.operation == :print
        node.breakpoint.call(node, first, second, values[node]) if node.breakpoint.respond_to?(:call)
      end

      def record(program, metadata)
        if @options[:log_device_placement]
          placed = metadata.placements.map { [program.origin_of(_1.node)&.name, _1.device] }
          placed.select(&:first).uniq.each { |name, device| puts "#{name} : #{device}" }
        end
        metadata.steps.each { |step| record_step(program.origin_of(step.node), step) }
      end

      def record_step(node, step)
        return unless node

        profile = @context[:profile]
        entry = profile[:operations][node.name] ||= {
          op: node.operation, step: profile[:step] += 1, eval_time: 0, shape: node.shape&.shape,
          data_type: node.data_type, tensor: node
        }
        entry[:eval_time] += step.duration_nanos
      end
    end
  end
end
