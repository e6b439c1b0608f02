# frozen_string_literal: true

module Tensorweir
  # A value whose elements are packed already, little-endian and in row-major order. Sending it
  # makes no Ruby object for each element.
  Packed = Struct.new(:dtype, :shape, :bytes)

  # Conversions between Ruby's scalars and nested arrays, and the protos' tensors.
  module Values
    CHUNK_ELEMENTS = 1 << 17

    class << self
      # The shape and the elements of a scalar, or of nested arrays. Anything else that has `to_a`,
      # such as a Matrix or a Range, counts as that array.
      def flatten(value)
        shape = []
        level = [value]
        while list?(level.first)
          level = level.map { |row| list?(row) ? row.to_a : ragged(shape, 'a list', 'a scalar') }
          size = level.first.size
          level.each { |row| row.size == size or ragged(shape, "size #{size}", row.size) }
          shape << size
          level = level.flatten(1)
        end
        ragged(shape, 'a scalar', 'a list') if level.any?(Array)
        [shape, level]
      end

      def nest(elements, shape)
        return elements.first if shape.empty?
        return Array.new(shape.first) { nest([], shape.drop(1)) } if elements.empty?

        shape.drop(1).reverse.reduce(elements) { |rows, size| rows.each_slice(size).to_a }
      end

      # The form of feeds. Without a `dtype`, numbers are float32, or int32 unless they need more.
      def to_tensor(value, dtype = nil)
        return packed_tensor(value) if value.is_a?(Packed)

        shape, elements = flatten(value)
        typed_tensor(shape, elements, dtype || DType.of(elements))
      end

      # Like `to_tensor`, but leaves the type of numbers to the server.
      def to_untyped(value)
        return packed_tensor(value) if value.is_a?(Packed)

        shape, elements = flatten(value)
        dtype = DType.of(elements)
        dtype.check(elements) unless elements.all?(Integer)
        elements = elements.flat_map(&:rectangular) if dtype.complex?
        return V1::Tensor.new(shape:, values: elements.map(&:to_f)) if dtype.name in :float32 | :complex64
        return typed_tensor(shape, elements, dtype) unless dtype.integer?

        V1::Tensor.new(shape:, (elements.max.bit_length > 63 ? :uints : :ints) => elements)
      end

      # Cuts a value along its first axis, into tensors that each suit a message of a stream.
      def row_chunks(value, dtype = nil)
        shape, elements = flatten(value)
        raise ArgumentError, 'expected rows, got a scalar' if shape.empty?

        dtype ||= DType.of(elements)
        return [typed_tensor(shape, elements, dtype)] if elements.empty?

        width = elements.size / shape.first
        weight = dtype.name == :string ? elements.sum { |text| 1 + (text.to_s.bytesize / 8) } : nil
        rows = [CHUNK_ELEMENTS * shape.first / (weight || elements.size), 1].max
        elements.each_slice(rows * width).map do |part|
          typed_tensor([part.size / width, *shape.drop(1)], part, dtype)
        end
      end

      # Decodes a reply to a request that set `raw`.
      def from_tensor(tensor) = nest(elements_of(tensor), tensor.shape.to_a)

      # Decodes a value that came in pieces, each of which has `elements`.
      def join(parts)
        # A long string is cut into parts of its own, of which all but the last are marked.
        elements = parts.chunk_while { |part, _| part['continues'] }.flat_map do |pieces|
          pieces.one? ? elements_of(pieces.first.elements) : [text_of(pieces.map { _1.elements.blobs.first }.join)]
        end
        nest(elements, parts.first.shape.to_a)
      end

      # nil stands for an unknown size, or in place of the whole for an unknown rank.
      def to_shape_proto(shape)
        return V1::TensorShapeProto.new(unknown_rank: true) unless shape

        V1::TensorShapeProto.new(dim: shape.map { |size| { size: size || -1 } })
      end

      def from_shape_proto(shape)
        shape.dim.map { |dim| dim.size unless dim.size.negative? } unless shape.unknown_rank
      end

      private

      def list?(value) = value.respond_to?(:to_a) && !value.nil? && !value.is_a?(Hash)

      def ragged(shape, expected, found)
        raise ArgumentError, "a value must be dense: expected #{expected} " \
                             "in dimension #{shape.size}, got #{found}"
      end

      def packed_tensor(value)
        V1::Tensor.new(dtype: DType[value.dtype].proto, shape: value.shape, data: value.bytes.b)
      end

      def typed_tensor(shape, elements, dtype)
        fields = { dtype: dtype.proto, shape: }
        return V1::Tensor.new(**fields, data: dtype.pack(elements)) unless unpacked?(dtype)

        dtype.check(elements)
        return V1::Tensor.new(**fields, values: elements.map(&:to_f)) if dtype.half?

        V1::Tensor.new(**fields, blobs: elements.map { |text| bytes_of(text.to_s) })
      end

      def unpacked?(dtype) = dtype.half? || dtype.name == :string

      # The server's text is UTF-8. A string that claims no real encoding goes as it is.
      def bytes_of(text)
        is_bytes = text.encoding == Encoding::BINARY || !text.valid_encoding?
        (is_bytes ? text : text.encode(Encoding::UTF_8)).b
      end

      def elements_of(tensor)
        return DType.from_proto(tensor.dtype).unpack(tensor.data) unless tensor.dtype == :DT_STRING

        [*tensor.strings, *tensor.blobs].map { |bytes| text_of(bytes) }
      end

      def text_of(bytes)
        text = bytes.dup.force_encoding(Encoding::UTF_8)
        text.valid_encoding? ? text : text.b
      end
    end
  end
end
