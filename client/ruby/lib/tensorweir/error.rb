# frozen_string_literal: true

module Tensorweir
  # A failed call. Its `code` is gRPC's status, such as :not_found or :invalid_argument.
  class Error < StandardError
    CODES = GRPC::Core::StatusCodes.constants.to_h do |name|
      [GRPC::Core::StatusCodes.const_get(name), name.downcase]
    end.freeze
    private_constant :CODES

    attr_reader :code, :details

    def self.from_number(number, details) = new(CODES.fetch(number, :unknown), details)

    def initialize(code, details)
      @code = code
      @details = details.dup.force_encoding(Encoding::UTF_8).scrub
      super("#{code.upcase}: #{@details}")
    end

    # The name of the node that the server blames, if it blames one.
    def node = details[/\bnode '([^']+)'/, 1]
  end
end
