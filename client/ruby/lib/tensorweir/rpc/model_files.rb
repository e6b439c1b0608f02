# frozen_string_literal: true

require 'pathname'

module Tensorweir
  # Finds the local files that a server needs of a model or a checkpoint.
  #
  # Whoever made a model may have made its links too. So a link must lead into the model's own
  # folder, or into the one where its main file really is, as in Hugging Face's cache.
  class ModelFiles
    SAVED_MODELS = %w[saved_model.pb saved_model.pbtxt].freeze
    # These stand for the folder that they are in.
    FOLDER_FILES = [*SAVED_MODELS, 'model.meta', 'checkpoint'].freeze
    ONNX_FILES = %w[model.onnx onnx/model.onnx].freeze
    MAIN_FILES = ['config.json', *SAVED_MODELS, *ONNX_FILES].freeze
    # Any folder can have an ONNX file in it, so only files of known names go with one.
    PREPROCESSING = %w[tokenizer.json tokenizer_config.json preprocessor_config.json config.json
                       modules.json 1_Pooling/config.json sentence_bert_config.json
                       config_sentence_transformers.json].freeze
    # In an ONNX file, these bytes and a varint of its length come before the name of a data file.
    LOCATION = /\x0a\x08location\x12([\x00-\x7f]|[\x80-\xff][\x00-\x7f])/n
    private_constant(*constants)

    def initialize(path)
      @path = Pathname(path).expand_path
      @folder = @path.directory? ? @path : @path.parent
      in_download = @path.file? && @folder.basename.to_s == 'onnx'
      @folder = @folder.parent if in_download && (@folder.parent / 'config.json').file?
    end

    # What the server is to call the model.
    def name = name_of(@path)

    # The files, by their names on the server.
    def manifest
      files = find.uniq
      raise Errno::ENOENT, "there is no model in or at #{@path}" if files.empty?

      files.each { |file| check_link(file) }.to_h { |file| [name_of(file), file] }
    end

    private

    def name_of(file) = (@folder.basename / file.relative_path_from(@folder)).to_s
    def present(names, folder = @folder) = names.map { |name| folder / name }.select(&:file?)
    def matching(pattern) = present(Dir.glob(pattern, base: @folder))

    def find
      return find_in_folder if @path.directory? || FOLDER_FILES.include?(@path.basename.to_s)
      return with_onnx(@path) if @path.extname.casecmp?('.onnx') && @path.file?

      # A bundle is several files that start alike.
      prefix = @path.basename.to_s.sub(/\.(index|meta|data-.*)\z/, '')
      bundle = @folder.children(false).map(&:to_s).grep(/\A#{Regexp.escape(prefix)}\.(index\z|data-)/)
      present([@path.basename, *bundle])
    end

    # A download may have the same weights in several formats, of which the server reads few.
    def find_in_folder
      return everything if present(SAVED_MODELS).any?

      files = present(ONNX_FILES).first(1).flat_map { |model| with_onnx(model) }
      if (@folder / 'config.json').file? && matching('model.safetensors{,.index.json}').any?
        files += matching('{,[0-9]*/}{*.json,*.safetensors,vocab.txt}')
      end
      files.empty? ? everything : files
    end

    # A glob does not enter linked folders by itself, and versions and their parts may be those.
    def everything = matching('{,[0-9]*/}{,variables/,assets/}**/*')

    def with_onnx(model)
      folders = [@folder, model.parent].select do |folder|
        present(%w[tokenizer.json preprocessor_config.json], folder).any?
      end
      [model, *external_data(model), *folders.flat_map { |folder| present(PREPROCESSING, folder) }]
    end

    # Names that lead out of the folder, or to no file, are left for the server to refuse.
    def external_data(model)
      bytes = model.binread
      names = bytes.to_enum(:scan, LOCATION).map do
        match = Regexp.last_match
        low, high = match[1].bytes
        bytes[match.end(0), (low & 0x7f) + (high.to_i << 7)].force_encoding(Encoding::UTF_8).scrub
      end
      present(names.uniq.grep_v(%r{\0|\A/|(\A|/)\.\.(/|\z)}), model.parent)
    end

    def check_link(file)
      @roots ||= begin
        mains = @path.file? ? [@path] : [*present(MAIN_FILES), *matching('[0-9]*/saved_model.pb')]
        [@folder.realpath, *mains.map { |main| main.realpath.parent }]
      end
      return if file.realpath.ascend.any? { |folder| @roots.include?(folder) }

      raise Errno::EACCES, "#{file} leads out of the model's own files, by a link"
    end
  end
end
