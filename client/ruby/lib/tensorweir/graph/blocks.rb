# frozen_string_literal: true

module Tensorweir
  # The module's functions for graphs, for the blocks that apply to new nodes, and for control flow.
  module Blocks
    def graph = Graph.new
    def get_default_graph = Graph.default

    # Gives this thread an empty default graph. Sessions keep the graph that they have.
    def reset_default_graph = (Graph.default = Graph.new)

    # Puts "NAME/" before the names of new nodes.
    def name_scope(name, &) = Graph.default.with(scope: "#{Graph.default.unique_name(name)}/", &)

    # Places new nodes. The innermost block wins, and nil lets the server choose.
    def device(name, &) = Graph.default.with(device: name.to_s, &)

    # Makes new nodes run after these and those of outer blocks. nil sets those aside.
    def control_dependencies(nodes, &)
      graph = Nodes.graph_of(nodes)
      graph.with(controls: nodes ? graph.context.controls | nodes.map(&:node_name) : [], &)
    end

    # A node that runs all of these.
    def group(nodes, name: 'group')
      Nodes.graph_of(nodes).as_default { control_dependencies(nodes.flatten) { Ops.no_op(name:) } }
    end

    # What `if_true` returns if the predicate holds, and else what `if_false` returns. Each is a proc
    # that returns a value or an array of them, and whose nodes run only if it is chosen.
    def cond(predicate, if_true, if_false, name: 'cond')
      structure(Nodes.graph_of(predicate), name) do |graph, node|
        chooser = Nodes.convert(predicate)
        results = { then: if_true, else: if_false }.map do |scope, branch|
          raise TypeError, "a branch must be a proc, not #{branch.inspect}" unless branch.respond_to?(:call)

          body(graph, "#{node}/#{scope}/") { branch_values(branch.call) }
        end
        first, second = results.map { |result| [result].flatten }
        check_counts("the branches of #{node} give", first, second)
        graph.add_node(node.name, 'Cond', [chooser, *first, *second].map(&:name))
        results.first.is_a?(Array) ? node.outputs(first.size) : node.output
      end
    end

    # Replaces the values by `step.call(*values)` while `condition.call(*values)` holds, and returns
    # the last ones.
    def while_loop(condition, step, values, name: 'while')
      structure(Nodes.graph_of(values), name) do |graph, node|
        firsts = values.map { |value| Nodes.convert(value) }
        inputs = body(graph, "#{node}/") do
          current = firsts.map { |first| Nodes.apply('LoopVariable', [first], '_').output }
          more = Nodes.convert(condition.call(*current))
          following = Array(step.call(*current))
          check_counts("#{node} takes and gives", current, following)
          [more, *current, *following.zip(current).map { |value, like| Nodes.convert(value, like) }]
        end
        graph.add_node(node.name, 'Loop', inputs.map(&:name))
        node.outputs(values.size)
      end
    end

    private

    def structure(graph, name)
      node = Node.new(graph, graph.unique_name(name))
      graph.as_default { graph.together { yield graph, node } }
    end

    # The Cond or Loop node takes the outer control inputs, and with it the whole body waits.
    def body(graph, scope, &) = graph.with(scope:, controls: [], &)

    # A node is run for its effect. It gives true, as nil does.
    def branch_values(result)
      return result.map { |value| Nodes.convert(value) } if result.is_a?(Array)
      return Nodes.convert(result) unless result.nil? || result.instance_of?(Node)

      control_dependencies([result].compact) { Nodes.constant(true) }
    end

    def check_counts(subject, first, second)
      raise ArgumentError, "#{subject} #{first.size} and #{second.size} values" if first.size != second.size
    end
  end
end
