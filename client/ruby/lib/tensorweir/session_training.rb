# frozen_string_literal: true

module Tensorweir
  # A session's methods for data sets, for passes over them, and for jobs. Their options are the
  # fields of the requests in training.proto and jobs.proto, with tensors in the place of names.
  module SessionTraining
    # Adds a stock loss for `output`, or for the loaded model's, and returns its tensors' names.
    def add_loss(criterion = :cross_entropy, **options)
      reply = call(:add_loss, criterion:, **options)
      graph.reserve([reply.labels, reply.loss, reply.accuracy, reply.training_loss])
      reply
    end

    # Keeps a table on the server, and returns its number of rows. A column whose key is a tensor
    # is converted to that tensor's type, and feeds it.
    def upload_dataset(dataset, columns)
      sync
      requests = columns.flat_map do |key, rows|
        Values.row_chunks(rows, (element_type(key) if key.is_a?(Tensor))).map do |part|
          V1::UploadDatasetRequest.new(columns: { name_of(key) => part })
        end
      end
      first = message(V1::UploadDatasetRequest, { dataset: })
      transmit(:upload_dataset, [first, *requests], name).rows
    end

    # Makes a data set of a table or of a folder of pictures. `examples` are the ExampleOptions.
    def load_dataset(dataset, path, on_server: false, **examples)
      request = message(V1::LoadDatasetRequest, { dataset:, data: { path: }, examples: })
      manifests = on_server ? {} : { data: Uploads.examples(request.data) }
      transmit(:load_dataset, Uploads.stream(request, manifests), name)
    end

    def delete_dataset(dataset) = call(:delete_dataset, dataset:).then { nil }

    # Runs `step` on each batch of a data set, and returns the last report of progress. The block
    # sees each report, and leaving it early stops the training.
    def train(dataset, step, **options)
      last = nil
      call(:train, dataset:, targets: step, **with_feeds(**options)) do |progress|
        last = progress
        yield progress if block_given?
      end
      last
    end

    # The mean of a metric over a data set, or of each of several.
    def evaluate(dataset, *metrics, **options)
      means = train(dataset, [], metrics:, batch_size: 256, shuffle: false, **options).overall_metrics
      results = metrics.map { |metric| means[name_of(metric)] }
      metrics.size == 1 ? results.first : results
    end

    # Trains in the background, with an optimizer for the `loss` or with a step of the graph's. The
    # `options` are those of StartJobRequest and of `train`. From here on, `close` leaves the session
    # open on the server, since closing it would cancel the job.
    def start_job(dataset, step, validation: nil, publish: nil, **options)
      own, passes = options.partition { |key, _| V1::StartJobRequest.descriptor.lookup(key.to_s) }
      optimizer = step.to_proto if step.is_a?(Train::Optimizer)
      passes = { dataset:, targets: (step unless optimizer), **with_feeds(**passes.to_h) }
      job = call(:start_job, train: message(V1::TrainRequest, passes), optimizer:, **own.to_h,
                             validation: validation && with_feeds(**validation),
                             publish: publish && with_signature(**publish))
      @is_owned = false
      job
    end

    private

    def with_feeds(feed_dict: {}, **options) = { feeds: feeds(feed_dict), **options }
  end
end
