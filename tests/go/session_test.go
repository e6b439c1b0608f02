package tests

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	tw "tensorweir"
	"tensorweir/op"
	pb "tensorweir/tensorweirpb"
)

func TestErrorsHaveCodes(t *testing.T) {
	client, g, session := open(t)
	err := failure(session.Run(ctx, nil, tw.Name("absent")))
	fails(t, err, tw.ErrNotFound, "absent")
	equal(t, errors.Is(err, tw.ErrInvalidArgument), false)
	equal(t, status.Code(err), codes.NotFound)
	fails(t, failure(client.Job("absent").Wait(ctx, nil)), tw.ErrNotFound, "absent")

	x := op.Placeholder(g.Named("x"), tw.Float32)
	fails(t, failure(session.Run(ctx, tw.Feeds{x: tw.Scalar(1.0)}, op.Neg(g, x))), tw.ErrInvalidArgument, "float64")
	fails(t, failure(session.Run(ctx, tw.Feeds{x: tw.NewTensor([]float32{1}, -1, -1)}, x)), nil, "do not fill")
	fails(t, failure(session.Run(ctx, tw.Feeds{x: nil}, x)), nil, "nil")
	fails(t, failure(tw.Fetch[string](ctx, session, nil, g.Convert(1))), nil, "int32, not string")

	check(session.Close())
	fails(t, session.Initialize(ctx), tw.ErrSessionClosed, "")
	fails(t, failure(client.Attach(ctx, session.Name())), tw.ErrNotFound, session.Name())
}

func TestADeadlineStopsARun(t *testing.T) {
	_, g, session := open(t)
	start := op.Placeholder(g, tw.Int32)
	endless := g.While([]tw.Input{start},
		func(g *tw.Graph, values []tw.Output) tw.Input { return op.Equal(g, values[0], values[0]) },
		func(g *tw.Graph, values []tw.Output) []tw.Input { return []tw.Input{op.Neg(g, values[0])} })
	check(session.Sync(ctx))
	short, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	err := failure(session.Run(short, tw.Feeds{start: tw.Scalar[int32](1)}, endless[0]))
	fails(t, err, context.DeadlineExceeded, "")
}

func TestLargeValuesPassGRPCsDefaultLimit(t *testing.T) {
	client := dial(t, tw.WithGRPC(grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(4<<20))))
	g := tw.NewGraph()
	session := must(client.NewSession(ctx, g, nil))
	defer session.Close()
	numbers := tw.NewTensor(make([]int32, 3<<20), 3, 1<<20)
	for i := range numbers.Data {
		numbers.Data[i] = int32(i)
	}
	texts := tw.Vector("a", strings.Repeat("中", 2<<20), "", strings.Repeat("b", 2<<20))
	w, x := g.Variable("w", tw.Int32, numbers.Shape), op.Placeholder(g, tw.String)
	check(session.WriteVariable(ctx, w, numbers))
	equal(t, must(session.ReadVariable(ctx, w)), numbers)
	equal(t, numbers.Row(2).At(1), numbers.At(2, 1))

	y, z := op.Abs(g, w), op.Identity(g, x)
	fails(t, failure(session.Run(ctx, nil, y)), tw.ErrResourceExhausted, "")
	equal(t, must(session.RunChunked(ctx, tw.Feeds{x: texts}, y, z, y)), []tw.Value{numbers, texts, numbers})

	signature := tw.Signature{Inputs: map[string]tw.Ref{"x": x}, Outputs: map[string]tw.Ref{"y": y, "z": z}}
	must(session.Publish(ctx, tw.Publication{Model: "go-large", Signature: signature}))
	got := must(client.Predict(ctx, "go-large", map[string]tw.Value{"x": texts}, &tw.PredictOptions{Chunked: true}))
	equal(t, got, map[string]tw.Value{"y": numbers, "z": texts})
	check(client.Unpublish(ctx, "go-large"))
}

func TestCallsNameTheirSessionForAProxy(t *testing.T) {
	var routes []string
	record := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		headers, _ := metadata.FromOutgoingContext(ctx)
		routes = append(routes, headers.Get("tensorweir-session")...)
		return invoke(ctx, method, request, reply, conn, options...)
	}
	g := tw.NewGraph()
	session := must(dial(t, tw.WithGRPC(grpc.WithUnaryInterceptor(record))).NewSession(ctx, g, &tw.SessionOptions{Name: "gö 1"}))
	must(session.Run(ctx, nil, g.Convert(1)))
	check(session.Close())
	equal(t, routes, []string{"g___1", "g___1", "g___1", "g___1"})
}

// The server has TLS and tenants, and the folder has their certificates.
func TestCredentials(t *testing.T) {
	tenantOf := func(options ...tw.DialOption) (string, error) {
		usage, err := dial(t, options...).Stub().GetUsage(ctx, &pb.GetUsageRequest{})
		if err != nil {
			return "", err
		}
		return usage.Tenants[0].Tenant, nil
	}
	lab := tw.Credentials{TLSCA: "ca.pem", TLSCert: "lab.pem", TLSKey: "lab.key"}
	equal(t, must(tenantOf(tw.WithCredentials(lab))), "lab")
	equal(t, must(tenantOf(tw.WithCredentials(lab), tw.WithToken("small-token\n"))), "small")
	fails(t, failure(tenantOf(tw.WithCredentials(lab), tw.WithToken("wrong"))), tw.ErrUnauthenticated, "")
	lab.TLSCA = "self_signed.pem"
	fails(t, failure(tenantOf(tw.WithCredentials(lab))), tw.ErrUnavailable, "certificate")
	fails(t, failure(tw.Dial(os.Getenv("TENSORWEIR_TEST_TARGET"), tw.WithCredentials(tw.Credentials{TLSKey: "lab.key"}))), nil, "go together")

	check(os.WriteFile("token", []byte("\ufeff# Ours\r\n\r\nsmall-token\r\n"), 0o600))
	t.Setenv("TENSORWEIR_TOKEN_FILE", "token")
	t.Setenv("TENSORWEIR_TLS_CA", "ca.pem")
	t.Setenv("TENSORWEIR_TLS_CERT", "lab.pem")
	t.Setenv("TENSORWEIR_TLS_KEY", "lab.key")
	equal(t, must(tenantOf()), "small")
	fails(t, failure(dial(t).Job("absent").Wait(ctx, nil)), tw.ErrNotFound, "")
}
