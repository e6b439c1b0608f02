package tensorweir

import (
	"context"

	pb "tensorweir/tensorweirpb"
)

// An Optimizer is a rule for moving variables against their gradients. It is the service's own
// message, so all of its settings, such as GlobalClipNorm and Schedule, can be set on the result of
// the functions below.
type Optimizer = pb.Optimizer

// SGD returns plain gradient descent.
func SGD(learningRate float64) *Optimizer {
	return &Optimizer{Kind: &pb.Optimizer_Sgd_{Sgd: &pb.Optimizer_Sgd{LearningRate: &learningRate}}}
}

// Momentum returns gradient descent with momentum.
func Momentum(learningRate, momentum float64) *Optimizer {
	rule := &pb.Optimizer_Momentum{LearningRate: &learningRate, Momentum: &momentum}
	return &Optimizer{Kind: &pb.Optimizer_Momentum_{Momentum: rule}}
}

// Adam returns Adam with its usual decay rates.
func Adam(learningRate float64) *Optimizer {
	return &Optimizer{Kind: &pb.Optimizer_Adam_{Adam: &pb.Optimizer_Adam{LearningRate: &learningRate}}}
}

// AdamW returns Adam with decoupled weight decay.
func AdamW(learningRate, weightDecay float64) *Optimizer {
	rule := &pb.Optimizer_AdamW{LearningRate: &learningRate, WeightDecay: &weightDecay}
	return &Optimizer{Kind: &pb.Optimizer_Adamw{Adamw: rule}}
}

// Minimize adds a node that takes one step of the optimizer. It trains these variables, or all the
// trainable ones that the loss depends on.
func (s *Session) Minimize(ctx context.Context, loss Ref, optimizer *Optimizer, variables ...Ref) (Node, error) {
	r := s.resolver()
	reply, err := ask(ctx, s, r, s.client.stub.Minimize, &pb.MinimizeRequest{
		Session: s.name, Loss: r.name(loss), Optimizer: optimizer, Variables: r.names(variables),
		Name: s.graph.uniqueName("train"),
	})
	if err != nil {
		return Node{}, err
	}
	return s.graph.Node(reply.TrainOp), nil
}

// Gradients adds, for each x, the derivative of the sum of y's elements with respect to x.
func (s *Session) Gradients(ctx context.Context, y Ref, xs ...Ref) ([]Output, error) {
	r := s.resolver()
	reply, err := ask(ctx, s, r, s.client.stub.AddGradients, &pb.AddGradientsRequest{
		Session: s.name, Ys: []string{r.name(y)}, Xs: r.names(xs), Name: s.graph.uniqueName("gradients"),
	})
	var gradients []Output
	for _, name := range reply.GetGradients() {
		gradients = append(gradients, Output{s.graph.record, name})
	}
	return gradients, err
}
