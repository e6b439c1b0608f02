# frozen_string_literal: true

module Tensorweir
  # Layers and losses, with the names and the arguments of tensor_stream's `nn`.
  module NN
    class << self
      %i[relu relu6 elu selu leaky_relu softplus sigmoid tanh softmax log_softmax bias_add l2_loss
         l2_normalize].each do |op|
        define_method(op) { |*inputs, **options| Ops.public_send(op, *inputs, **options) }
      end

      # Keeps each element with the probability `keep_prob`, and scales it up to keep the mean.
      def dropout(input, keep_prob, noise_shape: nil, seed: nil, name: nil)
        Ops.dropout(input, 1.0 - keep_prob, [noise_shape].compact, seed:, name:)
      end

      def conv2d(input, filter, strides, padding, name: nil)
        Ops.conv2d(input, filter, padding.upcase, strides, name:)
      end

      def embedding_lookup(tables, ids, name: nil) = Ops.embedding_lookup([tables].flatten(1), ids, name:)

      # These three give a loss for each row, or for the sigmoid each element.
      def softmax_cross_entropy_with_logits(labels:, logits:, name: nil)
        Ops.softmax_cross_entropy_with_logits(logits, labels, name:).first
      end

      def sparse_softmax_cross_entropy_with_logits(labels:, logits:, name: nil)
        Ops.sparse_softmax_cross_entropy_with_logits(logits, labels, name:).first
      end

      def sigmoid_cross_entropy_with_logits(labels:, logits:, name: nil)
        Ops.sigmoid_cross_entropy_with_logits(logits, labels, name:)
      end
    end
  end
end
