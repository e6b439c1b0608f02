# frozen_string_literal: true

require_relative 'support'

class GraphTest < GemTest
  def test_operators_agree_with_ruby
    x = tw.constant(-7.0)
    %i[+ - * / % < <= > >= div].each do |operator|
      assert_operator(-7.0.send(operator, 2), :==, session.run(x.send(operator, 2)))
    end
    assert_equal [9, -14, 49, 7, 7, false], session.run(2 - x, 2 * x, x**2, -x, x.abs, 2 < x)
    assert_equal [false, true, false], session.run((x < 0) & false, (x > 0) | true, ~(x < 0))
    assert_equal [-3, -4], session.run(tw.constant(-7) / 2, tw.constant(-7).div(2))
  end

  def test_subscripts_agree_with_arrays
    list = (0..5).to_a
    x = tw.constant(list)
    ends = [nil, 0, 1, 4, -1, -2]
    ranges = ends.product(ends, [true, false]).map { |parts| Range.new(*parts) }
    keys = [0, -1, 3, *ranges, (1..).step(2), (0..4).step(2), (4..0).step(-2), (-1..1).step(-1)]
    assert_equal keys.map { list[_1] }, session.run(keys.map { x[_1] })
    assert_equal [[4, 5]], session.run(x.reshape([2, 3])[tw.constant(1), nil, 1..])
  end

  def test_fetches_keep_their_nesting
    x = tw.constant(2, name: 'x')
    found = session.run({ a: [x, [x + 1]], b: tw.no_op, c: 'x' })
    assert_equal({ a: [2, [3]], b: nil, c: 2 }, found)
  end

  def test_functions_with_the_arguments_of_tensor_stream
    m = tw.constant([1, 2, 3, 4, 5, 6], dtype: :float32, shape: [2, 3])
    {
      tw.reduce_sum(m) => 21, tw.reduce_mean(m, 0) => [2.5, 3.5, 4.5],
      tw.reduce_max(m, axis: 1, keepdims: true) => [[3], [6]], tw.max(m[0], 2) => [2, 2, 3],
      tw.transpose(m) => [[1, 4], [2, 5], [3, 6]], m.dot([[1], [0], [1]]) => [[4], [10]],
      tw.matmul(m, m, transpose_b: true) => [[14, 32], [32, 77]], tw.argmax(m, 1) => [2, 2],
      tw.concat([m[0], [9]], 0) => [1, 2, 3, 9], tw.stack([m[0, 0], 7]) => [1, 7],
      tw.split(m[0], [1, 2]) => [[1], [2, 3]], tw.unstack(m, num: 2) => [[1, 2, 3], [4, 5, 6]],
      tw.where(m[0] > 1, m[0], 0) => [0, 2, 3], tw.gather(m, [2], axis: 1) => [[3], [6]],
      tw.top_k(m[1], 2) => [[6, 5], [2, 1]], tw.eye(2) => [[1, 0], [0, 1]], tw.range(3) => [0, 1, 2],
      tw.squeeze(tw.ones([1, 2])) => [1, 1], tw.constant(7, shape: [2]) => [7, 7],
      tw.nn.embedding_lookup(m, [1]) => [[4, 5, 6]], tw.nn.relu(m[0] - 2) => [0, 0, 1],
      tw.nn.conv2d(m.reshape([1, 2, 3, 1]), tw.ones([2, 3, 1, 1]), [1] * 4, 'VALID') => [[[[21]]]]
    }.each { |tensor, expected| assert_equal expected, session.run(tensor) }
  end

  def test_generated_wrappers
    ops = Tensorweir::Ops
    assert_equal [[1, 2], [0, 1, 0]], session.run(ops.unique([1, 2, 1]))
    assert_equal [3, 2], session.run(ops.cumsum([1, 2], 0, reverse: true))
    sparse = [[[[0, 0]]], [tw.constant([7], dtype: :int64)], [[1, 1]]]
    assert_equal ['7+a+b'], session.run(ops.sparse_cross_v2(*sparse, [[['a']], [['b']]], '+')[1])
  end

  def test_random_values_have_their_ranges
    normal = tw.random_normal([4000], mean: 5, stddev: 2)
    whole, real, mean, kept = session.run(
      tw.random_uniform([200], dtype: :int64, minval: 3, maxval: 5),
      tw.random_uniform([200], minval: 3, maxval: 5), tw.reduce_mean(normal),
      tw.nn.dropout(tw.ones([200]), 0.25)
    )
    assert_equal [[3, 4], [3, 4], [0, 4]], [whole, real.map(&:floor), kept].map { _1.uniq.sort }
    assert_in_delta 5, mean, 0.2
  end

  def test_variables_and_control_dependencies
    first = tw.variable([1.0, 2.0])
    second = tw.variable(first * 2)
    later = tw.control_dependencies([first.assign_add([1, 1])]) { first * 10 }
    assert_refused(:failed_precondition, /Variable/) { session.run(first) }
    session.run(tw.global_variables_initializer)
    assert_equal [[20, 30], [2, 4]], session.run(later, second)
    assert_equal [0, 5], session.run(second.assign([0, 5]))
  end

  def test_variable_scopes
    make = -> { tw.get_variable('w', shape: [2], initializer: tw.constant_initializer(3)) }
    made = tw.variable_scope('layer', &make)
    assert_same made, tw.variable_scope('layer', reuse: true, &make)
    assert_fails(ArgumentError, %r{layer/w exists}) { tw.variable_scope('layer', &make) }
    assert_fails(ArgumentError, /no variable/) { tw.variable_scope('other', reuse: true, &make) }
    assert_fails(ArgumentError, /has the shape \[2\], not \[3\]/) do
      tw.variable_scope('layer', reuse: :auto) { tw.get_variable('w', shape: [3]) }
    end
    session.run(tw.variables_initializer([made]))
    assert_equal [:float32, [3, 3]], [session.dtype(made), session.run('layer/w')]
  end

  def test_only_the_chosen_branch_runs
    count = tw.variable(0)
    flag = tw.placeholder(:bool)
    result = tw.cond(flag, -> { count.assign_add(1) }, -> { -1 })
    session.run(tw.global_variables_initializer)
    assert_equal [1, -1, 2], [true, false, true].map { session.run(result, feed_dict: { flag => _1 }) }
  end

  def test_a_loop_and_its_gradient
    x = tw.constant(2.0)
    _, power = tw.while_loop(->(i, _) { i < 3 }, ->(i, product) { [i + 1, product * x] }, [0, 1.0])
    assert_equal [8, [12]], session.run(power, tw.gradients(power, [x]))
  end

  def test_a_refused_node_spoils_nothing
    tw.add(tw.constant(1), tw.constant(1.0), name: 'mixed')
    good = tw.constant(5)
    assert_refused(:invalid_argument, /'mixed'/) { session.run(good) }
    tw.gradients(good, [good], stop_gradients: [tw.graph.as_default { tw.constant(1) }])
    assert_fails(ArgumentError, /not in this session's graph/) { session.run(good) }
    assert_equal 5, session.run(good)
  end

  # It needs a process of its own, since the checker of types adds frames to the stack.
  def test_an_error_names_the_line_that_made_the_node
    script = "\nwrong = Tensorweir.constant([1, 2]) + [1, 2, 3]\nTensorweir.session { _1.run(wrong) }"
    output = IO.popen(['ruby', '-rtensorweir', '-e', script], err: %i[child out], &:read)
    assert_match(/cannot be broadcast.*The node was made at -e:2$/m, output)
  end

  def test_mistakes_have_clear_errors
    x = tw.placeholder(:int32, shape: [nil, 2], name: 'x')
    other = tw.graph.as_default { tw.constant(1) }
    assert_equal [nil, 2], session.shape(x)
    assert_fails(ArgumentError, /feed for x: int32 cannot hold 0.5/) { session.run(x, feed_dict: { x => 0.5 }) }
    assert_fails(ArgumentError, /different graphs/) { x + other }
    assert_fails(ArgumentError, /not in this session's graph/) { session.run(other) }
    assert_fails(ArgumentError, /unknown option :feeds_dict/) { session.run(x, feeds_dict: {}) }
    assert_fails(TypeError, /expected a tensor/) { session.run(3) }
  end

  def test_a_session_is_freed_and_then_says_so
    closed = tw.session { |opened| opened.tap(&:sync) }
    refute_includes session.list_sessions.map(&:session), closed.name
    assert_refused(:failed_precondition, /closed/) { closed.run(tw.constant(1)) }
  end

  def test_threads_share_a_session
    x = tw.placeholder(:int32)
    opened = session
    threads = Array.new(4) { |n| Thread.new { Array.new(10) { opened.run(x * n, feed_dict: { x => _1 }) } } }
    assert_equal Array.new(4) { |n| Array.new(10) { _1 * n } }, threads.map(&:value)
  end
end
