# frozen_string_literal: true

require 'set'

module Tensorweir
  # A record of nodes, which sessions send to their server when they next need them. The server
  # infers types and shapes, so a mistake is reported by that call.
  class Graph
    # What the blocks that a thread is in say about its next node. Inside a cond or a loop, `body`
    # has the outermost one's nodes so far, and `outer_scope` is the name scope around it.
    Context = Struct.new(:scope, :device, :controls, :body, :outer_scope, :variable_scope, :reuse,
                         :initializer, keyword_init: true)
    OUTSIDE = Context.new(scope: '', device: '', controls: [], variable_scope: '').freeze
    GEM_FOLDER = File.dirname(__dir__)
    private_constant :OUTSIDE, :GEM_FOLDER

    # Each addition is the least that a server can take alone: an array with a node or with a whole
    # cond or loop, or a proc that makes a call in a session and returns such an array.
    attr_reader :additions
    # The variables, by name.
    attr_reader :variables

    # The graph to which this thread's new nodes go, unless their inputs are in another.
    def self.default = Thread.current.thread_variable_get(:tensorweir_graph) || (self.default = new)

    def self.default=(graph)
      Thread.current.thread_variable_set(:tensorweir_graph, graph)
    end

    def initialize
      @additions = []
      @variables = {}
      @sources = {}
      @taken = Set.new
      @suffixes = Hash.new(0)
      @contexts = {}
      @naming = Mutex.new
    end

    def inspect = "#<#{self.class} of #{@sources.size} nodes>"

    # Makes it this thread's default graph for the length of the block.
    def as_default
      before = Graph.default
      Graph.default = self
      yield self
    ensure
      Graph.default = before
    end

    def context = @contexts.fetch(Thread.current, OUTSIDE)

    # Changes fields of this thread's context for the length of the block.
    def with(**changes)
      before = context
      @contexts[Thread.current] = Context.new(**before.to_h, **changes)
      yield
    ensure
      before.equal?(OUTSIDE) ? @contexts.delete(Thread.current) : @contexts[Thread.current] = before
    end

    # Keeps `unique_name` from returning these.
    def reserve(names) = @naming.synchronize { @taken.merge(names.map(&:downcase)) }.then { nil }

    # `name` in the current scope, with "_1", "_2" and so on if it is taken in any letter case.
    def unique_name(name)
      base = unique = "#{context.scope}#{name}"
      @naming.synchronize do
        unique = "#{base}_#{@suffixes[base.downcase] += 1}" until @taken.add?(unique.downcase)
      end
      unique
    end

    # Adds a node under exactly this name, which should come from `unique_name`.
    def add_node(name, op, inputs, attrs = {})
      input = inputs + context.controls.map { |control| "^#{control}" }
      add([V1::NodeDef.new(name:, op:, input:, device: context.device, attr: Attrs.encode(attrs))])
      note_source(name)
    end

    # Has each session call the block, for nodes that only the server can build. The block returns
    # NodeDefs that give the results the names which they have here.
    def defer(name, &block)
      raise ArgumentError, "#{name} cannot be made inside a cond or a loop" if context.body

      additions << block
      note_source(name)
    end

    # Adds the block's nodes as one when it ends, or none of them if it raises.
    def together(&)
      nodes = []
      with(body: nodes, outer_scope: context.outer_scope || context.scope, &).tap { add(nodes) }
    end

    # Leaves every cond, loop and block of control dependencies, as a declaration must.
    def outside_blocks(&)
      with(scope: context.outer_scope || context.scope, controls: [], body: nil, outer_scope: nil, &)
    end

    # The file and line that made a node, or the node that the server made it for.
    def source_of(name)
      name = name.rpartition('/').first until name.empty? || @sources.key?(name)
      @sources[name]
    end

    private

    def add(nodes) = context.body ? context.body.concat(nodes) : additions << nodes

    def note_source(name)
      frame = caller_locations(2, 40).find { |place| !place.path.start_with?(GEM_FOLDER, '<internal') }
      @sources[name] = frame && "#{frame.path}:#{frame.lineno}"
      nil
    end
  end
end
