# frozen_string_literal: true

module Tensorweir
  module Bridge
    # The nodes that some fetches need, in the order in which tensor_stream would evaluate them.
    class Subgraph
      attr_reader :nodes

      # A group's inputs may be nested, and an input that was left out is nil. So is the inverse of a
      # permutation that was left out, which the gradient of a transpose has.
      def self.inputs_of(node)
        inputs = node.inputs.flatten.compact.map(&:op)
        inputs.reject { |input| input.operation == :invert_permutation && input.inputs.none? }
      end

      def initialize(fetches)
        @fetches = fetches
        @nodes = walk { |node| Subgraph.inputs_of(node) }.keys
        @certain = walk { |node| Subgraph.inputs_of(node).then { node.operation == :case ? _1.take(1) : _1 } }
      end

      # Whether the node runs whichever branches are taken.
      def certain?(node) = @certain.key?(node)

      private

      # It goes depth first, and does not recurse, since an unrolled network can be very deep.
      def walk
        done = {}.compare_by_identity
        path = [[nil, @fetches.dup]]
        until path.empty?
          node, waiting = path.last
          following = waiting.shift
          if following.nil?
            done[node] = true if path.pop.first
          elsif !done.key?(following)
            path << [following, yield(following)]
          end
        end
        done
      end
    end
  end
end
