# frozen_string_literal: true

require_relative 'support'

# The server of this test wants TLS and a token. The working folder has the certificates.
class AccessTest < GemTest
  def trusting(**files) = Tensorweir::Credentials.new(tls_ca: 'ca.pem', **files)
  def tenant(...) = Tensorweir::Client.open(...).then { _1.call(:get_usage).tenants.first.tenant }

  def test_a_token_says_who_calls
    assert_equal 'lab', tenant(token: 'secret', credentials: trusting)
    assert_refused(:unauthenticated, /token/) { tenant(token: 'wrong', credentials: trusting) }
  end

  def test_a_token_file_as_people_save_it
    (folder / 'token').write("\uFEFF# Mine\r\n\r\n secret \r\n")
    assert_equal 'lab', tenant(credentials: trusting(token_file: folder / 'token'))
  end

  def test_the_environment_has_the_defaults
    ENV.update('TENSORWEIR_TLS_CA' => 'ca.pem', 'TENSORWEIR_TOKEN' => 'secret')
    assert_equal 'lab', tenant("grpcs://#{ENV.fetch('TENSORWEIR_TARGET')}")
  ensure
    ENV.update('TENSORWEIR_TLS_CA' => nil, 'TENSORWEIR_TOKEN' => nil)
  end

  def test_a_server_that_is_not_trusted_is_named
    stranger = Tensorweir::Credentials.new(tls_ca: 'self_signed.pem')
    assert_refused(:unavailable, /the server at 127.0.0.1/) { tenant(token: 'secret', credentials: stranger) }
  end

  def test_the_token_is_never_shown
    refute_includes Tensorweir::Client.new(token: 'secret').inspect, 'secret'
    refute_includes assert_raises(ArgumentError) { tenant(token: "secret\nx") }.message, 'secret'
  end

  def test_wrong_files_are_named
    (folder / 'empty').write('')
    assert_fails(ArgumentError, /empty is not a PEM/) { tenant(credentials: trusting(tls_ca: folder / 'empty')) }
    assert_fails(ArgumentError, /empty has no token/) { tenant(credentials: trusting(token_file: folder / 'empty')) }
    assert_fails(ArgumentError, /go together/) { trusting(tls_cert: 'lab.pem') }
  end
end
