// Package tensorweir is the Go client of a Tensorweir server.
//
// A [Client] is a connection. It calls served models with [Client.Predict], and fine-tunes them
// with [Client.FineTune]. To train a model of your own, build a [Graph] with the functions of
// package [tensorweir/op], and open a [Session] for it.
//
// Clients, sessions, jobs and graphs are safe for concurrent use. A method that takes a context
// stops its work on the server when the context ends. A refusal by the server is an [*Error].
package tensorweir
