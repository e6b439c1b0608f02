# frozen_string_literal: true

module Tensorweir
  # The module's functions that have tensor_stream's names and arguments, where the server's ops
  # have others.
  module Functions
    SYNONYMS = { add: :add_v2, multiply: :mul, subtract: :sub, div: :real_div, mod: :floor_mod,
                 max: :maximum, min: :minimum, negate: :neg, negative: :neg, stack: :pack,
                 concat: :concat_v2 }.freeze
    private_constant :SYNONYMS

    SYNONYMS.each do |name, op|
      define_method(name) { |*inputs, **options| Ops.public_send(op, *inputs, **options) }
    end

    # Each reduces along an axis or several, or by default along all.
    %i[sum prod mean max min all any].each do |op|
      define_method(:"reduce_#{op}") do |input, along = nil, axis: along, keepdims: false, name: nil|
        input = Nodes.convert(input)
        Ops.public_send(op, input, axis || all_axes(input), keep_dims: keepdims, name:)
      end
    end
    alias sum reduce_sum
    alias prod reduce_prod

    # Without a `dtype`, numbers are float32, or int32 unless they need more. A scalar fills `shape`.
    def constant(value, dtype: nil, shape: nil, name: nil)
      tensor = Nodes.constant(value, dtype && DType[dtype], (name unless shape))
      return tensor unless shape

      value.respond_to?(:to_a) ? Ops.reshape(tensor, shape, name:) : Ops.fill(shape, tensor, name:)
    end

    def convert_to_tensor(value, dtype: nil) = Nodes.convert(value, dtype && DType[dtype])
    def zeros(shape, dtype: :float32, name: nil) = Ops.fill(shape, scalar(shape, 0, dtype), name:)
    def ones(shape, dtype: :float32, name: nil) = Ops.fill(shape, scalar(shape, 1, dtype), name:)

    def eye(rows, num_columns: rows, dtype: :float32, name: nil)
      Ops.eye(rows, num_columns, dtype:, name:)
    end

    def range(start, limit = nil, delta = 1, name: nil)
      Ops.range(*(limit ? [start, limit] : [0, start]), delta, name:)
    end

    def random_uniform(shape, dtype: :float32, minval: 0, maxval: 1, seed: nil, name: nil)
      if DType[dtype].integer?
        bounds = [minval, maxval].map { |bound| scalar(shape, bound, dtype) }
        return Ops.random_uniform_int(shape, *bounds, seed:, name:)
      end
      Ops.add_v2(Ops.random_uniform(shape, dtype, seed:) * (maxval - minval), minval, name:)
    end

    { random_normal: :random_standard_normal, truncated_normal: :truncated_normal }.each do |method, op|
      define_method(method) do |shape, dtype: :float32, mean: 0, stddev: 1, seed: nil, name: nil|
        Ops.add_v2(Ops.public_send(op, shape, dtype, seed:) * stddev, mean, name:)
      end
    end

    # Inputs of more than two dimensions are batches of matrices.
    def matmul(left, right, transpose_a: false, transpose_b: false, name: nil)
      Ops.batch_mat_mul_v2(left, right, adj_x: transpose_a, adj_y: transpose_b, name:)
    end

    def argmax(input, axis = 0, output_type: :int32, name: nil) = Ops.arg_max(input, axis, output_type:, name:)
    def argmin(input, axis = 0, output_type: :int32, name: nil) = Ops.arg_min(input, axis, output_type:, name:)
    def top_k(input, count = 1, sorted: true, name: nil) = Ops.top_k_v2(input, count, sorted:, name:)
    def gather(params, indices, axis: 0, name: nil) = Ops.gather_v2(params, indices, axis, name:)
    def unstack(value, num:, axis: 0, name: nil) = Ops.unpack(value, num, axis:, name:)
    def squeeze(value, axis: [], name: nil) = Ops.squeeze(value, squeeze_dims: Array(axis), name:)

    # Without a permutation, it reverses the axes.
    def transpose(input, perm = nil, name: nil)
      input = Nodes.convert(input)
      Ops.transpose(input, perm || Ops.reverse_v2(all_axes(input), [0]), name:)
    end

    # `pieces` is a number of equal pieces, or an array of their sizes.
    def split(value, pieces, axis: 0, name: nil)
      return Ops.split(axis, value, pieces, name:) if pieces.is_a?(Integer)

      Ops.split_v(value, pieces, axis, pieces.size, name:)
    end

    # With only a condition, it gives the positions where that holds.
    def where(condition, *choices, name: nil)
      choices.empty? ? Ops.where(condition, name:) : Ops.select_v2(condition, *choices, name:)
    end

    # For each of `xs`, the derivative of the sum of `ys`. It is zeros where no y depends on the x.
    def gradients(ys, xs, stop_gradients: [], name: 'gradients')
      graph = Nodes.graph_of([ys, xs])
      name = graph.unique_name(name)
      results = Array(xs).map.with_index { |_, index| Tensor.new(graph, "#{name}/result_#{index}") }
      graph.defer(name) do |session|
        reply = session.call(:add_gradients, ys:, xs:, stop_gradients:, name:, zeros_if_unconnected: true)
        results.zip(reply.gradients).map do |result, made|
          V1::NodeDef.new(name: result.name, op: 'Identity', input: [made])
        end
      end
      results
    end

    private

    def all_axes(tensor) = Ops.range(0, Ops.rank(tensor), 1)
    def scalar(beside, value, dtype) = Nodes.graph_of(beside).as_default { convert_to_tensor(value, dtype:) }
  end
end
