package tensorweir

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// An Error is a failed call or job. [errors.Is] matches it with the variable below that has its
// code, and with [context.Canceled] and [context.DeadlineExceeded].
type Error struct {
	Code    codes.Code
	Message string
}

// These stand for all errors of one code. graph_service.proto says when the server uses each.
var (
	ErrAborted            error = &Error{Code: codes.Aborted}
	ErrAlreadyExists      error = &Error{Code: codes.AlreadyExists}
	ErrDataLoss           error = &Error{Code: codes.DataLoss}
	ErrFailedPrecondition error = &Error{Code: codes.FailedPrecondition}
	ErrInvalidArgument    error = &Error{Code: codes.InvalidArgument}
	ErrNotFound           error = &Error{Code: codes.NotFound}
	ErrOutOfRange         error = &Error{Code: codes.OutOfRange}
	ErrPermissionDenied   error = &Error{Code: codes.PermissionDenied}
	ErrResourceExhausted  error = &Error{Code: codes.ResourceExhausted}
	ErrUnauthenticated    error = &Error{Code: codes.Unauthenticated}
	ErrUnavailable        error = &Error{Code: codes.Unavailable}
	ErrUnimplemented      error = &Error{Code: codes.Unimplemented}
)

var (
	// ErrSessionClosed is the error of a session's methods after [Session.Close].
	ErrSessionClosed = errorf("the session is closed")
	// ErrJobCancelled is the error of [Job.Wait] for a job that somebody has cancelled.
	ErrJobCancelled = errorf("the job was cancelled")
)

func (e *Error) Error() string { return fmt.Sprintf("tensorweir: %v: %s", e.Code, e.Message) }

// Is reports whether target stands for the error's code.
func (e *Error) Is(target error) bool {
	switch target {
	case context.Canceled:
		return e.Code == codes.Canceled
	case context.DeadlineExceeded:
		return e.Code == codes.DeadlineExceeded
	}
	other, ok := target.(*Error)
	return ok && other.Code == e.Code && other.Message == ""
}

// GRPCStatus lets [status.Code] read the error, and a gRPC handler pass it on.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

// fromStatus leaves nil and io.EOF as they are.
func fromStatus(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return &Error{s.Code(), s.Message()}
	}
	return err
}

func errorf(format string, args ...any) error { return fmt.Errorf("tensorweir: "+format, args...) }
