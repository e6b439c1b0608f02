package tensorweir

import (
	"context"

	"tensorweir/internal/files"
	pb "tensorweir/tensorweirpb"
)

// Examples say which columns of a table are the inputs and the label, and what to do about empty
// cells. By default the columns are "text" and "label".
type Examples = pb.ExampleOptions

// LoRA has the settings of a low-rank adapter.
type LoRA = pb.Lora

// FineTuneOptions configure [Client.FineTune]. A zero field takes the server's default.
type FineTuneOptions struct {
	// Model is a model's file or folder. Served, in its place, names a served model to train an
	// adapter on.
	Model, Served string
	// Data is a CSV file, a file of JSON Lines, or a folder with a subfolder of pictures for each
	// class. Without ValidationData, a tenth of it is held out, or else the ValidationShare.
	Data, ValidationData string
	ValidationShare      *float64
	Examples             *Examples
	// OnServer says that the paths are under the server's --data_dir. Otherwise the files are sent.
	OnServer bool

	// Name is that of the job and of its session. One is made up if it is empty.
	Name string
	// Publish is the name under which to serve the result.
	Publish string

	Epochs, BatchSize, AccumulationSteps int
	LearningRate                         float64
	Optimizer                            *Optimizer
	Seed                                 int64
	// LoRA, if it is set, trains an adapter and the head, and leaves the other weights as they are.
	LoRA *LoRA
	// Freeze has regular expressions for the names of variables that are not to be trained.
	Freeze []string
	// These three are as in [Validation].
	ValidateEvery, Patience int
	KeepLast                bool
	// Output names the scores of a model that is neither of Hugging Face nor of ONNX.
	Output string
	// MaxLength is the most tokens of a text.
	MaxLength int
	// Precision is as in [SessionOptions].
	Precision string
}

func (o FineTuneOptions) proto(name string) *pb.FineTuneRequest {
	request := &pb.FineTuneRequest{
		Job: name, Served: o.Served, Examples: o.Examples, Publish: o.Publish,
		Model: &pb.LoadRequest{Path: o.Model, Precision: o.Precision, MaxLength: int32(o.MaxLength)},
		Data:  &pb.DataSource{Path: o.Data}, ValidationData: &pb.DataSource{Path: o.ValidationData},
		ValidationShare: o.ValidationShare, ValidateEvery: int64(o.ValidateEvery),
		Patience: int64(o.Patience), KeepLast: o.KeepLast, Epochs: int64(o.Epochs),
		BatchSize: int64(o.BatchSize), AccumulationSteps: int64(o.AccumulationSteps),
		Optimizer: o.Optimizer, Seed: o.Seed, Lora: o.LoRA, Freeze: o.Freeze, Output: o.Output,
	}
	if o.LearningRate != 0 {
		request.LearningRate = &o.LearningRate
	}
	return request
}

// FineTune starts a job that teaches a model the labels of some examples. The job's session has the
// job's name, and holds the model until [Client.CloseSession].
func (c *Client) FineTune(ctx context.Context, options FineTuneOptions) (*Job, error) {
	name, err := nameOrRandom(options.Name, "job-")
	if err != nil {
		return nil, err
	}
	request := options.proto(name)
	var model, data, validation files.Manifest
	if !options.OnServer {
		if request.Model.Path, err = model.AddModel(options.Model); err != nil {
			return nil, errorf("%w", err)
		}
		if request.Data.Path, err = data.AddExamples(options.Data); err != nil {
			return nil, errorf("%w", err)
		}
		if request.ValidationData.Path, err = validation.AddExamples(options.ValidationData); err != nil {
			return nil, errorf("%w", err)
		}
	}
	_, err = upload[*pb.FineTuneRequest, *pb.Job](routed(ctx, name), c.stub.FineTune, func(send func(*pb.FineTuneRequest) error) error {
		if err := send(request); err != nil {
			return err
		}
		if err := data.Send(func(chunks []*pb.FileChunk) error {
			return send(&pb.FineTuneRequest{Data: &pb.DataSource{Files: chunks}})
		}); err != nil {
			return err
		}
		if err := validation.Send(func(chunks []*pb.FileChunk) error {
			return send(&pb.FineTuneRequest{ValidationData: &pb.DataSource{Files: chunks}})
		}); err != nil {
			return err
		}
		return model.Send(func(chunks []*pb.FileChunk) error {
			return send(&pb.FineTuneRequest{Model: &pb.LoadRequest{Files: chunks}})
		})
	})
	if err != nil {
		return nil, err
	}
	return c.Job(name), nil
}
