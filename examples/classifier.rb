# frozen_string_literal: true

# Trains an image classifier with nothing but the stubs that protoc generates. From the repository:
#
#   mkdir -p bin/ruby
#   grpc_tools_ruby_protoc -I proto --ruby_out=bin/ruby --grpc_out=bin/ruby proto/tensorweir/v1/*.proto
#   ruby -I bin/ruby examples/classifier.rb [--target HOST:PORT] [--data MNIST_FOLDER] [--epochs N]

require 'optparse'
require 'zlib'
require 'tensorweir/v1/graph_service_services_pb'

TW = Tensorweir::V1
CLASSES = 10
BATCH = 64
FILTERS = 32
HIDDEN = 128

# `pixels` and `labels` are strings with one byte for each.
Images = Struct.new(:pixels, :labels, :side, :brightest)

# Every fifth digit is held out.
def read_digits
  rows = File.readlines(File.join(__dir__, '../client/cli/data/digits.csv'))
             .map { |line| line.split(',').map(&:to_i) }
  rows.partition.with_index { |_, i| (i % 5).positive? }.map do |part|
    Images.new(part.flat_map { |row| row[0..-2] }.pack('C*'), part.map(&:last).pack('C*'), 8, 16)
  end
end

def read_idx(folder, stem)
  name = Dir.glob("*#{stem}*", base: folder).first or abort "#{folder} has no file named like #{stem}"
  bytes = File.binread(File.join(folder, name))
  name.end_with?('.gz') ? Zlib.gunzip(bytes) : bytes
end

def read_mnist(folder)
  %w[train t10k].map do |part|
    images = read_idx(folder, "#{part}-images")
    labels = read_idx(folder, "#{part}-labels")
    Images.new(images.byteslice(16..), labels.byteslice(8..), images.unpack('N4').last, 255)
  end
end

# Collects NodeDefs. Each method returns the name of the node that it adds.
class Graph
  attr_reader :nodes

  def initialize
    @nodes = []
  end

  def add(op, *inputs, name: "#{op}_#{@nodes.size}", **attrs)
    attr = attrs.to_h { |key, value| [key.to_s, attr_value(value)] }
    @nodes << TW::NodeDef.new(name: name, op: op, input: inputs, attr: attr)
    name
  end

  def shape(*sizes) = TW::TensorShapeProto.new(dim: sizes.map { |size| { size: size } })

  def ints(*values)
    tensor = TW::TensorProto.new(dtype: :DT_INT32, tensor_shape: shape(values.size), int_val: values)
    add('Const', dtype: :DT_INT32, value: tensor)
  end

  def int(value) = add('Reshape', ints(value), ints)

  def float(value)
    add('Const', dtype: :DT_FLOAT, value: TW::TensorProto.new(dtype: :DT_FLOAT, float_val: [value]))
  end

  def variable(initializer, *sizes)
    add('DeclareVariable', shape: shape(*sizes), initializer: initializer)
  end

  def biased(input, size) = add('BiasAdd', input, variable('zeros', size))

  def dense(input, from, to) = biased(add('MatMul', input, variable('he_normal', from, to)), to)

  private

  def attr_value(value)
    case value
    when Symbol then TW::AttrValue.new(type: value)
    when String then TW::AttrValue.new(text: value)
    when Array then TW::AttrValue.new(list: { i: value })
    when TW::TensorShapeProto then TW::AttrValue.new(shape: value)
    else TW::AttrValue.new(tensor: value)
    end
  end
end

# A convolution, pooling and two dense layers, with the outputs "loss" and "correct".
def model(side, brightest)
  g = Graph.new
  pixels = g.add('Placeholder', name: 'pixels', dtype: :DT_UINT8, shape: g.shape(-1, side, side, 1))
  labels = g.add('Placeholder', name: 'labels', dtype: :DT_UINT8, shape: g.shape(-1))
  labels = g.add('Cast', labels, DstT: :DT_INT64)

  x = g.add('Mul', g.add('Cast', pixels, DstT: :DT_FLOAT), g.float(1.0 / brightest))
  filter = g.variable('he_normal', 3, 3, 1, FILTERS)
  x = g.add('Conv2D', x, filter, strides: [1, 1, 1, 1], padding: 'SAME')
  x = g.add('MaxPool', x, ksize: [1, 2, 2, 1], strides: [1, 2, 2, 1], padding: 'VALID')
  features = (side / 2)**2 * FILTERS
  x = g.add('Reshape', g.add('Relu', g.biased(x, FILTERS)), g.ints(-1, features))
  logits = g.dense(g.add('Relu', g.dense(x, features, HIDDEN)), HIDDEN, CLASSES)

  g.add('Mean', g.add('SparseSoftmaxCrossEntropyWithLogits', logits, labels), g.ints(0), name: 'loss')
  hits = g.add('Equal', g.add('ArgMax', logits, g.int(1)), labels)
  g.add('Cast', hits, name: 'correct', DstT: :DT_FLOAT)
  TW::GraphDef.new(node: g.nodes)
end

# Sends the images a thousand at a time, so that no message is large.
def upload(server, session, name, images)
  size = images.side**2
  requests = (0...images.labels.bytesize).step(1000).map do |start|
    labels = images.labels.byteslice(start, 1000)
    rows = labels.bytesize
    columns = {
      'pixels' => TW::Tensor.new(shape: [rows, images.side, images.side, 1],
                                 data: images.pixels.byteslice(start * size, rows * size)),
      'labels' => TW::Tensor.new(shape: [rows], data: labels)
    }
    TW::UploadDatasetRequest.new(session: session, dataset: name, columns: columns)
  end
  server.upload_dataset(requests).rows
end

options = { target: '127.0.0.1:8500' }
OptionParser.new do |parser|
  parser.on('--target HOST:PORT', 'The server')
  parser.on('--data FOLDER', 'MNIST-format files, in place of the built-in digits')
  parser.on('--epochs N', Integer, 'By default 20 for the digits, and 4 with --data')
end.parse!(into: options)
train, test = options[:data] ? read_mnist(options[:data]) : read_digits
epochs = options[:epochs] || (options[:data] ? 4 : 20)

server = TW::GraphService::Stub.new(options[:target], :this_channel_is_insecure)
graph = model(train.side, train.brightest)
session = server.create_session(TW::CreateSessionRequest.new(graph: graph, seed: 1)).session
begin
  steps_per_epoch = upload(server, session, 'train', train).fdiv(BATCH).ceil
  upload(server, session, 'test', test)

  optimizer = { adam: { learning_rate: 0.003 },
                schedule: { warmup_steps: 50, cosine: { steps: epochs * steps_per_epoch } } }
  step = server.minimize(TW::MinimizeRequest.new(session: session, loss: 'loss', optimizer: optimizer))
  server.initialize_variables(TW::InitializeVariablesRequest.new(session: session))

  request = TW::TrainRequest.new(session: session, dataset: 'train', targets: [step.train_op],
                                 loss: 'loss', batch_size: BATCH, epochs: epochs, seed: 1,
                                 report_every: steps_per_epoch)
  server.train(request).each do |progress|
    puts format('epoch %2.0f  loss %.4f  %.1f s', progress.epochs, progress.loss, progress.seconds)
  end

  request = TW::TrainRequest.new(session: session, dataset: 'test', metrics: ['correct'], batch_size: 256)
  puts format('test accuracy: %.2f%%', 100 * server.train(request).to_a.last.overall_metrics['correct'])
ensure
  server.close_session(TW::CloseSessionRequest.new(session: session))
end
