# frozen_string_literal: true

module Tensorweir
  # A session's methods for checkpoints and models. Their options are the fields of the requests in
  # models.proto and serving.proto.
  module SessionModels
    # The model's signatures, placeholders, variables and ops.
    def describe = call(:inspect)

    # Writes a checkpoint in the server's data folder, and returns its path.
    def save(path, **options) = call(:save, path:, **options).path

    # Sets all variables, or none, from a checkpoint in the server's data folder.
    def restore(path, **options) = call(:restore, path:, **options)

    # Writes a SavedModel, or what the end of `path` or a `format` says. The path is a new one on
    # this machine, unless it is `on_server`. Hashes of `inputs` and `outputs` make a signature.
    def export(path, on_server: false, **options)
      fields = { path:, download: !on_server, **with_signature(**options) }
      if on_server
        call(:export, **fields) { nil }
      else
        Downloads.check_free(Pathname(path))
        chunks = Enumerator.new { |files| call(:export, **fields) { |chunk| files << chunk } }
        Downloads.receive(chunks, Pathname(path).parent)
      end
      nil
    end

    # Serves the session as a model that follows training, or as a `snapshot`. `inputs` and
    # `outputs` are as for `export`. Returns the version.
    def publish(model, **options) = call(:publish, model:, **with_signature(**options)).version

    private

    def with_signature(inputs: nil, outputs: nil, **options)
      return { inputs:, outputs:, **options } unless outputs.is_a?(Hash)
      raise ArgumentError, 'outputs by name need inputs by name' unless inputs.is_a?(Hash)

      signature = { inputs:, outputs: }.transform_values do |tensors|
        tensors.transform_values { |tensor| { name: tensor } }
      end
      { signatures: { serving_default: signature }, **options }
    end

    def load_model(path, on_server: false, **options)
      request = message(V1::LoadRequest, { path:, **options })
      manifests = on_server ? {} : { nil => Uploads.model(request) }
      reply = transmit(:load, Uploads.stream(request, manifests), name)
      reply.model.warnings.each { |warning| warn "#{path}: #{warning}" }
      reserve_names
    end
  end
end
