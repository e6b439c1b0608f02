# frozen_string_literal: true

require_relative 'support'

class ValuesTest < GemTest
  SAMPLES = {
    int8: [-128, 127], int16: [-32_768, 32_767], int32: [-(2**31), (2**31) - 1],
    int64: [-(2**63), (2**63) - 1], uint8: [0, 255], uint16: [0, 65_535], uint32: [0, (2**32) - 1],
    uint64: [0, (2**64) - 1], bool: [true, false], string: ['naïve', '', "\xff\0".b],
    float16: [65_504.0, -(2.0**-24), 0.333251953125, Float::INFINITY], bfloat16: [1.5, -(2.0**100)],
    float32: [0.5, -Float::INFINITY], float64: [0.1, Float::MAX]
  }.freeze

  def test_each_type_comes_back_from_a_feed_and_from_a_constant
    SAMPLES.each do |dtype, values|
      x = tw.placeholder(dtype)
      found = session.run(tw.identity(x), tw.constant(values, dtype:), feed_dict: { x => values })
      assert_equal [values, values], found
    end
  end

  def test_complex_numbers
    values = [Complex(1, 2), Complex(-0.5, 0.25)]
    x = tw.placeholder(:complex128)
    assert_equal values.map { _1 * 1i }, session.run(x * 1i, feed_dict: { x => values })
    assert_equal values.map { _1 * 2 }, session.run(tw.constant(values) * 2)
  end

  def test_a_served_model_gives_complex_numbers_its_type
    { complex64: 0.5i, complex128: 0.1i }.each do |dtype, value|
      x = tw.placeholder(dtype, shape: [nil])
      session.publish('doubled', inputs: { x: }, outputs: { y: x + x })
      assert_equal [value * 2, 2], session.predict('doubled', { x: [value, 1] })['y']
      session.unpublish('doubled')
    end
  end

  def test_shapes_without_elements_or_without_axes
    assert_equal [3, [], [[], []]], session.run([3, [], [[], []]].map { tw.constant(_1) })
    assert_equal [[[], []], []], session.run(tw.zeros([2, 0, 3]), tw.zeros([0, 2]))
  end

  def test_literals_have_the_usual_types
    found = [1, 2**31, [1, 2.5], true, 'a', 1r / 3].map { session.dtype(tw.constant(_1)) }
    assert_equal %i[int32 int64 float32 bool string float32], found
  end

  def test_a_literal_keeps_its_digits_beside_a_double
    assert_equal 1 + 0.1, session.run(tw.constant(1, dtype: :float64) + 0.1)
  end

  def test_whatever_has_to_a_is_an_array
    assert_equal [[1, 2], [3, 4]], session.run(tw.constant([1..2, [3, 4].each]))
  end

  def test_packed_bytes_and_text_in_another_encoding
    x = tw.placeholder(:float32)
    packed = Tensorweir::Packed.new(:float32, [2, 1], [1.5, 2].pack('e*'))
    assert_equal [[3], [4]], session.run(x + packed, feed_dict: { x => packed })
    assert_equal 'é', session.run(tw.constant('é'.encode('ISO-8859-1')))
  end

  def test_what_a_type_cannot_hold_is_refused
    [[:uint8, 256], [:uint8, -1], [:int32, 1.5], [:int32, Float::NAN], [:float32, '1'],
     [:float32, nil], [:float16, true], [:string, 1], [:bool, 1], [:float64, 1i]].each do |dtype, value|
      assert_fails(ArgumentError, /#{dtype} cannot hold/) { tw.constant([value], dtype:) }
    end
    assert_fails(ArgumentError, /:float23 is not a type/) { tw.placeholder(:float23) }
  end

  def test_ragged_arrays_are_refused
    [[[1, 2], [3]], [[1], 2], [1, [2]]].each do |value|
      assert_fails(ArgumentError, /must be dense.*dimension 1/) { tw.constant(value) }
    end
  end

  def test_values_of_several_messages
    count = 700_000
    variable = tw.get_variable('large', shape: [count, 2], dtype: :int32)
    value = Array.new(count) { |row| [row, -row] }
    session.write_variable(variable, value)
    assert value.eql?(session.read_variable(variable))
  end

  def test_chunked_results
    fetches = [tw.range(700_000).reshape([-1, 2]), tw.zeros([2, 0]), tw.constant(['a', "a#{'é' * 1_200_000}", 'é'])]
    assert session.run(fetches).eql?(session.run(fetches, chunked: true))
  end
end
