# frozen_string_literal: true

require_relative 'support'
$LOAD_PATH.unshift(File.join(__dir__, 'stand_in'))
require 'tensorweir/tensor_stream'

class TensorStreamTest < GemTest
  STORAGE = TensorStream::Evaluator::TensorweirEvaluator.get_storage_manager

  def setup
    @graph = TensorStream::Graph.new
    @own = TensorStream::Session.new
  end

  def teardown
    STORAGE.clear_variables(@graph)
    super
  end

  def op(operation, *inputs, **options)
    inputs = inputs.map { |input| input.nil? || input.is_a?(TensorStream::Tensor) ? input : const(input) }
    TensorStream::Operation.new(@graph, operation, inputs, options)
  end

  def const(value) = op(:const, value:, data_type: [value].flatten.last.is_a?(Float) ? :float32 : :int32)
  def assign(variable, value, kind = :assign) = op(kind, value, var_name: variable.options[:var_name])
  def remote = @graph.tensorweir.session
  def node_count = remote.list_sessions.find { _1.session == remote.name }.node_count

  def variable(name, first, data_type = :float32)
    node = op(:variable_v2, var_name: name, data_type:)
    @graph.get_collection(:variables) << TensorStream::Variable.new(name, node, data_type)
    @own.run(assign(node, first)) if first
    node
  end

  def test_numbers_are_as_exact_as_rubys
    found = @own.run(op(:add, 0.1, 0.2), [op(:mul, 2**20, 2**20), [op(:div, -7, 2)]], op(:add, [1.5, 2], 1))
    assert_equal [0.1 + 0.2, [2**40, [-7 / 2]], [2.5, 3]], found
  end

  def test_float32_is_a_choice
    Tensorweir::Bridge.float_type = :float32
    assert_equal [0.1].pack('f').unpack1('f'), @own.run(op(:identity, 0.1))
  ensure
    Tensorweir::Bridge.float_type = :float64
  end

  def test_a_graph_grows_and_its_sessions_share_its_variables
    w = variable('w', [1.0, 2.0])
    x = op(:placeholder, name: 'x')
    step = op(:apply_gradient_descent, w, 0.5, x)
    @own.run(op(:flow_group, step), feed_dict: { x => [2, 2] })
    TensorStream::Session.new.run(step, feed_dict: { 'x' => const([0.0, 4.0]) })
    assert_equal [0, -1], STORAGE.read_value(@graph, 'w')
    refute STORAGE.exists?(@graph, 'other')
  end

  def test_a_repeated_run_adds_no_nodes
    sum = op(:sum, op(:add, op(:placeholder, name: 'x'), const(Array.new(1000, 1.0))))
    assert_equal 2000, @own.run(sum, feed_dict: { 'x' => 1 })
    before = node_count
    assert_equal [3000, before], [@own.run(sum, feed_dict: { 'x' => 2 }), node_count]
  end

  def test_a_variable_is_read_once_where_the_run_first_reaches_it
    v = variable('v', 1.0)
    assert_equal [1, 2, 10], @own.run(v, assign(v, 1.0, :assign_add), op(:mul, v, 10.0))
    assert_equal [5, 6, 6], @own.run(assign(v, 5.0), assign(v, 1.0, :assign_add), v)
  end

  def test_only_the_chosen_branch_runs_in_each_program
    v = variable('v', 0.0)
    flags = op(:placeholder, name: 'flags', data_type: :boolean)
    counting = op(:case, flags, -1.0, assign(v, 1.0, :assign_add))
    assert_equal [1, -1, 2], [true, false, true].map { @own.run(counting, feed_dict: { flags => [_1] }) }
    partial = op(:case, flags, nil, 7.0)
    assert_equal 7, @own.run(partial, feed_dict: { flags => [true] })
    assert_fails(RuntimeError, /no default/) { @own.run(partial, feed_dict: { flags => [false] }) }
  end

  def test_seeded_numbers_go_on_in_a_session_and_start_again_in_another
    draw = op(:random_uniform, [3], seed: 1)
    first, second = Array.new(2) { @own.run(draw) }
    assert_equal 3, [first, second, @own.run(op(:identity, draw))].uniq.size
    assert_equal first, TensorStream::Session.new.run(draw)
  end

  def test_an_initializer_has_its_variables_shape
    assert_equal [[0, 0], 2.5], @own.run(op(:zeros, nil, shape: [2]), op(:fill, nil, 2.5))
  end

  def test_printing_and_breakpoints_happen_here
    sum = op(:add, 1, 2)
    assert_output("seen [3]\n") { @own.run(op(:print, sum, op(:stack, sum), message: 'seen')) }
    assert_equal 3, @own.run(sum)
    seen = nil
    sum.breakpoint = ->(_node, *values) { seen = values }
    @own.run(sum)
    assert_equal [1, 2, 3], seen
  end

  def test_a_profile_has_the_programs_names
    profiled = TensorStream::Session.new(profile_enabled: true)
    profiled.run(op(:exp, op(:placeholder, name: 'x'), name: 'growth'), feed_dict: { 'x' => [1] })
    assert_equal :exp, profiled.last_session_context.dig(:profile, :operations, 'growth', :op)
  end

  def test_errors_have_the_programs_names
    x = op(:placeholder, name: 'x', shape: [2])
    assert_fails(TensorStream::ValueError, /missing placeholder x/) { @own.run(x) }
    assert_fails(TensorStream::ValueError, /expects \[2\], got \[1\]/) { @own.run(x, feed_dict: { x => [1] }) }
    assert_fails(RuntimeError, /'weights'/) { @own.run(variable('weights', nil)) }
    assert_fails(RuntimeError, /no op 'mine' that.*evaluating own defined at program.rb:1/) do
      @own.run(op(:exp, op(:mine, 1, name: 'own')))
    end
    assert_fails(TensorStream::InvalidArgumentError, /oops/) do
      @own.run(op(:check_numerics, Float::NAN, message: 'oops'))
    end
  end

  def test_a_variable_has_the_type_of_its_values
    assert_equal %w[a b], @own.run(variable('words', %w[a b]))
    count = variable('count', 0, :int32)
    assert_fails(TensorStream::ValueError, /count holds integers/) { @own.run(assign(count, 0.5, :assign_add)) }
  end

  def test_checkpoints_are_local_files_in_the_declared_types
    saved = [variable('w', [[0.5, 2.0]]), variable('n', -5, :int32)]
    path = op(:const, value: (folder / 'model.ckpt').to_s, data_type: :string)
    @own.run(op(:save_ts, path, *saved))
    entry = YAML.load_file(folder / 'model.ckpt').dig('variables', 'w')
    assert_equal [0.5, 2], Zlib.inflate(entry['data'].unpack1('m')).unpack('e*')
    STORAGE.clear_variables(@graph)
    @own.run(op(:restore_ts, path, op(:const, value: 'w'), op(:const, value: 'n')))
    assert_equal [[[0.5, 2]], -5], @own.run(saved)
  end

  def test_a_deep_graph
    assert_equal 6000, @own.run(6000.times.reduce(const(0)) { |sum, _| op(:add, sum, @one ||= const(1)) })
  end

  def test_a_reset_or_the_end_of_the_process_frees_the_session
    variable('v', 1.0)
    STORAGE.clear_variables(@graph)
    script = 'print Tensorweir::Bridge::RemoteGraph.of(TensorStream::Graph.new).session.name'
    name = IO.popen(['ruby', "-I#{__dir__}/stand_in", '-rtensorweir/tensor_stream', '-e', script], &:read)
    assert_match(/\Atensor_stream-/, name)
    assert_empty session.list_sessions.map(&:session).grep(/tensor_stream/)
  end
end
