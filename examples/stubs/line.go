// This program fits a line with nothing but the stubs that protoc generates. docs/stubs.md says how
// to build it.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"

	"google.golang.org/grpc"

	pb "line/tensorweir/tensorweirpb"
)

type attrs = map[string]*pb.AttrValue

func node(name, op string, attr attrs, inputs ...string) *pb.NodeDef {
	return &pb.NodeDef{Name: name, Op: op, Attr: attr, Input: inputs}
}

func vector(values ...float64) *pb.Tensor {
	return &pb.Tensor{Shape: []int64{int64(len(values))}, Values: values}
}

func graph() *pb.GraphDef {
	float := attrs{"dtype": {Value: &pb.AttrValue_Type{Type: pb.DataType_DT_FLOAT}}}
	zero := attrs{"initializer": {Value: &pb.AttrValue_Text{Text: "zeros"}}}
	return &pb.GraphDef{Node: []*pb.NodeDef{
		node("x", "Placeholder", float),
		node("y", "Placeholder", float),
		node("w", "DeclareVariable", zero),
		node("b", "DeclareVariable", zero),
		node("wx", "Mul", nil, "w", "x"),
		node("guess", "AddV2", nil, "wx", "b"),
		node("error", "Sub", nil, "guess", "y"),
		node("loss", "L2Loss", nil, "error"),
	}}
}

func train(ctx context.Context, server pb.GraphServiceClient, session string) error {
	rate := 0.02
	sgd := &pb.Optimizer{Kind: &pb.Optimizer_Sgd_{Sgd: &pb.Optimizer_Sgd{LearningRate: &rate}}}
	step, err := server.Minimize(ctx, &pb.MinimizeRequest{Session: session, Loss: "loss", Optimizer: sgd})
	if err != nil {
		return err
	}
	if _, err := server.InitializeVariables(ctx, &pb.InitializeVariablesRequest{Session: session}); err != nil {
		return err
	}
	points := map[string]*pb.Tensor{"x": vector(0, 1, 2, 3, 4), "y": vector(1.1, 2.9, 5.2, 6.8, 9.1)}
	for i := 0; i < 400; i++ {
		request := &pb.RunRequest{Session: session, Feeds: points, Targets: []string{step.TrainOp}}
		if _, err := server.Run(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// guess uses RunChunked, whose messages stay under the limit of 4 MB however large the result is.
func guess(ctx context.Context, server pb.GraphServiceClient, session string, x *pb.Tensor) ([]float64, error) {
	request := &pb.RunRequest{Session: session, Feeds: map[string]*pb.Tensor{"x": x}, Fetches: []string{"guess"}}
	chunks, err := server.RunChunked(ctx, request)
	if err != nil {
		return nil, err
	}
	var values []float64
	for {
		chunk, err := chunks.Recv()
		if err == io.EOF {
			return values, nil
		}
		if err != nil {
			return nil, err
		}
		for _, part := range chunk.Parts {
			values = append(values, part.Elements.Values...)
		}
	}
}

func run(ctx context.Context, target string) error {
	conn, err := grpc.Dial(target, grpc.WithInsecure())
	if err != nil {
		return err
	}
	defer conn.Close()
	server := pb.NewGraphServiceClient(conn)
	created, err := server.CreateSession(ctx, &pb.CreateSessionRequest{Graph: graph()})
	if err != nil {
		return err
	}
	defer server.CloseSession(ctx, &pb.CloseSessionRequest{Session: created.Session})
	if err := train(ctx, server, created.Session); err != nil {
		return err
	}
	guesses, err := guess(ctx, server, created.Session, vector(10))
	if err != nil {
		return err
	}
	fmt.Printf("Go: the guess for 10 is %.2f\n", guesses[0])
	return nil
}

func main() {
	target := flag.String("target", "127.0.0.1:8500", "the server's HOST:PORT")
	flag.Parse()
	if err := run(context.Background(), *target); err != nil {
		log.Fatal(err)
	}
}
