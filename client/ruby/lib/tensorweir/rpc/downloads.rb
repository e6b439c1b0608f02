# frozen_string_literal: true

require 'pathname'
require 'tmpdir'

module Tensorweir
  # Writes the files of an export, so that a failure leaves none of them. It replaces nothing.
  module Downloads
    class << self
      # `chunks` are FileChunks, whose names are relative to `folder`.
      def receive(chunks, folder)
        folder.mkpath
        Dir.mktmpdir(['.', '.tensorweir-part'], folder) do |stage|
          write(chunks, Pathname(stage))
          free = Dir.children(stage).each { |name| check_free(folder / name) }
          free.each { |name| File.rename(File.join(stage, name), folder / name) }
        end
      end

      def check_free(path)
        raise Errno::EEXIST, "#{path}; export to a new path" if path.exist? || path.symlink?
      end

      private

      def write(chunks, stage)
        file = nil
        chunks.each do |chunk|
          unless chunk.name.empty?
            finish(file)
            file = create(stage, Pathname(chunk.name))
          end
          file.write(chunk.data)
        end
        finish(file)
      ensure
        file&.close
      end

      def create(stage, name)
        if name.absolute? || name.each_filename.include?('..')
          raise Error.new(:internal, 'the server named a file outside the model')
        end

        (stage / name).parent.mkpath
        (stage / name).open('wbx')
      end

      def finish(file)
        file&.fsync
        file&.close
      end
    end
  end
end
