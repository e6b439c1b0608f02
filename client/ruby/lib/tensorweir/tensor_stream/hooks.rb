# frozen_string_literal: true

require 'fileutils'
require 'yaml'

module Tensorweir
  # These are the changes that the bridge makes to tensor_stream's own classes.
  module Bridge
    # tensor_stream evaluates fetch by fetch, and the server must see a whole run at once.
    module WholeRuns
      def run(*fetches)
        return super unless @evaluator_classes.first == TensorStream::Evaluator::TensorweirEvaluator

        options = fetches.last.is_a?(Hash) ? fetches.pop : {}
        @last_session_context = {
          _options: options.merge(@evaluator_options, log_device_placement: @log_device_placement),
          profile: { step: 0, operations: {} }
        }
        results = Run.new(self, @last_session_context).call(fetches)
        fetches.size == 1 ? results.first : results
      end
    end

    # A node that is changed in place outdates what has been translated of its graph.
    module Edits
      %i[inputs= set_input set_option breakpoint=].each do |edit|
        define_method(edit) do |*arguments|
          graph.tensorweir&.forget_programs
          super(*arguments)
        end
      end
    end

    # tensor_stream 1.0.9 passes these options as a hash, which Ruby 3 does not take for keywords.
    module KeywordConstants
      def cons(value, options = {}) = TensorStream.constant(value, **options)
      def i_cons(value, options = {}) = TensorStream.constant(value, **options, internal: true)
    end

    # Its loader of graphs gives YAML.safe_load the positional arguments that Psych 4 has dropped.
    module PositionalYaml
      def self.safe_load(text, classes, symbols, aliases)
        YAML.safe_load(text, permitted_classes: classes, permitted_symbols: symbols, aliases:)
      end
    end

    TensorStream::Graph.attr_accessor(:tensorweir) # It is the RemoteGraph, once the graph has run.
    TensorStream::Session.prepend(WholeRuns)
    TensorStream::Operation.prepend(Edits)
    TensorStream::OpHelper.prepend(KeywordConstants)
    TensorStream::YamlLoader.const_set(:YAML, PositionalYaml)
  end
end
