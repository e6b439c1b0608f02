package tensorweir

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"math"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	pb "tensorweir/tensorweirpb"
)

// DefaultTarget is where a server listens unless it is told otherwise.
const DefaultTarget = "127.0.0.1:8500"

// A Client is a connection to a server.
type Client struct {
	conn *grpc.ClientConn
	stub pb.GraphServiceClient
}

type dialConfig struct {
	credentials Credentials
	grpc        []grpc.DialOption
}

// A DialOption configures [Dial].
type DialOption func(*dialConfig)

// WithCredentials replaces the credentials of the environment, and of earlier options.
func WithCredentials(c Credentials) DialOption {
	return func(config *dialConfig) { config.credentials = c }
}

// WithToken replaces only the token.
func WithToken(token string) DialOption {
	return func(config *dialConfig) { config.credentials.Token, config.credentials.TokenFile = token, "" }
}

// WithGRPC adds options of gRPC's own, such as interceptors or keepalive settings.
func WithGRPC(options ...grpc.DialOption) DialOption {
	return func(config *dialConfig) { config.grpc = append(config.grpc, options...) }
}

// Dial returns a client for target, which is HOST:PORT, grpc://HOST:PORT, unix:PATH, or
// grpcs://HOST:PORT for TLS. The default credentials are [CredentialsFromEnv].
//
// Dial does not wait for the server. If that cannot be reached, calls fail with [ErrUnavailable].
func Dial(target string, options ...DialOption) (*Client, error) {
	config := dialConfig{credentials: CredentialsFromEnv()}
	for _, option := range options {
		option(&config)
	}
	token, err := config.credentials.token()
	if err != nil {
		return nil, err
	}
	transport := grpc.WithInsecure()
	address := strings.TrimPrefix(target, "grpcs://")
	if address != target || config.credentials.usesTLS() {
		tlsConfig, err := config.credentials.tlsConfig()
		if err != nil {
			return nil, err
		}
		transport = grpc.WithTransportCredentials(credentials.NewTLS(tlsConfig))
	}
	own := []grpc.DialOption{transport, grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))}
	conn, err := grpc.Dial(strings.TrimPrefix(address, "grpc://"), append(own, config.grpc...)...)
	if err != nil {
		return nil, errorf("%w", err)
	}
	return &Client{conn, pb.NewGraphServiceClient(channel{conn, token})}, nil
}

// Close ends the connection. It closes no session.
func (c *Client) Close() error { return c.conn.Close() }

// Stub gives every call of the service, with the client's credentials and its type of error.
func (c *Client) Stub() pb.GraphServiceClient { return c.stub }

// A channel adds the token to each call, and turns a status into an Error.
type channel struct {
	conn  *grpc.ClientConn
	token string
}

func (c channel) authorize(ctx context.Context) context.Context {
	if c.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.token)
}

func (c channel) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return fromStatus(c.conn.Invoke(c.authorize(ctx), method, request, reply, options...))
}

func (c channel) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	opened, err := c.conn.NewStream(c.authorize(ctx), desc, method, options...)
	if err != nil {
		return nil, fromStatus(err)
	}
	return stream{opened}, nil
}

type stream struct{ grpc.ClientStream }

func (s stream) SendMsg(message any) error { return fromStatus(s.ClientStream.SendMsg(message)) }
func (s stream) RecvMsg(message any) error { return fromStatus(s.ClientStream.RecvMsg(message)) }

// routed names the session by which a proxy chooses a server. The header must be the same as other
// clients send, and cannot hold every name.
func routed(ctx context.Context, session string) context.Context {
	const maxBytes = 256
	route := []byte(session)
	if len(route) > maxBytes {
		route = route[:maxBytes]
	}
	for i, b := range route {
		if b < '!' || b > '~' {
			route[i] = '_'
		}
	}
	return metadata.AppendToOutgoingContext(ctx, "tensorweir-session", string(route))
}

// nameOrRandom makes a name up if none is given, since a proxy needs it with the first call.
func nameOrRandom(name, prefix string) (string, error) {
	if name != "" {
		return name, nil
	}
	var random [8]byte
	if _, err := rand.Read(random[:]); err != nil {
		return "", errorf("%w", err)
	}
	return prefix + hex.EncodeToString(random[:]), nil
}
