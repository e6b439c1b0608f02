# frozen_string_literal: true

require 'securerandom'

module Tensorweir
  DEFAULT_TARGET = '127.0.0.1:8500'

  # A connection to a server, with the calls that need no session.
  class Client
    # With a block, it closes the client at the block's end, and returns the block's value.
    def self.open(*arguments, **options)
      client = new(*arguments, **options)
      return client unless block_given?

      begin
        yield client
      ensure
        client.close
      end
    end

    # `target` is HOST:PORT, unix:PATH, or grpcs://HOST:PORT for TLS. By default it is that of the
    # variable TENSORWEIR_TARGET. `token` takes the place of the one that `credentials` has.
    def initialize(target = nil, token: nil, credentials: nil)
      target ||= ENV.fetch('TENSORWEIR_TARGET', '')
      credentials ||= Credentials.from_environment
      @connection = Connection.new(target.empty? ? DEFAULT_TARGET : target, token, credentials)
    end

    def target = @connection.target
    def close = @connection.close
    def closed? = @connection.closed?

    # Makes any call of GraphService, such as `call(:get_usage)`. The `fields` are those of its
    # request. A stream of replies goes to the block.
    def call(method, **fields, &)
      input = V1::GraphService::Service.rpc_descs.find do |name, _|
        GRPC::GenericService.underscore(name.to_s) == method.to_s
      end&.last&.input or raise ArgumentError, "GraphService has no call #{method.inspect}"
      is_stream = input.is_a?(GRPC::RpcDesc::Stream)
      request = message(is_stream ? input.type : input, fields)
      transmit(method, is_stream ? [request] : request, route_of(request), &)
    end

    def list_devices = call(:list_devices).devices.to_a
    def list_sessions = call(:list_sessions).sessions.to_a
    def list_models = call(:list_models).models.to_a
    def list_jobs = call(:list_jobs).jobs.to_a

    # Closes any session, even a durable one, and removes what was saved of it.
    def close_session(name) = call(:close_session, session: name).then { nil }
    def unpublish(model) = call(:unpublish, model:).then { nil }

    # Calls a served model, and returns its outputs by name. `inputs` is a hash, in braces.
    # `chunked` lets the result be larger than a message.
    def predict(model, inputs, outputs: [], signature: nil, version: nil, label: nil, chunked: false)
      inputs = inputs.transform_values { |value| Values.to_untyped(value) }
      fields = { model:, inputs:, outputs:, signature:, version:, label:, raw: true }
      outputs_of(:predict, message(V1::PredictRequest, fields), chunked)
    end

    # Starts a job that teaches `model` the labels of `data`. The `options` are FineTuneRequest's.
    # The files are sent from here, unless they are `on_server`, in its data folder. With `served`,
    # the job trains an adapter on that model, and `model` is nil.
    def fine_tune(model, data, validation_data: nil, on_server: false, precision: nil,
                  max_length: nil, **options)
      request = message(V1::FineTuneRequest,
                        { job: "job-#{SecureRandom.hex(4)}", data: { path: data },
                          model: { path: model, precision:, max_length: },
                          validation_data: validation_data && { path: validation_data },
                          **options.compact })
      manifests = on_server ? {} : fine_tuning_files(request)
      transmit(:fine_tune, Uploads.stream(request, manifests), request.job)
    end

    # Describes a job, with its history. A job is given by its name or by an earlier description.
    def get_job(job) = call(:get_job, **job_fields(job))
    def cancel_job(job) = call(:cancel_job, **job_fields(job))

    # Returns the job once it has ended, and raises its error if it has failed. The block sees the
    # job as it changes. Leaving the block early leaves the job running.
    def wait_for_job(job)
      last = nil
      call(:watch_job, **job_fields(job)) do |state|
        last = state
        yield state if block_given?
      end
      raise Error.from_number(last.error_code, last.error_message) if last.state == :FAILED

      last
    end

    private

    def message(type, fields) = Messages.build(type, fields)
    def transmit(...) = @connection.call(...)
    def job_fields(job) = job.is_a?(V1::Job) ? { job: job.job, tenant: job.tenant } : { job: }

    # The session of a job for fine-tuning has the job's name.
    def route_of(request) = [request['session'], request['job']].find { _1 && !_1.empty? }

    def outputs_of(method, request, chunked)
      route = route_of(request)
      unless chunked
        outputs = transmit(method, request, route).outputs
        return outputs.keys.to_h { |name| [name, Values.from_tensor(outputs[name])] }
      end
      parts = []
      transmit(:"#{method}_chunked", request, route) { |chunk| parts.concat(chunk.parts.to_a) }
      parts.group_by(&:name).transform_values { |pieces| Values.join(pieces) }
    end

    def fine_tuning_files(request)
      { data: Uploads.examples(request.data),
        validation_data: Uploads.examples(request.validation_data),
        model: request.model.path.empty? ? {} : Uploads.model(request.model) }
    end
  end
end
