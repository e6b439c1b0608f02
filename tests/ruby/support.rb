# frozen_string_literal: true

require 'minitest/autorun'
require 'tensorweir'
require 'tmpdir'

# Gives each test an empty graph, a session and a folder. test_ruby_gem.py starts the server.
class GemTest < Minitest::Test
  def setup = tw.reset_default_graph

  def teardown
    @session&.close
    FileUtils.remove_entry(@folder) if @folder
  end

  def tw = Tensorweir
  def session = @session ||= tw.session(seed: 1)
  def folder = @folder ||= Pathname(Dir.mktmpdir)

  def assert_close(expected, actual, delta = 1e-5)
    expected, actual = [expected, actual].map { |value| Tensorweir::Values.flatten(value) }
    assert_equal expected.first, actual.first
    expected.last.zip(actual.last) { |pair| assert_in_delta(*pair, delta) }
  end

  def assert_fails(type, pattern, &) = assert_match(pattern, assert_raises(type, &).message)

  def assert_refused(code, pattern, &)
    error = assert_raises(Tensorweir::Error, &)
    assert_equal code, error.code, error.message
    assert_match pattern, error.message
  end
end
