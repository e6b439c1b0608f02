# frozen_string_literal: true

require_relative 'support'

class ModelsTest < GemTest
  POINTS = { 'left' => [-2, 0], 'right' => [2, 0], 'up' => [0, 2] }.freeze

  # A network that knows nothing yet, as a SavedModel.
  def export_network
    x = tw.placeholder(:float32, shape: [nil, 2], name: 'x')
    hidden = tw.tanh(x.dot(tw.get_variable('hidden', shape: [2, 8])))
    logits = tw.identity(hidden.dot(tw.get_variable('head', shape: [8, 3])), name: 'logits')
    session.run(tw.global_variables_initializer)
    session.export(folder / 'network', inputs: { x: }, outputs: { logits: })
    folder / 'network'
  end

  def write_table
    random = Random.new(1)
    rows = POINTS.cycle(30).map { |side, point| [*point.map { _1 + random.rand - 0.5 }, side] }
    (folder / 'points.csv').tap { _1.write("a,b,side\n#{rows.map { |row| row.join(',') }.join("\n")}") }
  end

  def touch(*names) = names.each { |name| (folder / name).tap { _1.parent.mkpath }.write('') }
  def sent(path) = Tensorweir::ModelFiles.new(folder / path).manifest.keys.sort

  def test_it_is_the_installed_gem
    assert Gem.loaded_specs.fetch('tensorweir').full_gem_path.start_with?(ENV.fetch('GEM_HOME'))
  end

  def test_it_fine_tunes_a_model_and_calls_it
    Tensorweir::Client.open do |client|
      job = client.fine_tune(export_network, write_table, publish: 'sides', epochs: 40, seed: 1,
                                                          examples: { features: 'a,b', label: :side, missing: :skip })
      seen = []
      assert_equal :SUCCEEDED, client.wait_for_job(job) { seen << _1.step }.state
      assert_equal job.total_steps, seen.last
      input = client.list_models.find { _1.model == 'sides' }.signatures['serving_default'].inputs.keys.first
      assert_equal POINTS.keys, client.predict('sides', { input => POINTS.values })['label']
      client.unpublish('sides')
      client.close_session(job.session)
    end
  end

  def test_chunked_predictions
    x = tw.placeholder(:int64, shape: [])
    session.publish('count', inputs: { x: }, outputs: { all: tw.range(x) })
    assert (0...300_000).to_a.eql?(session.predict('count', { x: 300_000 }, chunked: true)['all'])
    session.unpublish('count')
  end

  def test_a_loaded_model_can_be_built_on_and_trained
    path = export_network
    expected = session.run('logits', feed_dict: { x: [[1, 2]] })
    Tensorweir::Session.load(path) do |loaded|
      assert_equal 'SavedModel', loaded.describe.format
      assert_close expected, loaded.run(loaded.tensor('logits') * 1, feed_dict: { x: [[1, 2]] })
      loaded.load_dataset('points', write_table, features: 'a,b', label: 'side')
      names = loaded.add_loss
      columns = { x: 'features', names.labels => 'labels' }
      step = Tensorweir::Train::AdamOptimizer.new(0.1).minimize(loaded.tensor(names.loss))
      loaded.train('points', step, columns:, epochs: 20)
      assert_equal 1, loaded.evaluate('points', names.accuracy, columns:)
    end
  end

  def test_an_export_replaces_nothing_and_leaves_nothing_after_a_failure
    path = export_network
    assert_fails(Errno::EEXIST, /new path/) { session.export(path) }
    assert_refused(:not_found, /absent/) { session.export(folder / 'other', outputs: 'absent') }
    assert_equal [path], folder.children
  end

  def test_a_refusal_in_the_middle_of_an_upload_is_the_servers
    (folder / 'large.pb').write('x' * 20_000_000)
    assert_refused(:already_exists, /#{session.name}/) do
      Tensorweir::Session.load(export_network.tap { FileUtils.cp(folder / 'large.pb', _1) }, name: session.name)
    end
    assert_fails(Errno::ENOENT, /absent.csv/) { session.fine_tune(folder / 'network', folder / 'absent.csv') }
  end

  def test_only_a_models_own_files_are_sent
    touch(*%w[bert/config.json bert/model.safetensors bert/vocab.txt bert/1_Pooling/config.json
              bert/pytorch_model.bin bert/.cache/x.json home/notes.json home/weights.bin
              home/a.index home/a.data-00000-of-00001 home/ab.index])
    (folder / 'home/net.onnx').binwrite("\x08\x07\x0a\x08location\x12\x0bweights.bin")
    assert_equal %w[1_Pooling/config.json config.json model.safetensors vocab.txt].map { "bert/#{_1}" }, sent('bert')
    assert_equal %w[home/net.onnx home/weights.bin], sent('home/net.onnx')
    assert_equal %w[home/a.data-00000-of-00001 home/a.index], sent('home/a')
  end

  def test_a_link_may_lead_to_the_cache_but_not_elsewhere
    touch('blobs/1', 'blobs/2', 'private/key', 'snapshot/tokenizer.json')
    File.symlink('../blobs/1', folder / 'snapshot/config.json')
    File.symlink('../blobs/2', folder / 'snapshot/model.safetensors')
    assert_equal 3, sent('snapshot').size
    File.symlink('../private/key', folder / 'snapshot/vocab.txt')
    assert_fails(Errno::EACCES, /vocab.txt leads out/) { sent('snapshot') }
  end
end
