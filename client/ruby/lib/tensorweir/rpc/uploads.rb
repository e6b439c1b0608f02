# frozen_string_literal: true

require 'pathname'

module Tensorweir
  # Sends local files after the request that names them. A manifest is a hash of files, by their
  # names on the server.
  module Uploads
    CHUNK_BYTES = 1 << 20

    class << self
      # Lists the files of a LoadRequest's `path` and `checkpoint`, and gives those their new names.
      def model(request)
        model = ModelFiles.new(request.path)
        request.path = model.name
        return model.manifest if request.checkpoint.empty?

        checkpoint = ModelFiles.new(request.checkpoint)
        request.checkpoint = "(checkpoint)/#{checkpoint.name}"
        model.manifest.merge(checkpoint.manifest.transform_keys { |name| "(checkpoint)/#{name}" })
      end

      # Lists the table or the pictures of a DataSource, and gives its `path` its new name.
      def examples(source)
        return {} unless source

        top = Pathname(source.path).expand_path
        # Each class has its pictures in one folder. The server says what is wrong with deeper ones.
        files = (top.directory? ? top.glob('*/{,*/}*') : [top]).select(&:file?)
        raise Errno::ENOENT, "#{top} is no file, and has no pictures in subfolders" if files.empty?

        source.path = top.basename.to_s
        files.to_h { |file| [file.relative_path_from(top.parent).to_s, file] }
      end

      # The request, and then the pieces of each manifest's files. Those go in the `files` of the
      # field that is the manifest's key, or for nil in the request's own.
      def stream(request, manifests)
        Enumerator.new do |messages|
          messages << request
          manifests.each do |field, manifest|
            each_chunk(manifest) do |chunk|
              files = { files: [chunk] }
              messages << request.class.new(field ? { field => files } : files)
            end
          end
        end
      end

      private

      def each_chunk(manifest)
        manifest.each do |name, path|
          yield V1::FileChunk.new(name:)
          path.open('rb') { |file| yield V1::FileChunk.new(data: file.read(CHUNK_BYTES)) until file.eof? }
        end
      end
    end
  end
end
