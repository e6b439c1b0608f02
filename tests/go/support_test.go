// These tests use the module as another program would. tests/python/clients/test_go.py runs each of
// them, in a folder that has its files, with a server at TENSORWEIR_TEST_TARGET.
package tests

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	tw "tensorweir"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failure[T any](_ T, err error) error { return err }

func dial(t *testing.T, options ...tw.DialOption) *tw.Client {
	client := must(tw.Dial(os.Getenv("TENSORWEIR_TEST_TARGET"), options...))
	t.Cleanup(func() { check(client.Close()) })
	return client
}

func open(t *testing.T) (*tw.Client, *tw.Graph, *tw.Session) {
	client, g := dial(t), tw.NewGraph()
	session := must(client.NewSession(ctx, g, &tw.SessionOptions{Seed: 1}))
	t.Cleanup(func() { check(session.Close()) })
	return client, g, session
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.300s, want %.300s", fmt.Sprintf("%T%[1]v", got), fmt.Sprintf("%T%[1]v", want))
	}
}

func near[T float32 | float64](t *testing.T, got []T, tolerance float64, want ...T) {
	t.Helper()
	equal(t, len(got), len(want))
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// fails checks the error's kind, unless that is nil, and a part of its message.
func fails(t *testing.T, err, kind error, message string) {
	t.Helper()
	if err == nil || (kind != nil && !errors.Is(err, kind)) || !strings.Contains(err.Error(), message) {
		t.Fatalf("got the error %v, want %v with %q", err, kind, message)
	}
}
