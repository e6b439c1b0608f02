# frozen_string_literal: true

module Tensorweir
  # Turns Ruby's subscripts into a StridedSlice.
  module Slices
    MASKS = %i[begin end new_axis shrink_axis].freeze
    private_constant :MASKS

    class << self
      def apply(tensor, keys)
        axes = keys.map { |key| axis(key) }
        masks = MASKS.to_h do |mask|
          bits = axes.each_with_index.sum { |axis, index| axis.drop(3).include?(mask) ? 1 << index : 0 }
          ["#{mask}_mask", ['int', bits]]
        end
        bounds = Array.new(3) { |part| axes.map { |axis| axis[part] } }
        Nodes.apply('StridedSlice', [tensor, *bounds], 'T I I I', masks).output
      end

      private

      # The begin, the end and the stride, and then the masks that apply.
      def axis(key)
        case key
        when nil then [0, 0, 1, :new_axis]
        when Integer, Tensor then [key, key + 1, 1, :shrink_axis]
        when Range then span(key, 1)
        when Enumerator::ArithmeticSequence then span(key, key.step)
        else raise TypeError, "a subscript is an integer, a tensor, a range or nil, not #{key.inspect}"
        end
      end

      def span(range, step)
        stop = range.end && !range.exclude_end? ? past(range.end, step) : range.end
        [range.begin || 0, stop || 0, step, (:begin unless range.begin), (:end unless stop)]
      end

      # One step past either edge would wrap around to the other.
      def past(last, step) = (last + (step <=> 0) unless last == (step.positive? ? -1 : 0))
    end
  end
end
