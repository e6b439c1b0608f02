# frozen_string_literal: true

module Tensorweir
  module Bridge
    # The part of GraphFile for nodes that the importer cannot take as they are. It spells each in
    # other ops of tensor_stream's. Each method takes a node, its name and its inputs' names.
    module Rewrites
      RANDOM_OPS = %i[random_uniform random_standard_normal truncated_normal glorot_uniform].freeze
      METHODS = {
        case: :write_case, decode_png: :write_png, print: :write_print, setdiff1d: :write_difference,
        argmax: :write_position, argmin: :write_position, arg_max: :write_position,
        arg_min: :write_position, index: :write_index,
        **[:zeros, :ones, :fill, *RANDOM_OPS].to_h { [_1, :write_source] }
      }.freeze
      # tensor_stream's library for PNG weighs red, green and blue like this, and rounds.
      GRAY_WEIGHTS = [0.3, 0.59, 0.11].freeze
      private_constant :RANDOM_OPS, :GRAY_WEIGHTS

      private

      def write_literal(name, value, dtype = :int32) = write(:const, name, [], { value: }, dtype)

      # An initializer has its variable's shape in place of an input.
      def write_source(node, name, inputs)
        if node.inputs.first.nil?
          inputs.unshift(write_literal("#{name}/shape", node.options[:shape] || node.shape.shape || []))
        end
        seed = @seed.call(node) if RANDOM_OPS.include?(node.operation)
        dtype = type_of(node)
        write(node.operation, name, inputs, options(node).merge(seed:, dtype:), dtype)
      end

      # A tensor cannot be nil, so a case that needs the default which it lacks fails.
      def write_case(node, name, inputs)
        if node.inputs[1].nil?
          sides = [0, 1].map { |value| write_literal("#{name}/#{value}", value) }
          message = 'no predicate is true, and there is no default'
          failure = write(:assert_equal, "#{name}/fail", sides, { message: })
          inputs.insert(1, write(:identity, "#{name}/default", [sides.first, failure]))
        end
        write(:case, name, inputs, options(node))
      end

      # The text belongs on this process's output, so Run prints it where it can.
      def write_print(node, name, inputs)
        write(@subgraph.certain?(node) ? :identity : :print, name, inputs, options(node))
      end

      # These three are about positions, which a program may ask for as floats.
      def write_position(node, name, inputs)
        position = write(node.operation, "#{name}/position", inputs, { output_type: :int64 })
        write(:cast, name, [position], { data_type: options(node).fetch(:output_type, :int64) })
      end

      def write_difference(_node, name, inputs) = write(:setdiff1d, name, inputs, { index_dtype: :int64 })

      def write_index(node, name, inputs)
        source, pick = node.inputs
        data_type = options(source)[:index_dtype] if source.operation == :setdiff1d && pick.const_value == 1
        return write(:index, name, inputs, options(node)) unless data_type

        write(:cast, name, [write(:index, "#{name}/positions", inputs)], { data_type: })
      end

      def write_png(node, name, inputs)
        attrs = options(node)
        return write(:decode_png, name, inputs, attrs) unless attrs[:channels] == 1

        colors = write(:decode_png, "#{name}/colors", inputs, attrs.merge(channels: 3, data_type: :float64))
        parts = write(:mul, "#{name}/parts", [colors, write_literal("#{name}/weights", GRAY_WEIGHTS, :float64)])
        sum = write(:sum, "#{name}/sum", [parts, write_literal("#{name}/axis", -1)], { keepdims: true })
        write(:cast, name, [write(:round, "#{name}/gray", [sum])], { data_type: type_of(node) })
      end
    end
  end
end
