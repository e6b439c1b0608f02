package tensorweir

import (
	"errors"
	"fmt"
	"strings"

	pb "tensorweir/tensorweirpb"
)

// A resolver turns references into a request's names, and keeps the first error, so that a whole
// request can be written before it is checked.
type resolver struct {
	record *record
	err    error
}

func (r *resolver) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *resolver) name(ref Ref) string {
	if ref == nil || ref.Name() == "" {
		r.fail(errors.New("a tensor or node is needed, but it is unset"))
		return ""
	}
	if owner := ref.owner(); owner != nil && owner != r.record {
		r.fail(fmt.Errorf("%q is in another graph", ref.Name()))
	}
	return ref.Name()
}

func (r *resolver) optional(ref Ref) string {
	if ref == nil {
		return ""
	}
	return r.name(ref)
}

func (r *resolver) names(refs []Ref) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = r.name(ref)
	}
	return names
}

func isNode(ref Ref) bool {
	_, ok := ref.(Node)
	return ok
}

// nodeNames takes a tensor for the node that computes it.
func (r *resolver) nodeNames(refs []Ref) []string {
	names := r.names(refs)
	for i, name := range names {
		if colon := strings.LastIndexByte(name, ':'); colon >= 0 && !isNode(refs[i]) {
			names[i] = name[:colon]
		}
	}
	return names
}

func (r *resolver) feeds(feeds Feeds) map[string]*pb.Tensor {
	protos := make(map[string]*pb.Tensor, len(feeds))
	for ref, value := range feeds {
		name := r.name(ref)
		if protos[name] != nil {
			r.fail(fmt.Errorf("%q is fed twice", name))
		}
		proto, err := encodeValue(value)
		if err != nil {
			r.fail(fmt.Errorf("the feed of %q: %w", name, err))
		}
		protos[name] = proto
	}
	return protos
}
