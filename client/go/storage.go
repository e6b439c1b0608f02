package tensorweir

import (
	"context"
	"path/filepath"

	"tensorweir/internal/files"
	pb "tensorweir/tensorweirpb"
)

// ModelInfo describes a model: its signatures, variables and classes, and warnings about what it
// lacks, such as trained weights.
type ModelInfo = pb.ModelInfo

// LoadOptions configure [Client.Load].
type LoadOptions struct {
	SessionOptions
	// OnServer says that the paths are under the server's --data_dir. Otherwise the files are sent.
	OnServer bool
	// Checkpoint has variables to restore, in place of the model's own.
	Checkpoint string
	// Tags choose one graph of a SavedModel.
	Tags []string
}

// Load opens a session from a model's file or folder, in any format that the server reads. The
// options may be nil.
func (c *Client) Load(ctx context.Context, path string, options *LoadOptions) (*Session, *ModelInfo, error) {
	o := orZero(options)
	name, err := nameOrRandom(o.Name, "session-")
	if err != nil {
		return nil, nil, err
	}
	request := &pb.LoadRequest{
		Session: name, Path: path, Checkpoint: o.Checkpoint, Tags: o.Tags, Seed: o.Seed,
		Evaluators: o.Evaluators, Precision: o.Precision, Pinned: o.Pinned, Durable: o.Durable,
		DataParallel: o.DataParallel,
	}
	var manifest files.Manifest
	if !o.OnServer {
		if request.Path, err = manifest.AddModel(path); err != nil {
			return nil, nil, errorf("%w", err)
		}
		if request.Checkpoint, err = manifest.AddCheckpoint(o.Checkpoint); err != nil {
			return nil, nil, errorf("%w", err)
		}
	}
	reply, err := upload[*pb.LoadRequest, *pb.LoadResponse](routed(ctx, name), c.stub.Load, func(send func(*pb.LoadRequest) error) error {
		if err := send(request); err != nil {
			return err
		}
		return manifest.Send(func(chunks []*pb.FileChunk) error { return send(&pb.LoadRequest{Files: chunks}) })
	})
	if err != nil {
		return nil, nil, err
	}
	session, err := c.Attach(ctx, name)
	if err != nil {
		// The first error says more than a failure to clean up would.
		_ = c.session(name, nil, true).Close()
		return nil, nil, err
	}
	session.isOwned.Store(!o.Durable)
	return session, reply.Model, nil
}

// Save writes a checkpoint of all variables, under the server's --data_dir.
func (s *Session) Save(ctx context.Context, path string) error {
	_, err := ask(ctx, s, s.resolver(), s.client.stub.Save, &pb.SaveRequest{Session: s.name, Path: path})
	return err
}

// Restore sets all variables, or none, from a checkpoint under the server's --data_dir.
func (s *Session) Restore(ctx context.Context, path string) error {
	_, err := ask(ctx, s, s.resolver(), s.client.stub.Restore, &pb.RestoreRequest{Session: s.name, Path: path})
	return err
}

// ExportOptions configure [Session.Export].
type ExportOptions struct {
	// Signature may be left out for a session that was loaded with its own.
	Signature Signature
	// Freeze turns the variables into constants.
	Freeze bool
	// Merge writes an adapter's base, with the adapter added into its weights.
	Merge bool
	// OnServer writes under the server's --data_dir. Otherwise the files are downloaded.
	OnServer bool
}

// Export writes the session's model, in the format that the extension of path says. Without one, a
// Hugging Face model or an adapter keeps its format, and any other becomes a SavedModel. A download
// replaces no file, and fails with [io/fs.ErrExist] instead. The options may be nil.
func (s *Session) Export(ctx context.Context, path string, options *ExportOptions) error {
	o, r := orZero(options), s.resolver()
	request := &pb.ExportRequest{
		Session: s.name, Path: path, Download: !o.OnServer, Signatures: o.Signature.protos(r),
		Freeze: o.Freeze, Merge: o.Merge,
	}
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return err
	}
	receive := func(take func(*pb.FileChunk) error) error { return download(ctx, s.client.stub.Export, request, take) }
	if o.OnServer {
		return receive(func(*pb.FileChunk) error { return nil })
	}
	path = filepath.Clean(path)
	request.Path = filepath.Base(path)
	return files.Receive(filepath.Dir(path), receive)
}
