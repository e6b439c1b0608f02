# frozen_string_literal: true

module Tensorweir
  # Encodes Ruby's values as the attributes of nodes.
  module Attrs
    FIELDS = { 'bool' => :b, 'int' => :i, 'float' => :f, 'string' => :s, 'type' => :type,
               'shape' => :shape, 'tensor' => :tensor, 'func' => :func }.freeze
    private_constant :FIELDS

    class << self
      # `attrs` has, for each name, a type such as "shape" or "list(int)" and a value. An attribute
      # whose value is nil is left to the server.
      def encode(attrs)
        attrs.reject { |_, (_, value)| value.nil? }.to_h do |name, (type, value)|
          [name.to_s, attr_value(type, value)]
        rescue TypeError, RangeError, NoMethodError
          raise ArgumentError, "#{name} takes the type #{type}, not #{value.inspect[0, 80]}", cause: nil
        end
      end

      private

      # The form of a constant, from the form of a feed.
      def tensor_proto(tensor)
        V1::TensorProto.new(dtype: tensor.dtype, tensor_shape: Values.to_shape_proto(tensor.shape.to_a),
                            tensor_content: tensor.data, string_val: tensor.blobs.to_a)
      end

      def attr_value(type, value)
        element = type[/\Alist\((.*)\)\z/, 1]
        return V1::AttrValue.new(FIELDS.fetch(type) => convert(type, value)) unless element

        V1::AttrValue.new(list: { FIELDS.fetch(element) => value.map { convert(element, _1) } })
      end

      def convert(type, value)
        case type
        when 'string' then value.to_s.b
        # In a list that says only how long it is, the server takes the types from the inputs.
        when 'type' then value ? DType[value].proto : :DT_INVALID
        when 'shape' then Values.to_shape_proto(value)
        when 'tensor' then tensor_proto(value.is_a?(V1::Tensor) ? value : Values.to_tensor(value))
        when 'func' then V1::NameAttrList.new(name: value.to_s)
        else value
        end
      end
    end
  end
end
