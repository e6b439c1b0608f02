package tensorweir

import (
	"context"

	"google.golang.org/grpc/codes"

	pb "tensorweir/tensorweirpb"
)

// A Job is a training that runs on the server, and goes on without its client.
type Job struct {
	client *Client
	name   string
	route  string // This is the job's session, as far as that is known.
}

// JobStatus describes a job at one moment.
type JobStatus = pb.Job

// JobOptions configure [Session.StartJob].
type JobOptions struct {
	// Name is made up if it is empty.
	Name string
	// Train needs either a Step, or a Loss for the Optimizer to minimize.
	Train     TrainOptions
	Optimizer *Optimizer
	// Variables are those that the Optimizer trains. None means all that the loss depends on, except
	// those whose names match a regular expression of Freeze.
	Variables []Ref
	Freeze    []string
	// AccumulationSteps is the number of batches whose gradients make one step.
	AccumulationSteps int
	Validation        *Validation
	// Publish, if it is set, is served once the job has succeeded.
	Publish *Publication
}

// Validation says how a job measures its weights on rows that it does not train on.
type Validation struct {
	// Dataset has those rows. Without it, Share is the part of the training rows to hold out.
	Dataset string
	Share   float64
	// Every is a number of steps, and by default an epoch.
	Every int
	// Maximize is the metric that chooses the best weights. Without it the loss does.
	Maximize Ref
	// Feeds take the place of those of the training.
	Feeds Feeds
	// Patience stops the job after so many validations in a row that are no better than the best.
	Patience int
	// KeepLast leaves the session with the last weights, and not the best.
	KeepLast bool
}

func (v *Validation) proto(r *resolver) *pb.Validation {
	if v == nil {
		return nil
	}
	proto := &pb.Validation{
		Rows: &pb.Validation_Share{Share: v.Share}, Every: int64(v.Every), Feeds: r.feeds(v.Feeds),
		Maximize: r.optional(v.Maximize), Patience: int64(v.Patience), KeepLast: v.KeepLast,
	}
	if v.Dataset != "" {
		proto.Rows = &pb.Validation_Dataset{Dataset: v.Dataset}
	}
	return proto
}

// StartJob trains on a data set in the background. From then on [Session.Close] leaves the session
// open, since closing it would cancel the job.
func (s *Session) StartJob(ctx context.Context, dataset string, options JobOptions) (*Job, error) {
	r := s.resolver()
	status, err := ask(ctx, s, r, s.client.stub.StartJob, &pb.StartJobRequest{
		Job: options.Name, Train: s.trainRequest(r, dataset, options.Train), Optimizer: options.Optimizer,
		Variables: r.names(options.Variables), Freeze: options.Freeze,
		AccumulationSteps: int64(options.AccumulationSteps),
		Validation:        options.Validation.proto(r), Publish: options.Publish.proto(r, s.name),
	})
	if err != nil {
		return nil, err
	}
	s.isOwned.Store(false)
	return &Job{s.client, status.Job, s.name}, nil
}

// Job refers to a job that was started earlier. It makes no call.
func (c *Client) Job(name string) *Job { return &Job{c, name, name} }

// Jobs lists the caller's jobs, the oldest first.
func (c *Client) Jobs(ctx context.Context) ([]*JobStatus, error) {
	reply, err := c.stub.ListJobs(ctx, &pb.ListJobsRequest{})
	return reply.GetJobs(), err
}

// Name returns the name by which the server knows the job.
func (j *Job) Name() string { return j.name }

// Status describes the job, with the history of its loss and metrics.
func (j *Job) Status(ctx context.Context) (*JobStatus, error) {
	return j.client.stub.GetJob(routed(ctx, j.route), &pb.JobRequest{Job: j.name})
}

// Cancel stops the job, and returns once it has ended. Its session stays open.
func (j *Job) Cancel(ctx context.Context) (*JobStatus, error) {
	return j.client.stub.CancelJob(routed(ctx, j.route), &pb.JobRequest{Job: j.name})
}

// Wait returns the job's last status once it has ended. The error is nil only if it has succeeded.
// If onChange is not nil, it is called about four times a second meanwhile. Ending ctx stops the
// waiting, and not the job.
func (j *Job) Wait(ctx context.Context, onChange func(*JobStatus)) (*JobStatus, error) {
	var last *JobStatus
	err := download(routed(ctx, j.route), j.client.stub.WatchJob, &pb.JobRequest{Job: j.name}, func(status *JobStatus) error {
		if last = status; onChange != nil {
			onChange(status)
		}
		return nil
	})
	if err != nil {
		return last, err
	}
	switch last.GetState() {
	case pb.Job_SUCCEEDED:
		return last, nil
	case pb.Job_FAILED:
		return last, &Error{codes.Code(last.ErrorCode), last.ErrorMessage}
	case pb.Job_CANCELLED:
		return last, ErrJobCancelled
	}
	return last, &Error{codes.Unavailable, "the server stopped reporting before the job had ended"}
}
