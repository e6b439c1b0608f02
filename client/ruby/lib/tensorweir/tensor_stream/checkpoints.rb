# frozen_string_literal: true

require 'yaml'
require 'zlib'

module Tensorweir
  module Bridge
    # The files of tensor_stream's Saver. They store no types, so a variable's elements are packed in
    # the type that it declares, whichever the server computes in.
    module Checkpoints
      class << self
        def save(remote, path, nodes)
          variables = nodes.to_h do |node|
            name = node.options[:var_name]
            raise TensorStream::ValueError, "variable #{name} is not initialized" unless remote.value?(name)

            shape, elements = Values.flatten(remote.read(name))
            data = Zlib::Deflate.deflate(pack(elements, node.data_type))
            [name, { 'shape' => shape, 'data' => [data].pack('m0') }]
          end
          write_whole(path, { 'variables' => variables }.to_yaml)
        end

        # Variables that the file lacks are left alone.
        def restore(remote, path, graph, names)
          stored = YAML.safe_load_file(path, permitted_classes: [Symbol], aliases: true)
          stored = stored.fetch('variables').slice(*names)
          variables = graph.get_collection(TensorStream::GraphKeys::GLOBAL_VARIABLES)
          values = variables.filter_map do |variable|
            entry = stored[variable.name]
            [variable.op, Values.nest(elements_of(entry, variable, path), entry['shape'])] if entry
          end
          values.each { |node, value| remote.write(node, value) }
        end

        private

        def write_whole(path, text)
          part = "#{path}.#{SecureRandom.hex(4)}.part"
          File.open(part, 'wb') { |file| file.write(text).then { file.fsync } }
          File.rename(part, path)
        ensure
          FileUtils.rm_f(part)
        end

        def packed_type(declared) = DType[declared == :float16 ? :float32 : declared]

        def pack(elements, declared)
          declared == :string ? elements.to_yaml : packed_type(declared).pack(elements)
        end

        def elements_of(entry, variable, path)
          bytes = Zlib::Inflate.inflate(entry['data'].unpack1('m'))
          declared = variable.data_type
          elements = declared == :string ? YAML.safe_load(bytes) : packed_type(declared).unpack(bytes)
          return elements if elements.size == entry['shape'].reduce(1, :*)

          raise TensorStream::ValueError, "in #{path}, #{variable.name} is not of the type #{declared}"
        end
      end
    end
  end
end
