package tensorweir

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
)

// chunkBytes is about the size of each message of a stream.
const chunkBytes = 1 << 20

type sender[Request, Reply any] interface {
	Send(Request) error
	CloseAndRecv() (Reply, error)
}

// upload streams the requests that produce sends. If produce fails, the call is cancelled, so that
// the server does not take a part for the whole.
func upload[Request, Reply any, Stream sender[Request, Reply]](
	ctx context.Context,
	open func(context.Context, ...grpc.CallOption) (Stream, error),
	produce func(send func(Request) error) error,
) (Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var none Reply
	stream, err := open(ctx)
	if err != nil {
		return none, err
	}
	// Send gives io.EOF once the server has ended the call, whose status comes with the reply.
	hasEnded := false
	err = produce(func(request Request) error {
		err := stream.Send(request)
		hasEnded = errors.Is(err, io.EOF)
		return err
	})
	if err != nil && !hasEnded {
		return none, err
	}
	return stream.CloseAndRecv()
}

// download gives each reply of a call to take, and cancels the call if take fails.
func download[Request, Reply any, Stream interface{ Recv() (Reply, error) }](
	ctx context.Context,
	open func(context.Context, Request, ...grpc.CallOption) (Stream, error),
	request Request,
	take func(Reply) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := open(ctx, request)
	if err != nil {
		return err
	}
	for {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(reply)
		}
		if err != nil {
			return err
		}
	}
}
