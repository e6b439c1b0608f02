# frozen_string_literal: true

module Tensorweir
  # An element type, which users name by a symbol such as :float32, and its packed form.
  class DType
    attr_reader :name, :proto

    def self.[](name)
      ALL.fetch(ALIASES.fetch(name.to_sym, name.to_sym)) do
        raise ArgumentError, "#{name.inspect} is not a type; the types are #{ALL.keys.join(', ')}"
      end
    end

    # A reference type counts as the type that it refers to.
    def self.from_proto(proto) = BY_PROTO.fetch(proto.to_s.delete_suffix('_REF').to_sym)

    # The type of elements for which nobody has named one.
    def self.of(elements)
      case elements.first
      when String, Symbol then self[:string]
      when true, false then self[:bool]
      else self[number_type(elements)]
      end
    end

    def self.number_type(numbers)
      return :complex64 if numbers.any?(Complex)
      return :float32 if numbers.empty? || !numbers.all?(Integer)

      numbers.minmax.all? { |number| number.bit_length < 32 } ? :int32 : :int64
    end
    private_class_method :number_type

    # `directive` is that of Array#pack.
    def initialize(name, proto, directive = nil)
      @name = name
      @proto = proto
      @directive = directive
      count = name[/int(\d+)/, 1]&.then { |bits| 2**bits.to_i }
      @range = count && (name.start_with?('u') ? (0...count) : ((-count / 2)...(count / 2)))
    end

    def half? = %i[float16 bfloat16].include?(name)
    def integer? = !@range.nil?
    def complex? = name.start_with?('complex')

    # Rounds to a floating-point type, but refuses what any other type cannot hold. The server
    # rounds to the 16-bit types, so those are not packed here.
    def pack(elements)
      check(elements)
      elements = elements.flat_map(&:rectangular) if complex?
      elements = elements.map { |flag| flag ? 1 : 0 } if name == :bool
      elements.pack("#{@directive}*")
    end

    def unpack(bytes)
      numbers = bytes.unpack("#{@directive}*")
      case name
      when :bool then numbers.map(&:positive?)
      when :float16 then numbers.map { |bits| from_half(bits) }
      when :bfloat16 then numbers.map { |bits| bits << 16 }.pack('L*').unpack('f*')
      when :complex64, :complex128 then numbers.each_slice(2).map { |parts| Complex(*parts) }
      else numbers
      end
    end

    def check(elements)
      return if name.start_with?('float') && elements.all?(Float)
      return if @range && elements.all?(Integer) && elements.minmax.all?(@range)

      wrong = elements.index { |element| !holds?(element) }
      raise ArgumentError, "#{name} cannot hold #{elements[wrong].inspect[0, 80]}" if wrong
    end

    private

    def holds?(element)
      case element
      when String, Symbol then name == :string
      when true, false then name == :bool
      when Complex then complex?
      when Numeric then @range ? holds_whole?(element) : !@directive.nil? && name != :bool
      else false
      end
    end

    def holds_whole?(number) = @range.cover?(number) && number == number.to_i

    def from_half(bits)
      exponent = bits[10, 5]
      fraction = bits[0, 10]
      size = case exponent
             when 0 then Math.ldexp(fraction, -24)
             when 31 then fraction.zero? ? Float::INFINITY : Float::NAN
             else Math.ldexp(1024 + fraction, exponent - 25)
             end
      bits[15].zero? ? size : -size
    end

    ALL = {
      float16: [:DT_HALF, 'S<'], bfloat16: [:DT_BFLOAT16, 'S<'],
      float32: [:DT_FLOAT, 'e'], float64: [:DT_DOUBLE, 'E'],
      complex64: [:DT_COMPLEX64, 'e'], complex128: [:DT_COMPLEX128, 'E'],
      int8: [:DT_INT8, 'c'], int16: [:DT_INT16, 's<'],
      int32: [:DT_INT32, 'l<'], int64: [:DT_INT64, 'q<'],
      uint8: [:DT_UINT8, 'C'], uint16: [:DT_UINT16, 'S<'],
      uint32: [:DT_UINT32, 'L<'], uint64: [:DT_UINT64, 'Q<'],
      bool: [:DT_BOOL, 'C'], string: [:DT_STRING], resource: [:DT_RESOURCE], variant: [:DT_VARIANT]
    }.to_h { |name, form| [name, new(name, *form)] }.freeze
    BY_PROTO = ALL.values.to_h { |dtype| [dtype.proto, dtype] }.freeze
    # These are tensor_stream's spellings.
    ALIASES = { float: :float32, int: :int32, boolean: :bool }.freeze
    private_constant :BY_PROTO, :ALIASES
  end
end
