# frozen_string_literal: true

module Tensorweir
  # The optimizers. training.proto gives the settings of each, and their defaults.
  module Train
    # A rule for moving variables against their gradients.
    class Optimizer
      SHARED = %i[schedule clip_norm global_clip_norm].freeze
      private_constant :SHARED

      # The learning rate is a number or a scalar tensor. Besides its own settings, each optimizer
      # takes `clip_norm`, `global_clip_norm` and a `schedule` such as `{cosine: {steps: 1000}}`.
      def initialize(learning_rate = nil, **settings)
        tensor = learning_rate if learning_rate.is_a?(Tensor)
        own = { learning_rate: (learning_rate unless tensor), **settings.except(*SHARED) }
        fields = { self.class::KIND => own, learning_rate_tensor: tensor, **settings.slice(*SHARED) }
        @proto = Messages.build(V1::Optimizer, fields)
      end

      def to_proto = @proto

      # A node that takes one step over `var_list`, or over all the trainable variables that the loss
      # depends on. `freeze` has patterns for the names of variables to leave alone.
      def minimize(loss, var_list: [], global_step: nil, freeze: [], name: 'train')
        step(:minimize, loss.graph, name, { loss:, variables: var_list, global_step:, freeze: })
      end

      # Pairs of a gradient and its variable.
      def compute_gradients(loss, var_list: nil)
        var_list ||= loss.graph.variables.values.select(&:trainable?)
        Tensorweir.gradients(loss, var_list).zip(var_list)
      end

      # A node that takes one step with pairs of a gradient and its variable.
      def apply_gradients(pairs, global_step: nil, name: 'train')
        updates = pairs.map { |gradient, variable| { gradient:, variable: } }
        step(:apply_gradients, Nodes.graph_of(pairs), name, { updates:, global_step: })
      end

      private

      def step(method, graph, name, fields)
        name = graph.unique_name(name)
        controls = graph.context.controls
        graph.defer(name) do |session|
          made = session.call(method, optimizer: to_proto, name: "#{name}/step", **fields).train_op
          [V1::NodeDef.new(name:, op: 'NoOp', input: [made, *controls].map { |node| "^#{node}" })]
        end
        Node.new(graph, name)
      end
    end

    # Subtracts the learning rate times the gradient.
    class GradientDescentOptimizer < Optimizer
      KIND = :sgd
    end

    # Gradient descent along a running sum of the gradients.
    class MomentumOptimizer < Optimizer
      KIND = :momentum

      def initialize(learning_rate = nil, momentum = nil, use_nesterov: false, **settings)
        super(learning_rate, momentum:, nesterov: use_nesterov, **settings)
      end
    end

    # Takes `beta1`, `beta2` and `epsilon`.
    class AdamOptimizer < Optimizer
      KIND = :adam
    end

    # Takes Adam's settings, `weight_decay` and `epsilon_after_correction`.
    class AdamWOptimizer < Optimizer
      KIND = :adamw
    end

    # Takes `rho` and `epsilon`.
    class AdadeltaOptimizer < Optimizer
      KIND = :adadelta
    end

    # Takes `initial_accumulator`.
    class AdagradOptimizer < Optimizer
      KIND = :adagrad
    end

    # Takes `decay`, `momentum`, `epsilon` and `centered`.
    class RMSPropOptimizer < Optimizer
      KIND = :rmsprop
    end
  end
end
