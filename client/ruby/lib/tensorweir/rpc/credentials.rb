# frozen_string_literal: true

module Tensorweir
  # What a client shows to a server, and whom it trusts. Each setting is the path of a file.
  #
  # Any of the `tls_` settings turns TLS on, as a target with "grpcs://" does. `tls_ca` has the
  # authorities that may sign the server's certificate, in place of the usual ones.
  class Credentials
    # Reads the variables TENSORWEIR_TOKEN_FILE, TENSORWEIR_TLS_CA and so on.
    def self.from_environment
      paths = %i[token_file tls_ca tls_cert tls_key].to_h do |name|
        [name, ENV.fetch("TENSORWEIR_#{name.upcase}", '')]
      end
      new(**paths.reject { |_, path| path.empty? })
    end

    def initialize(token_file: nil, tls_ca: nil, tls_cert: nil, tls_key: nil)
      raise ArgumentError, 'tls_cert and tls_key go together' if tls_cert.nil? != tls_key.nil?

      @token_file = token_file
      @pem_files = [tls_ca, tls_key, tls_cert]
    end

    # The first token in `token_file`, or without that file the one in TENSORWEIR_TOKEN.
    def token
      return ENV.fetch('TENSORWEIR_TOKEN', '') unless @token_file

      lines = read(@token_file).lines.map(&:strip)
      lines.find { |line| !line.empty? && !line.start_with?('#') } or
        raise ArgumentError, "#{@token_file} has no token"
    end

    def for_channel(target)
      return :this_channel_is_insecure unless @pem_files.any? || target.start_with?('grpcs://')

      GRPC::Core::ChannelCredentials.new(*@pem_files.map { |path| path && read_pem(path) })
    end

    private

    def read(path) = File.read(path, mode: 'r:BOM|UTF-8').encode(Encoding::UTF_8).scrub

    def read_pem(path)
      text = read(path)
      text.include?('-----BEGIN ') ? text : raise(ArgumentError, "#{path} is not a PEM file")
    end
  end
end
