# frozen_string_literal: true

module Tensorweir
  module Bridge
    # Closes the session of a graph when the graph is reset or collected, or the process ends. Until
    # then the session is kept alive, since its expiry would lose the variables.
    module Lifetimes
      LOCK = Mutex.new

      # These are by the ids of their graphs. A finalizer may not take a lock, so it only leaves the
      # id for the next call.
      @sessions = {}
      @abandoned = Queue.new

      class << self
        # The caller holds LOCK.
        def open_session(graph)
          close_id(@abandoned.pop) until @abandoned.empty?
          close_at_exit
          options = { name: "tensor_stream-#{SecureRandom.hex(8)}", graph: Graph.new,
                      allow_soft_placement: true, **Bridge.session_options }
          ObjectSpace.define_finalizer(graph, @abandoned.method(:push))
          @sessions[id_of(graph)] = Session.new(options[:target], **options.except(:target)).keep_alive
        end

        def close(graph)
          LOCK.synchronize do
            graph.tensorweir = nil
            close_id(id_of(graph))
          end
        end

        private

        def id_of(graph) = graph.object_id
        def close_id(id) = @sessions.delete(id)&.close

        # The first handler is older than the program's own, which may still save a model, and so
        # runs after them. A handler that is older still, such as Minitest's, gets another.
        def close_at_exit
          return if @closer

          @closer = Process.pid
          at_exit do
            close_id(@sessions.keys.first) until @sessions.empty? || @closer != Process.pid
            @closer = nil
          end
        end
      end

      close_at_exit
    end
  end
end
