# frozen_string_literal: true

module Tensorweir
  module Bridge
    # What the server's importer makes of a GraphFile, made ready to join a session.
    class Translation
      # The importer only makes new sessions, so this opens one for a moment.
      def initialize(client, file, roots)
        @file = file
        @roots = roots
        session = "session-#{SecureRandom.hex(8)}"
        files = { name: 'model.yaml', data: file.text.b }
        client.call(:load, session:, path: 'model.yaml', files:)
        begin
          @graph = client.call(:get_graph, session:).graph
          @nodes = client.call(:get_nodes, session:, names: roots).nodes
        ensure
          client.close_session(session)
        end
      end

      # Why one of the roots cannot run, if that is known already.
      def problem = @nodes.map(&:problem).find { |reason| !reason.empty? }
      def output_counts = @nodes.map { |node| node.outputs.size }

      # The fields of an ExtendGraphRequest. The nodes use the session's variables and constants.
      def extension(prefix)
        nodes = needed_nodes
        handles = nodes.select { |node| node.op == 'VarHandleOp' }.to_h do |node|
          [node.name, node.attr['shared_name'].s]
        end
        order_accesses(nodes, handles)
        nodes.each { |node| node.device = device_of(node) }
        rename_functions(nodes, prefix)
        graph = V1::GraphDef.new(node: nodes, library: @graph.library, versions: @graph.versions)
        { graph:, prefix:, input_map: handles.merge(@file.shared.slice(*nodes.map(&:name))) }
      end

      private

      def source_of(input) = input.delete_prefix('^').partition(':').first

      # The importer leaves the originals of the nodes that it has copied into branches.
      def needed_nodes
        needed = @roots.to_set
        @graph.node.to_a.reverse.select do |node|
          needed.merge(node.input.map { source_of(_1) }) if needed.include?(node.name)
        end.reverse
      end

      # tensor_stream reads and writes a variable in the order in which it reaches the nodes, and the
      # file has them in that order.
      def order_accesses(nodes, handles)
        last = {}
        nodes.each do |node|
          used = node.input.select { |input| handles.key?(input) }
          earlier = last.values_at(*used).compact.uniq.map { |name| "^#{name}" }
          node.input.concat(earlier - node.input.to_a)
          used.each { |handle| last[handle] = node.name }
        end
      end

      # The server knows TensorFlow's names of devices, but not those of the other evaluators.
      def device_of(node) = @file.origin_of(node.name)&.device.to_s[/(device:)?[cg]pu:\d+/i]&.prepend('/').to_s

      # A prefix does not apply to functions, and each translation calls its own the same.
      def rename_functions(nodes, prefix)
        functions = @graph.library&.function.to_a
        functions.each { |function| function.signature.name = "#{prefix}_#{function.signature.name}" }
        (nodes + functions.flat_map { |function| function.node_def.to_a }).each do |node|
          node.attr['branches']&.list&.func&.each { |branch| branch.name = "#{prefix}_#{branch.name}" }
        end
      end
    end
  end
end
