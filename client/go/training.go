package tensorweir

import (
	"context"
	"fmt"

	pb "tensorweir/tensorweirpb"
)

// Progress reports the steps that [Session.Train] has taken, and the means of its loss and metrics.
type Progress = pb.TrainProgress

// TrainOptions say what each batch runs, and for how long. With neither Epochs nor Steps, the
// training takes one epoch.
type TrainOptions struct {
	// Step is the node that each batch runs, such as the result of [Session.Minimize].
	Step Ref
	// Loss and Metrics are reported, each as the mean of its elements.
	Loss    Ref
	Metrics []Ref
	// Feeds are the same for each batch, such as a dropout rate.
	Feeds Feeds
	// BatchSize is 32 by default.
	BatchSize     int
	Epochs, Steps int
	// InOrder keeps the rows from being shuffled, which they otherwise are by the Seed.
	InOrder bool
	Seed    int64
	// DropRemainder skips an epoch's last batch if it is smaller.
	DropRemainder bool
	// ReportEvery is a number of steps. By default there are about four reports a second.
	ReportEvery int
	// LogDir is a folder for TensorBoard, under the server's --data_dir.
	LogDir string
}

func (s *Session) trainRequest(r *resolver, dataset string, o TrainOptions) *pb.TrainRequest {
	shuffle := !o.InOrder
	request := &pb.TrainRequest{
		Session: s.name, Dataset: dataset, Loss: r.optional(o.Loss), Metrics: r.names(o.Metrics),
		Feeds: r.feeds(o.Feeds), BatchSize: int64(o.BatchSize), Epochs: int64(o.Epochs),
		Steps: int64(o.Steps), Shuffle: &shuffle, Seed: o.Seed, DropRemainder: o.DropRemainder,
		ReportEvery: int64(o.ReportEvery), LogDir: o.LogDir,
	}
	if o.Step != nil {
		request.Targets = r.nodeNames([]Ref{o.Step})
	}
	return request
}

// UploadDataset keeps a table of any size on the server, in place of any of the same name. Each
// column has a row for each example along its first axis, and feeds the tensor that is its key.
func (s *Session) UploadDataset(ctx context.Context, dataset string, columns Feeds) error {
	r := s.resolver()
	for ref, value := range columns {
		name := r.name(ref)
		if err := checkValue(value); err != nil {
			r.fail(fmt.Errorf("the column %q: %w", name, err))
		} else if len(value.Dims()) == 0 {
			r.fail(fmt.Errorf("the column %q is a scalar, and needs rows", name))
		}
	}
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return err
	}
	_, err = upload[*pb.UploadDatasetRequest, *pb.UploadDatasetResponse](ctx, s.client.stub.UploadDataset, func(send func(*pb.UploadDatasetRequest) error) error {
		for ref, value := range columns {
			err := sendRows(value, value.Dims(), func(part *pb.Tensor) error {
				rows := map[string]*pb.Tensor{ref.Name(): part}
				return send(&pb.UploadDatasetRequest{Session: s.name, Dataset: dataset, Columns: rows})
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// Train steps through a data set on the server, and returns the last report. If onProgress is not
// nil, it is given each report. Ending ctx stops the training between two steps, and keeps the
// steps taken.
func (s *Session) Train(ctx context.Context, dataset string, options TrainOptions, onProgress func(*Progress)) (*Progress, error) {
	if options.Step == nil {
		return nil, errorf("Train needs a Step; Evaluate measures without one")
	}
	return s.pass(ctx, dataset, options, onProgress)
}

// Evaluate returns the mean of each metric over a data set. The feeds may be nil.
func (s *Session) Evaluate(ctx context.Context, dataset string, feeds Feeds, metrics ...Ref) ([]float64, error) {
	last, err := s.pass(ctx, dataset, TrainOptions{Metrics: metrics, Feeds: feeds, BatchSize: 256, InOrder: true}, nil)
	if err != nil {
		return nil, err
	}
	means := make([]float64, len(metrics))
	for i, metric := range metrics {
		means[i] = last.GetOverallMetrics()[metric.Name()]
	}
	return means, nil
}

func (s *Session) pass(ctx context.Context, dataset string, options TrainOptions, onProgress func(*Progress)) (*Progress, error) {
	r := s.resolver()
	request := s.trainRequest(r, dataset, options)
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	var last *Progress
	err = download(ctx, s.client.stub.Train, request, func(progress *Progress) error {
		if last = progress; onProgress != nil {
			onProgress(progress)
		}
		return nil
	})
	return last, err
}
