package tensorweir

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "tensorweir/tensorweirpb"
)

// A Session is a graph's copy on a server, with the values of its variables. Each call first sends
// the nodes that the graph has gained. The nodes that the server adds, such as gradients, exist
// only in this session.
type Session struct {
	client   *Client
	graph    *Graph
	name     string
	isOwned  atomic.Bool
	isClosed atomic.Bool
	// Whoever has put a token in sending may use sent. Unlike a mutex, it lets a waiter give up.
	sending chan struct{}
	sent    int
}

// SessionOptions configure a new session. The zero value gives the defaults.
type SessionOptions struct {
	// Name lets other clients attach to the session. One is made up if it is empty.
	Name string
	// Seed, if it is not 0, makes random ops give the same numbers in each such session.
	Seed int64
	// Evaluators are "opencl" or "cpu", the preferred one first.
	Evaluators []string
	// Precision is "float32", "bfloat16" or "int8", and by default the server's.
	Precision string
	// Pinned keeps the session however long it is idle, and Durable keeps it across restarts too.
	Pinned, Durable bool
	// DataParallel trains on all ranks of a server that was started with --mpi.
	DataParallel bool
}

func orZero[T any](options *T) T {
	if options == nil {
		options = new(T)
	}
	return *options
}

func (c *Client) session(name string, graph *Graph, isOwned bool) *Session {
	s := &Session{client: c, graph: graph, name: name, sending: make(chan struct{}, 1)}
	s.isOwned.Store(isOwned)
	return s
}

// NewSession opens a session for graph, which may go on growing. The options may be nil.
func (c *Client) NewSession(ctx context.Context, graph *Graph, options *SessionOptions) (*Session, error) {
	o := orZero(options)
	name, err := nameOrRandom(o.Name, "session-")
	if err != nil {
		return nil, err
	}
	_, err = c.stub.CreateSession(routed(ctx, name), &pb.CreateSessionRequest{
		Session: name, Seed: o.Seed, Evaluators: o.Evaluators, Precision: o.Precision,
		Pinned: o.Pinned, Durable: o.Durable, DataParallel: o.DataParallel,
	})
	if err != nil {
		return nil, err
	}
	return c.session(name, graph, !o.Durable), nil
}

// Attach joins an open session, such as that of a job. Its tensors are known by their [Name], and
// [Session.Graph] can add to it.
func (c *Client) Attach(ctx context.Context, name string) (*Session, error) {
	reply, err := c.stub.GetNodes(routed(ctx, name), &pb.GetNodesRequest{Session: name})
	if err != nil {
		return nil, err
	}
	graph := NewGraph()
	for _, info := range reply.Nodes {
		graph.record.reserve(info.GetNode().GetName())
	}
	return c.session(name, graph, false), nil
}

// CloseSession closes any session, even a durable one, and cancels its jobs.
func (c *Client) CloseSession(ctx context.Context, name string) error {
	_, err := c.stub.CloseSession(routed(ctx, name), &pb.CloseSessionRequest{Session: name})
	return err
}

// Name returns the name by which the server knows the session.
func (s *Session) Name() string { return s.name }

// Graph returns the graph whose nodes the session receives.
func (s *Session) Graph() *Graph { return s.graph }

// Close frees the session on the server, unless it was attached to, is durable or has started a
// job. [Client.CloseSession] frees those. Close takes no context, so that it works when it is
// deferred behind one that has ended. A second call does nothing.
func (s *Session) Close() error {
	s.isClosed.Store(true)
	if !s.isOwned.Swap(false) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return s.client.CloseSession(ctx, s.name)
}

// Sync sends the graph's new nodes, as every other call does first. If some are refused, it keeps
// the rest, and returns the first refusal.
func (s *Session) Sync(ctx context.Context) error {
	if s.isClosed.Load() {
		return ErrSessionClosed
	}
	select {
	case s.sending <- struct{}{}:
		defer func() { <-s.sending }()
	case <-ctx.Done():
		return errorf("%w", ctx.Err())
	}
	additions := s.graph.record.since(s.sent)
	if len(additions) == 0 {
		return nil
	}
	refusal, err := s.extend(ctx, additions)
	if err != nil {
		return err
	}
	if refusal == nil {
		s.sent += len(additions)
		return nil
	}
	for i := range additions {
		if _, err := s.extend(ctx, additions[i:i+1]); err != nil {
			return err
		}
		s.sent++
	}
	return refusal
}

// extend tells a refusal from an error after which the same nodes may yet be taken.
func (s *Session) extend(ctx context.Context, additions []addition) (refusal, err error) {
	graph := &pb.GraphDef{}
	for _, added := range additions {
		if added.err != nil {
			return added.err, nil
		}
		graph.Node = append(graph.Node, added.nodes...)
	}
	_, err = s.client.stub.ExtendGraph(routed(ctx, s.name), &pb.ExtendGraphRequest{Session: s.name, Graph: graph})
	for _, code := range []error{ErrInvalidArgument, ErrUnimplemented, ErrNotFound, ErrAlreadyExists} {
		if errors.Is(err, code) {
			return err, nil
		}
	}
	return nil, err
}

func (s *Session) resolver() *resolver { return &resolver{record: s.graph.record} }

// prepare comes before each call. It returns the context to make the call in.
func (s *Session) prepare(ctx context.Context, r *resolver) (context.Context, error) {
	if r.err != nil {
		return nil, errorf("%w", r.err)
	}
	return routed(ctx, s.name), s.Sync(ctx)
}

// ask makes a unary call, whose request r has helped to write.
func ask[Request, Reply any](
	ctx context.Context, s *Session, r *resolver,
	call func(context.Context, Request, ...grpc.CallOption) (*Reply, error), request Request,
) (*Reply, error) {
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	return call(ctx, request)
}
