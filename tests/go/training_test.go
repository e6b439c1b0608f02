package tests

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	tw "tensorweir"
	"tensorweir/op"
)

// A line is a model of y = 3x - 1, in a session that has the data set "points".
type line struct {
	client     *tw.Client
	session    *tw.Session
	x, y, loss tw.Output
	w, b       tw.Variable
}

func openLine(t *testing.T, rows int) line {
	client, g, session := open(t)
	l := line{client: client, session: session}
	l.x = op.Placeholder(g.Named("x"), tw.Float32, op.PlaceholderShape(tw.Shape{-1}))
	label := op.Placeholder(g, tw.Float32, op.PlaceholderShape(tw.Shape{-1}))
	l.w, l.b = g.VariableFrom("w", 0.0), g.Variable("b", tw.Float32, nil, tw.Initializer("zeros"))
	l.y = op.AddV2(g.Named("y"), op.Mul(g, l.x, l.w), l.b)
	l.loss = op.Mean(g, op.SquaredDifference(g, l.y, label), 0)
	xs, ys := make([]float32, rows), make([]float32, rows)
	for i := range xs {
		xs[i] = float32(i%5 - 2)
		ys[i] = 3*xs[i] - 1
	}
	check(session.UploadDataset(ctx, "points", tw.Feeds{l.x: tw.Vector(xs...), label: tw.Vector(ys...)}))
	check(session.Initialize(ctx))
	return l
}

func (l line) signature() tw.Signature {
	return tw.Signature{Inputs: map[string]tw.Ref{"x": l.x}, Outputs: map[string]tw.Ref{"y": l.y}}
}

func (l line) feeds() tw.Feeds { return tw.Feeds{l.x: tw.Vector[float32](0, 10)} }

func TestTrainingFindsALine(t *testing.T) {
	l := openLine(t, 600_000)
	// The mean of (3x - 1)² over -2 to 2 is 19.
	near(t, must(l.session.Evaluate(ctx, "points", nil, l.loss)), 1e-4, 19)
	near(t, must(tw.Fetch[float32](ctx, l.session, l.feeds(), must(l.session.Gradients(ctx, l.y, l.w))[0])).Data, 0, 10)

	for _, optimizer := range []*tw.Optimizer{tw.SGD(0.1), tw.Momentum(0.05, 0.5), tw.Adam(0.1), tw.AdamW(0.1, 0)} {
		check(l.session.Initialize(ctx))
		options := tw.TrainOptions{Step: must(l.session.Minimize(ctx, l.loss, optimizer)), Loss: l.loss, Steps: 300, ReportEvery: 100}
		var steps []int64
		last := must(l.session.Train(ctx, "points", options, func(p *tw.Progress) { steps = append(steps, p.Step) }))
		equal(t, append(steps, last.Step), []int64{100, 200, 300, 300})
		near(t, must(tw.Fetch[float32](ctx, l.session, l.feeds(), l.y)).Data, 0.01, -1, 29)
	}
}

func TestCancellingStopsATraining(t *testing.T) {
	l := openLine(t, 100)
	cancelled, cancel := context.WithCancel(ctx)
	defer cancel()
	options := tw.TrainOptions{Step: must(l.session.Minimize(ctx, l.loss, tw.SGD(0.1))), Steps: 1 << 30}
	fails(t, failure(l.session.Train(cancelled, "points", options, func(*tw.Progress) { cancel() })), context.Canceled, "")
	fails(t, failure(l.session.Train(ctx, "points", tw.TrainOptions{}, nil)), nil, "needs a Step")
}

func TestAJobOutlivesItsSessionsHandle(t *testing.T) {
	l := openLine(t, 100)
	job := must(l.session.StartJob(ctx, "points", tw.JobOptions{
		Train: tw.TrainOptions{Loss: l.loss, Epochs: 50}, Optimizer: tw.SGD(0.1),
		Validation: &tw.Validation{Share: 0.2},
		Publish:    &tw.Publication{Model: "go-line", Signature: l.signature()},
	}))
	check(l.session.Close())
	equal(t, must(dial(t).Job(job.Name()).Wait(ctx, nil)).ValidationRows, int64(20))
	outputs := must(l.client.Predict(ctx, "go-line", map[string]tw.Value{"x": tw.Vector[float32](10)}, nil))
	near(t, must(tw.As[float32](outputs["y"])).Data, 0.01, 29)
	check(l.client.Unpublish(ctx, "go-line"))
	check(l.client.CloseSession(ctx, l.session.Name()))
}

func TestWaitingReportsAJobThatDidNotSucceed(t *testing.T) {
	l := openLine(t, 100)
	start := func(rate float64) *tw.Job {
		options := tw.JobOptions{Train: tw.TrainOptions{Loss: l.loss, Steps: 1 << 30}, Optimizer: tw.SGD(rate)}
		return must(l.session.StartJob(ctx, "points", options))
	}
	job := start(0.01)
	must(job.Cancel(ctx))
	fails(t, failure(job.Wait(ctx, nil)), tw.ErrJobCancelled, "")
	fails(t, failure(start(1e6).Wait(ctx, nil)), tw.ErrOutOfRange, "")
	check(l.client.CloseSession(ctx, l.session.Name()))
}

func TestAModelIsSavedExportedAndLoaded(t *testing.T) {
	l := openLine(t, 5)
	check(l.session.WriteVariable(ctx, l.w, tw.Scalar[float32](2)))
	check(l.session.Save(ctx, "go-line"))
	check(l.session.Initialize(ctx))
	check(l.session.Restore(ctx, "go-line"))
	options := &tw.ExportOptions{Signature: l.signature()}
	check(l.session.Export(ctx, "versions/10", options))
	fails(t, l.session.Export(ctx, "versions/10", options), fs.ErrExist, "10")
	check(l.session.WriteVariable(ctx, l.w, tw.Scalar[float32](5)))
	check(l.session.Export(ctx, "versions/9", options))
	check(l.session.Export(ctx, "weights.safetensors", nil))
	equal(t, must(filepath.Glob("versions/*")), []string{"versions/10", "versions/9"})

	for checkpoint, want := range map[string]float32{"": 20, "weights.safetensors": 50, "versions/9/variables/variables": 50} {
		session, info, err := l.client.Load(ctx, "versions", &tw.LoadOptions{Checkpoint: checkpoint})
		check(err)
		signature := info.Signatures["serving_default"]
		// The name "y" is taken in the loaded graph.
		negated := op.Neg(session.Graph().Named("y"), tw.Name(signature.Outputs["y"].Name))
		feeds := tw.Feeds{tw.Name(signature.Inputs["x"].Name): tw.Vector[float32](10)}
		near(t, must(tw.Fetch[float32](ctx, session, feeds, negated)).Data, 0, -want)
		check(session.Close())
	}

	check(os.Symlink(must(filepath.Abs("weights.safetensors")), "versions/10/variables/mine"))
	_, _, err := l.client.Load(ctx, "versions", nil)
	fails(t, err, fs.ErrPermission, "mine")
}

// The folder has a small BERT with random weights, and a table of texts about food and sport.
func TestAFineTunedModelAnswers(t *testing.T) {
	client := dial(t)
	options := tw.FineTuneOptions{
		Model: "bert", Data: "texts.csv", Examples: &tw.Examples{Label: "topic"},
		Epochs: 15, BatchSize: 8, LearningRate: 0.003, Seed: 1, Publish: "go-topics",
	}
	job := must(client.FineTune(ctx, options))
	equal(t, must(job.Wait(ctx, nil)).Model, "go-topics")
	equal(t, len(must(job.Status(ctx)).ValidationHistory), 15)
	inputs := map[string]tw.Value{"text": tw.Vector("the soup is good", "a good goal")}
	answer := must(client.Predict(ctx, "go-topics", inputs, nil))
	equal(t, answer["label"], tw.Vector("food", "sport"))

	check(must(client.Attach(ctx, job.Name())).Export(ctx, "tuned", nil))
	check(client.CloseSession(ctx, job.Name()))
	session, info, err := client.Load(ctx, "tuned", nil)
	check(err)
	defer session.Close()
	equal(t, info.Classes, []string{"food", "sport"})
	version := must(session.Publish(ctx, tw.Publication{Model: "go-topics", Snapshot: true}))
	again := must(client.Predict(ctx, "go-topics", inputs, &tw.PredictOptions{Version: version, Outputs: []string{"scores"}}))
	near(t, must(tw.As[float32](again["scores"])).Data, 1e-5, must(tw.As[float32](answer["scores"])).Data...)

	adapter := must(client.FineTune(ctx, tw.FineTuneOptions{
		Served: "go-topics", Data: "texts.csv", ValidationData: "texts.csv", Examples: options.Examples,
		LoRA: &tw.LoRA{Rank: 2}, Epochs: 1,
	}))
	ended := must(adapter.Wait(ctx, nil))
	equal(t, ended.ValidationRows, ended.TrainingRows)
	check(client.CloseSession(ctx, adapter.Name()))
	check(client.Unpublish(ctx, "go-topics"))

	options.Examples.Label = "absent"
	fails(t, failure(client.FineTune(ctx, options)), tw.ErrNotFound, "no column")
	options.Data = "absent.csv"
	fails(t, failure(client.FineTune(ctx, options)), fs.ErrNotExist, "absent.csv")
}
