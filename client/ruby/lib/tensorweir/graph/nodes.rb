# frozen_string_literal: true

module Tensorweir
  # Makes nodes of tensors and literals.
  module Nodes
    EXACT_TYPES = { float32: :float64, complex64: :complex128, int32: :int64 }.freeze
    private_constant :EXACT_TYPES

    class << self
      # Adds a node of any op. `attrs` are as for Attrs.encode.
      #
      # `types` has a word for each input, and only matters to literals. It is the name of a type,
      # "_" for no rule, or any other word, which inputs of one type share. After "*" the input is
      # a list.
      def apply(op, inputs, types, attrs = {}, name = nil)
        flat = inputs.zip(types.split).flat_map do |value, word|
          word.start_with?('*') ? list(op, value).map { [_1, word[1..]] } : [[value, word]]
        end
        graph = graph_of(inputs)
        names = graph.as_default { input_names(flat) }
        Node.new(graph, graph.unique_name(name || op)).tap { graph.add_node(_1.name, op, names, attrs) }
      end

      def constant(value, dtype = nil, name = nil)
        tensor = Values.to_tensor(value, dtype)
        return Ops.cast(constant(value, DType[:float64]), dtype.name, name:) if tensor.values.any?

        attrs = { value: ['tensor', tensor], dtype: ['type', DType.from_proto(tensor.dtype).name] }
        apply('Const', [], '', attrs, name).output
      end

      # `value` as a tensor. Literals take the type of `like`, or of a tensor in their list.
      def convert(value, like = nil)
        return value.as_input if value.is_a?(Tensor)
        raise TypeError, "the node #{value.name} has no value" if value.is_a?(Node)

        inner = tensors_in(value).first
        return Ops.pack(value.map { |item| convert(item, like || inner) }) if inner

        like.is_a?(Tensor) && !value.is_a?(Packed) ? literal(value, like) : constant(value, dtype_of(like))
      end

      # The graph of the tensors among nested arrays, or else the default one.
      def graph_of(value)
        first, other = [value].flatten.grep(Node).uniq(&:graph)
        raise ArgumentError, "#{first.name} and #{other.name} are in different graphs" if other

        first ? first.graph : Graph.default
      end

      private

      def tensors_in(value) = [value].flatten.grep(Tensor)
      def dtype_of(like) = (like if like.is_a?(DType))

      def list(op, value)
        value.is_a?(Array) ? value : raise(TypeError, "#{op} takes an array, not #{value.inspect}")
      end

      def input_names(flat)
        likes = Hash.new do |known, word|
          known[word] = DType::ALL[word.to_sym] || shared_type(flat.select { _1.last == word }.map(&:first))
        end
        flat.map { |value, word| convert(value, (likes[word] unless word == '_' || value.is_a?(Node))).name }
      end

      # What gives its type to the literals among inputs that must all have the same.
      def shared_type(peers)
        tensor = tensors_in(peers).first
        return tensor if tensor

        packed = peers.grep(Packed).first
        return DType[packed.dtype] if packed

        elements = peers.flat_map { |peer| Values.flatten(peer).last }
        # An empty list is nearly always a shape or a list of axes.
        elements.empty? ? DType[:int32] : DType.of(elements)
      end

      # Only the server knows the type of `like`, so it gets all the digits.
      def literal(value, like)
        usual = DType.of(Values.flatten(value).last).name
        exact = Values.to_tensor(value, DType[EXACT_TYPES.fetch(usual, usual)])
        name = like.graph.unique_name('Literal')
        like.graph.add_node(name, 'Literal', [like.name], { value: ['tensor', exact] })
        Tensor.new(like.graph, name)
      end
    end
  end
end
