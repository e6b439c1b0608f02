package tensorweir

import (
	"context"

	pb "tensorweir/tensorweirpb"
)

// A Signature has a model's inputs and outputs, under the keys that its callers use.
type Signature struct{ Inputs, Outputs map[string]Ref }

// protos gives the signature the default name. It returns nil for the zero value, which leaves the
// choice to the server.
func (s Signature) protos(r *resolver) map[string]*pb.Signature {
	if len(s.Inputs)+len(s.Outputs) == 0 {
		return nil
	}
	describe := func(refs map[string]Ref) map[string]*pb.TensorDescription {
		described := map[string]*pb.TensorDescription{}
		for key, ref := range refs {
			described[key] = &pb.TensorDescription{Name: r.name(ref)}
		}
		return described
	}
	return map[string]*pb.Signature{"serving_default": {Inputs: describe(s.Inputs), Outputs: describe(s.Outputs)}}
}

// A Publication says how to serve a session as a model.
type Publication struct {
	Model string
	// Signature may be left out for a session that was loaded with its own.
	Signature Signature
	// Snapshot serves the variables as they are now. Otherwise the model follows the training.
	Snapshot bool
	// Version is by default one more than the model's last.
	Version int64
	// SharedWith has the tenants that may call it too. Trainers may also train adapters on it.
	SharedWith, Trainers []string
}

func (p *Publication) proto(r *resolver, session string) *pb.PublishRequest {
	if p == nil {
		return nil
	}
	return &pb.PublishRequest{
		Session: session, Model: p.Model, Signatures: p.Signature.protos(r), Snapshot: p.Snapshot,
		Version: p.Version, SharedWith: p.SharedWith, Trainers: p.Trainers,
	}
}

// Publish serves the session as a model, and returns its version.
func (s *Session) Publish(ctx context.Context, publication Publication) (int64, error) {
	r := s.resolver()
	reply, err := ask(ctx, s, r, s.client.stub.Publish, publication.proto(r, s.name))
	return reply.GetVersion(), err
}

// Unpublish stops serving a model that was published.
func (c *Client) Unpublish(ctx context.Context, model string) error {
	_, err := c.stub.Unpublish(ctx, &pb.UnpublishRequest{Model: model})
	return err
}

// Models lists the models that the caller can use, with their versions and signatures.
func (c *Client) Models(ctx context.Context) ([]*pb.ServedModel, error) {
	reply, err := c.stub.ListModels(ctx, &pb.ListModelsRequest{})
	return reply.GetModels(), err
}

// PredictOptions choose what [Client.Predict] calls. The zero value asks for all outputs of the
// latest version's default signature.
type PredictOptions struct {
	// At most one of Version and Label may be set.
	Version   int64
	Label     string
	Signature string
	Outputs   []string
	// Chunked streams the outputs, so that they may take more than 2 GiB.
	Chunked bool
}

// Predict calls a served model. Inputs and outputs go by the keys of its signature. The options may
// be nil.
func (c *Client) Predict(ctx context.Context, model string, inputs map[string]Value, options *PredictOptions) (map[string]Value, error) {
	o := orZero(options)
	request, err := o.proto(model, inputs)
	if err != nil {
		return nil, err
	}
	if !o.Chunked {
		reply, err := c.stub.Predict(ctx, request)
		if err != nil {
			return nil, err
		}
		return decodeOutputs(reply.Outputs)
	}
	var parts assembly
	err = download(ctx, c.stub.PredictChunked, request, func(chunk *pb.PredictChunk) error {
		return parts.add(chunk.Parts...)
	})
	if err != nil {
		return nil, err
	}
	return parts.finish()
}

func (o PredictOptions) proto(model string, inputs map[string]Value) (*pb.PredictRequest, error) {
	request := &pb.PredictRequest{
		Model: model, Signature: o.Signature, Outputs: o.Outputs, Raw: true, Inputs: map[string]*pb.Tensor{},
	}
	switch {
	case o.Version != 0 && o.Label != "":
		return nil, errorf("a call has a Version or a Label, not both")
	case o.Version != 0:
		request.Choice = &pb.PredictRequest_Version{Version: o.Version}
	case o.Label != "":
		request.Choice = &pb.PredictRequest_Label{Label: o.Label}
	}
	for key, value := range inputs {
		tensor, err := encodeValue(value)
		if err != nil {
			return nil, errorf("the input %q: %w", key, err)
		}
		request.Inputs[key] = tensor
	}
	return request, nil
}
