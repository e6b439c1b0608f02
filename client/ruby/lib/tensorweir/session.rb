# frozen_string_literal: true

require_relative 'session_models'
require_relative 'session_training'

module Tensorweir
  # A graph's copy on a server, with its variables. Each call first sends the graph's new nodes.
  class Session < Client
    include SessionModels
    include SessionTraining

    # After any other error, the server may yet take the same nodes.
    REFUSALS = %i[invalid_argument unimplemented not_found already_exists].freeze
    private_constant :REFUSALS

    attr_reader :name, :graph

    # Opens a model of any format, with a graph of its own. The `options` are LoadRequest's. The
    # files are sent from here, unless they are `on_server`, in its data folder.
    def self.load(path, target = nil, **options, &)
      self.open(target, graph: Graph.new, model: path, **options, &)
    end

    # The `options` are CreateSessionRequest's. With `attach`, it joins the open session called
    # `name`. `close` leaves such a session open on the server, and a durable one too.
    def initialize(target = nil, graph: Graph.default, name: nil, attach: false, token: nil,
                   credentials: nil, **options)
      raise ArgumentError, 'attach needs the name of a session' if attach && !name

      super(target, token:, credentials:)
      @graph = graph
      # A proxy routes by the name, so it must be known before the first call.
      @name = name || "session-#{SecureRandom.hex(8)}"
      @sent = 0
      @sending = Mutex.new
      @dtypes = {}
      attach ? reserve_names : create(**options)
    rescue StandardError
      @connection&.close
      raise
    end

    # Frees the session's variables and data sets. Closing it again does nothing.
    def close
      transmit(:close_session, V1::CloseSessionRequest.new(session: name), name) if @is_owned
    rescue Error => e
      # This must not hide the error that a lost server has caused already.
      raise unless %i[not_found unavailable].include?(e.code)
    ensure
      @is_owned = false
      @keep_alive&.stop
      super
    end

    # Keeps the session from expiring until it is closed or this process ends, and returns it.
    def keep_alive = tap { @keep_alive ||= KeepAlive.new(@connection, name) }

    def inspect = "#<#{self.class} #{name} at #{target}>"

    # As Client#call, for this session.
    def call(method, **fields, &)
      sync
      super
    end

    # The value of a tensor, or of several, which may be in nested arrays and hashes. A string is a
    # tensor's name, and a node is run and gives nil. Feeds are converted to their tensors' types.
    # `chunked` lets the result be larger than a message. The `options` are RunRequest's.
    def run(*fetches, feed_dict: {}, chunked: false, **options)
      fetches = fetches.first if fetches.size == 1
      leaves = []
      map_leaves(fetches) { |fetch| leaves << fetch }
      initializers, leaves = leaves.partition { |fetch| fetch.is_a?(VariablesInitializer) }
      initializers.each { |node| call(:initialize_variables, variables: node.variables) }
      outputs = run_leaves(leaves, chunked, { **options, feeds: feeds(feed_dict), raw: true })
      map_leaves(fetches) { |fetch| outputs[name_of(fetch)] if value?(fetch) }
    end

    # A tensor of the server's graph, such as a loaded model's output, to build more on.
    def tensor(name)
      node, index = find(name)
      Tensor.new(graph, "#{node.node.name}:#{index}")
    end

    def dtype(tensor) = element_type(tensor).name

    # What the server has inferred. nil is an unknown size or rank.
    def shape(tensor) = Values.from_shape_proto(output_info(tensor).shape)

    def list_variables = call(:list_variables).variables.to_a

    # Unlike a plain fetch, it takes a value of any size.
    def read_variable(variable)
      chunks = []
      call(:read_variable, variable:, raw: true) { |chunk| chunks << chunk }
      Values.join(chunks)
    end

    # Replaces a value of any size, wholly or not at all.
    def write_variable(variable, value)
      shape, elements = Values.flatten(value)
      requests = Values.row_chunks(elements, variable_type(variable)).map.with_index do |part, index|
        chunk = { shape: (shape if index.zero?), elements: part }
        message(V1::WriteVariableRequest, { variable:, chunk: })
      end
      transmit(:write_variable, requests, name)
      nil
    end

    # Sends the graph's new nodes. If some are refused, it keeps the rest and raises once.
    def sync
      return if @sending.owned?

      @sending.synchronize do
        batches = graph.additions.drop(@sent).chunk_while { |*pair| pair.none?(Proc) }
        refusal = batches.filter_map { |batch| send_batch(batch) }.first
        raise refusal if refusal
      end
    end

    private

    def create(model: nil, **options)
      model ? load_model(model, **options) : call_once(:create_session, V1::CreateSessionRequest, options)
      @is_owned = !options[:durable]
    end

    # Makes a call without sending the graph.
    def call_once(method, type, fields) = transmit(method, message(type, fields), name)

    def reserve_names
      graph.reserve(call_once(:get_nodes, V1::GetNodesRequest, {}).nodes.map { _1.node.name })
    end

    def message(type, fields)
      fields = { session: name, **fields } if type.descriptor.lookup('session')
      Messages.build(type, fields) { |node| name_of(node) }
    end

    def route_of(_request) = name

    def transmit(...)
      super
    rescue Error => e
      source = e.node && graph.source_of(e.node)
      raise source ? Error.new(e.code, "#{e.details}\n  The node was made at #{source}") : e, cause: nil
    end

    # Returns the first refusal, if there is one.
    def send_batch(batch)
      refusal = refusal_of(batch)
      return batch.filter_map { |addition| send_batch([addition]) }.first if refusal && batch.size > 1

      @sent += batch.size
      refusal
    end

    def refusal_of(batch)
      nodes = batch.flat_map { |addition| addition.is_a?(Proc) ? addition.call(self) : addition }
      call_once(:extend_graph, V1::ExtendGraphRequest, { graph: V1::GraphDef.new(node: nodes) })
      nil
    rescue Error => e
      REFUSALS.include?(e.code) ? e : raise
    rescue ArgumentError, TypeError => e
      e
    end

    def run_leaves(leaves, chunked, fields)
      fetches, targets = leaves.map { |leaf| [leaf, name_of(leaf)] }.partition { value?(_1.first) }
      sync
      return {} if leaves.empty?

      fields = { **fields, fetches: fetches.map(&:last), targets: targets.map(&:last) }
      outputs_of(:run, message(V1::RunRequest, fields), chunked)
    end

    def map_leaves(value, &)
      case value
      when Array then value.map { |item| map_leaves(item, &) }
      when Hash then value.transform_values { |item| map_leaves(item, &) }
      else yield value
      end
    end

    def value?(fetch) = fetch.is_a?(Tensor) || !fetch.is_a?(Node)

    def name_of(item)
      return item.to_s if item in String | Symbol
      raise TypeError, "expected a tensor, a node or a name, got #{item.inspect}" unless item in Node
      raise ArgumentError, "#{item.name} is not in this session's graph" if item.graph != graph

      item.name
    end

    def feeds(feed_dict)
      feed_dict.to_h do |tensor, value|
        dtype = element_type(tensor)
        begin
          [name_of(tensor), Values.to_tensor(value, dtype)]
        rescue ArgumentError => e
          raise ArgumentError, "the feed for #{name_of(tensor)}: #{e.message}", cause: nil
        end
      end
    end

    def element_type(tensor) = @dtypes[name_of(tensor)] ||= DType.from_proto(output_info(tensor).dtype)

    # A handle stands for its variable.
    def variable_type(variable)
      dtype = element_type(variable)
      return dtype unless dtype.name == :resource

      DType.from_proto(find(variable).first.node.attr['dtype'].type)
    end

    def output_info(tensor) = find(tensor).then { |node, index| node.outputs[index] }

    # The tensor's node, and which of its outputs it is.
    def find(tensor)
      node = call(:get_nodes, names: name_of(tensor)).nodes.first
      # In a graph of tensor_stream's or of ONNX's, a colon can be a part of the node's name.
      index = name_of(tensor)[/\A#{Regexp.escape(node.node.name)}:(\d+)\z/, 1].to_i
      return [node, index] if index < node.outputs.size

      raise ArgumentError, "#{node.node.name} has no output numbered #{index}"
    end
  end
end
