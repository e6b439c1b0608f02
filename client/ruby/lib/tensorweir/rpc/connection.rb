# frozen_string_literal: true

module Tensorweir
  # The channel to a server. It adds the headers to each call, and raises failures as Error.
  class Connection
    # Without a pool of its own, a channel would share its socket with every other client.
    CHANNEL_ARGS = {
      'grpc.max_receive_message_length' => -1, 'grpc.use_local_subchannel_pool' => 1
    }.freeze
    MAX_ROUTE_BYTES = 256
    private_constant :CHANNEL_ARGS, :MAX_ROUTE_BYTES

    attr_reader :target

    def initialize(target, token, credentials)
      @target = target
      token = (token || credentials.token).strip
      # gRPC would refuse it too, but with the token in its message.
      raise ArgumentError, 'a token must be printable ASCII' if token.b.match?(/[^ -~]/)

      @headers = token.empty? ? {} : { 'authorization' => "Bearer #{token}" }
      address = target.sub(%r{\Agrpcs?://}, '')
      @channel = GRPC::Core::Channel.new(address, CHANNEL_ARGS.dup, credentials.for_channel(target))
      @stub = V1::GraphService::Stub.new(address, nil, channel_override: @channel)
    end

    # Makes a call, whose `request` may be a stream of messages. A stream of replies goes to the
    # block, and is cancelled if the block leaves early. A proxy chooses the server by `route`.
    def call(method, request, route = nil, &block)
      raise Error.new(:failed_precondition, 'this session or client is closed') if closed?

      operation = @stub.public_send(method, request, metadata: metadata(route), return_op: true)
      block ? operation.execute.each(&block) : operation.execute
    rescue GRPC::BadStatus => e
      raise error_of(e, method), cause: nil
    ensure
      operation&.cancel
    end

    def close
      @channel&.close
      @channel = nil
    end

    def closed? = @channel.nil?

    # The default would show the token.
    def inspect = "#<#{self.class} #{target}>"

    private

    def metadata(route)
      return @headers.dup unless route

      # The route has only to be the same in each client, and a header cannot hold every name.
      @headers.merge('tensorweir-session' => route.b[0, MAX_ROUTE_BYTES].gsub(/[^!-~]/, '_'))
    end

    def error_of(status, method)
      if status.is_a?(GRPC::Unimplemented) && status.details.empty?
        return Error.new(:unimplemented, "the server at #{target} has no call #{method}")
      end

      place = status.is_a?(GRPC::Unavailable) ? "the server at #{target}: " : ''
      Error.from_number(status.code, place.b + status.details.b)
    end
  end
end
