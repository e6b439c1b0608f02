# frozen_string_literal: true

require_relative 'support'

class TrainingTest < GemTest
  include Tensorweir::Train

  XS = Array.new(40) { |row| row / 20.0 }.freeze

  # A line, which is to learn 3x - 1 from the data set "rows".
  def build_line
    @x, @y = Array.new(2) { tw.placeholder(:float32, shape: [nil]) }
    @weights = [tw.variable(0.0, name: 'w'), tw.variable(0.0, name: 'b')]
    @guess = (@x * @weights[0]) + @weights[1]
    @loss = tw.reduce_mean((@guess - @y)**2)
    session.run(tw.global_variables_initializer)
    assert_equal 40, session.upload_dataset('rows', { @x => XS, @y => XS.map { (3 * _1) - 1 } })
  end

  # The gradient is always 2, so two steps can be worked out by hand.
  def test_each_optimizer_takes_its_steps
    {
      GradientDescentOptimizer.new(0.1) => 0.6, MomentumOptimizer.new(0.1, 0.5) => 0.5,
      MomentumOptimizer.new(0.1, 0.5, use_nesterov: true) => 0.35, AdamOptimizer.new(0.1) => 0.8,
      AdamWOptimizer.new(0.1, weight_decay: 1) => 0.62,
      AdagradOptimizer.new(0.1, initial_accumulator: 12) => 0.95 - (0.2 / Math.sqrt(20)),
      RMSPropOptimizer.new(0.1, decay: 0) => 0.8,
      AdadeltaOptimizer.new(1, rho: 0, epsilon: 5) => 1 - Math.sqrt(20 / 9r) - Math.sqrt(260 / 81r),
      GradientDescentOptimizer.new(tw.constant(0.1), clip_norm: 1) => 0.8,
      GradientDescentOptimizer.new(0.1, schedule: { warmup_steps: 2 }) => 0.7
    }.each do |optimizer, expected|
      w = tw.variable(1.0)
      step = optimizer.minimize(2 * w)
      session.run(w.initializer)
      2.times { session.run(step) }
      assert_in_delta expected, session.run(w), 1e-3, optimizer.to_proto.inspect
    end
    assert_fails(ArgumentError, /unknown option :beta.*beta1/) { AdamOptimizer.new(beta: 1) }
  end

  def test_gradients_can_be_changed_and_serve_every_session
    w = tw.variable(3.0)
    optimizer = GradientDescentOptimizer.new(1)
    pairs = optimizer.compute_gradients(w**2).map { |gradient, variable| [gradient / 4, variable] }
    step = optimizer.apply_gradients(pairs, global_step: tw.global_step)
    2.times do
      tw.session do |own|
        own.run(tw.global_variables_initializer, step)
        assert_equal [1.5, 1], own.run(w, tw.global_step)
      end
    end
  end

  def test_train_runs_with_a_block_or_without
    build_line
    step = AdamOptimizer.new(0.1).minimize(@loss)
    steps = []
    session.train('rows', step, loss: @loss, steps: 6, report_every: 2) { steps << _1.step }
    assert_equal [2, 4, 6], steps
    assert_equal 400, session.train('rows', step, loss: @loss, epochs: 200).step
    assert_close [3, -1], session.run(@weights), 1e-2
    assert_in_delta 0, session.evaluate('rows', @loss), 1e-4
  end

  def test_leaving_the_block_stops_the_training
    build_line
    step = GradientDescentOptimizer.new(0.01).minimize(@loss, global_step: tw.global_step)
    session.run(tw.global_step.initializer)
    session.train('rows', step, steps: 10**12, report_every: 1) { break }
    counts = Enumerator.produce { sleep(0.1).then { session.run(tw.global_step) } }
    assert(counts.lazy.take(600).each_cons(2).any? { |before, after| before == after })
  end

  def test_a_job_outlasts_its_session_object_and_publishes
    build_line
    job = session.start_job('rows', AdamOptimizer.new(0.1),
                            job: 'line', loss: @loss, epochs: 200, validation: { share: 0.2 },
                            publish: { model: 'line', inputs: { x: @x }, outputs: { y: @guess } })
    session.close
    Tensorweir::Client.open do |client|
      assert_equal :SUCCEEDED, client.wait_for_job(job).state
      refute_empty client.get_job('line').validation_history
      assert_close [-1, 5], client.predict('line', { x: [0, 2] })['y'], 0.05
      client.unpublish('line')
      client.close_session(job.session)
    end
  end

  def test_a_job_can_fail_or_be_cancelled
    build_line
    endless = session.start_job('rows', GradientDescentOptimizer.new(0), loss: @loss, steps: 10**12)
    assert_equal :CANCELLED, session.cancel_job(endless).state
    diverging = session.start_job('rows', GradientDescentOptimizer.new(1e9), loss: @loss, steps: 99)
    assert_refused(:out_of_range, /step/) { session.wait_for_job(diverging) }
    session.close_session(session.name)
  end

  def test_a_checkpoint_brings_the_values_back
    build_line
    session.write_variable('w', 7)
    path = session.save("ruby-#{session.name}/model", step: 3)
    session.run(tw.global_variables_initializer)
    assert_equal 3, session.restore(path).step
    assert_equal [7, 0], session.run(@weights)
  end
end
