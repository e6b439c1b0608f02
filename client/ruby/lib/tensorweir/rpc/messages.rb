# frozen_string_literal: true

module Tensorweir
  # Builds the protos' messages from options as Ruby programs write them.
  #
  # A string field takes a symbol, a path or a tensor too, an enum takes its value in any letter
  # case and without its prefix, a repeated field takes a lone item, and nil leaves a field unset.
  module Messages
    class << self
      # The block gives the name of a tensor or a node.
      def build(type, fields, &)
        return fields if fields.is_a?(type)
        raise TypeError, "a #{type.descriptor.name} takes a hash, not #{fields.inspect}" unless fields.is_a?(Hash)

        fields.compact.each_with_object(type.new) do |(name, value), message|
          field = type.descriptor.lookup(name.to_s) or raise ArgumentError, unknown(type, name)
          assign(message, field, value, &)
        end
      end

      private

      def unknown(type, name)
        "unknown option #{name.inspect}; #{type.descriptor.name} has " \
          "#{type.descriptor.map(&:name).join(', ')}"
      end

      def assign(message, field, value, &)
        case (slot = message[field.name])
        when Google::Protobuf::Map
          key_field, item_field = field.subtype.to_a
          value.each { |key, item| slot[convert(key_field, key, &)] = convert(item_field, item, &) }
        when Google::Protobuf::RepeatedField
          items = value.respond_to?(:to_ary) ? value : [value]
          items.each { |item| slot << convert(field, item, &) }
        else message[field.name] = convert(field, value, &)
        end
      end

      def convert(field, value, &namer)
        case field.type
        when :message then build(field.subtype.msgclass, value, &namer)
        when :enum then enum_value(field, value)
        when :string then value.is_a?(Node) ? (namer || :name.to_proc).call(value) : value.to_s
        else value
        end
      end

      def enum_value(field, value)
        return DType[value].proto if field.subtype.name == 'tensorweir.v1.DataType'

        names = field.subtype.map { |name, _| name }
        names.grep(/(\A|_)#{Regexp.escape(value.to_s)}\z/i).min_by(&:size) or
          raise ArgumentError, "#{field.name} is one of #{names.join(', ')}, not #{value.inspect}"
      end
    end
  end
end
