# frozen_string_literal: true

module Tensorweir
  # The module's functions for variables and their initializers.
  module Variables
    # A new variable, whose first value is `value`: a literal, a tensor or an Initializer.
    def variable(value, name: 'Variable', **options)
      graph = Nodes.graph_of(value)
      Variable.new(graph, graph.outside_blocks { graph.unique_name(name) }, value, **options)
    end

    # Makes the variable of this name, or returns it if the variable scope says to reuse it. Name
    # scopes do not apply, so that the name is the same each time that it is asked for.
    def get_variable(name, initializer: nil, **options)
      graph = Graph.default
      name = "#{graph.context.variable_scope}#{name}"
      found = graph.variables[name]
      return reused_variable(found, **options.slice(:shape, :dtype)) if found
      raise ArgumentError, "there is no variable #{name} to reuse" if graph.context.reuse == true

      initial = [initializer, graph.context.initializer, Initializer.new('')].compact.first
      # A literal number says nothing of the type, and a variable is usually one to train.
      options[:dtype] ||= :float32 if initial.is_a?(Numeric)
      Variable.new(graph, name, initial, **options)
    end

    # Puts "NAME/" before the names that `get_variable` is given, and opens a name scope. With
    # `reuse: true` the variables must exist, and with `reuse: :auto` they may.
    def variable_scope(name, reuse: nil, initializer: nil, &block)
      graph = Graph.default
      changes = { variable_scope: "#{graph.context.variable_scope}#{name}/", reuse:, initializer: }
      name_scope(name) { graph.with(**changes.compact, &block) }
    end

    # The default graph's int64 count of steps, which is made on first use.
    def global_step
      Graph.default.variables['global_step'] ||
        Variable.new(Graph.default, 'global_step', 0, dtype: :int64, trainable: false)
    end

    def global_variables = Graph.default.variables.values
    def trainable_variables = global_variables.select(&:trainable?)

    # It leaves alone the variables whose values a loaded model brought.
    def global_variables_initializer = VariablesInitializer.new(Graph.default, [])

    def variables_initializer(variables)
      variables.empty? ? group([]) : VariablesInitializer.new(Nodes.graph_of(variables), variables)
    end

    def assign(variable, value) = variable.assign(value)
    def assign_add(variable, value) = variable.assign_add(value)
    def assign_sub(variable, value) = variable.assign_sub(value)

    def zeros_initializer = Initializer.new(:zeros)
    def ones_initializer = Initializer.new(:ones)
    def glorot_uniform_initializer(seed: nil) = Initializer.new(:glorot_uniform, seed:)

    # A first value is broadcast to its variable's shape, so it serves as it is.
    def constant_initializer(value) = value

    def random_uniform_initializer(minval: 0, maxval: 1, seed: nil)
      Initializer.new(:uniform, minval:, maxval:, seed:)
    end

    def random_normal_initializer(mean: 0, stddev: 1, seed: nil)
      Initializer.new(:normal, mean:, stddev:, seed:)
    end

    private

    def reused_variable(variable, shape: nil, dtype: nil)
      unless variable.graph.context.reuse
        raise ArgumentError, "the variable #{variable} exists; share it with variable_scope(reuse: true)"
      end

      { shape: [variable.declared_shape, shape],
        type: [variable.declared_dtype, dtype && DType[dtype].name] }.each do |what, (own, asked)|
        raise ArgumentError, "#{variable} has the #{what} #{own}, not #{asked}" if own && asked && own != asked
      end
      variable
    end
  end
end
