# frozen_string_literal: true

module Tensorweir
  # Keeps a session from expiring for as long as this process lives, which a pin would outlast. The
  # server counts a session as used while a RunStream that names it is open.
  class KeepAlive
    RETRY_SECONDS = 1
    private_constant :RETRY_SECONDS

    def initialize(connection, session)
      @connection = connection
      @session = session
      @lock = Mutex.new
      @thread = Thread.new { sleep(RETRY_SECONDS) while hold }
    end

    def stop
      @lock.synchronize do
        @is_stopped = true
        @requests&.close
      end
      @thread.join(RETRY_SECONDS)
      nil
    end

    private

    # Returns whether the stream should be opened again, as after a proxy has cut it off.
    def hold
      requests = Queue.new << V1::RunRequest.new(session: @session)
      @lock.synchronize { @is_stopped ? (return false) : @requests = requests }
      stream = Enumerator.produce { requests.pop or raise StopIteration }
      @connection.call(:run_stream, stream, @session) { nil }
      !@is_stopped
    rescue Error
      !@is_stopped
    ensure
      requests.close
    end
  end
end
