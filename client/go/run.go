package tensorweir

import (
	"context"

	pb "tensorweir/tensorweirpb"
)

// Feeds give values to tensors, most often to placeholders. Each must have its tensor's type.
type Feeds map[Ref]Value

// Run computes the fetches, and returns a value for each. A [Node] is run for its effect, and its
// value is nil. The values may take up to 2 GiB in all.
func (s *Session) Run(ctx context.Context, feeds Feeds, fetches ...Ref) ([]Value, error) {
	r := s.resolver()
	reply, err := ask(ctx, s, r, s.client.stub.Run, s.runRequest(r, feeds, fetches))
	if err != nil {
		return nil, err
	}
	outputs, err := decodeOutputs(reply.Outputs)
	if err != nil {
		return nil, err
	}
	return inOrder(outputs, fetches), nil
}

// RunChunked is like [Session.Run], but streams the values, so that they may have any size.
func (s *Session) RunChunked(ctx context.Context, feeds Feeds, fetches ...Ref) ([]Value, error) {
	r := s.resolver()
	request := s.runRequest(r, feeds, fetches)
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	var parts assembly
	err = download(ctx, s.client.stub.RunChunked, request, func(chunk *pb.RunChunk) error {
		return parts.add(chunk.Parts...)
	})
	if err != nil {
		return nil, err
	}
	outputs, err := parts.finish()
	if err != nil {
		return nil, err
	}
	return inOrder(outputs, fetches), nil
}

// Fetch computes one tensor, whose elements must be T.
func Fetch[T Element](ctx context.Context, s *Session, feeds Feeds, tensor Ref) (Tensor[T], error) {
	values, err := s.Run(ctx, feeds, tensor)
	if err != nil {
		return Tensor[T]{}, err
	}
	return As[T](values[0])
}

func (s *Session) runRequest(r *resolver, feeds Feeds, fetches []Ref) *pb.RunRequest {
	request := &pb.RunRequest{Session: s.name, Feeds: r.feeds(feeds), Raw: true}
	for _, fetch := range fetches {
		if isNode(fetch) {
			request.Targets = append(request.Targets, r.name(fetch))
		} else {
			request.Fetches = append(request.Fetches, r.name(fetch))
		}
	}
	return request
}

func inOrder(outputs map[string]Value, fetches []Ref) []Value {
	values := make([]Value, len(fetches))
	for i, fetch := range fetches {
		if !isNode(fetch) {
			values[i] = outputs[fetch.Name()]
		}
	}
	return values
}
