#!/usr/bin/env bash
# usage: examples/linear_regression.sh [HOST:PORT]   Fits y = w * x + b with grpcurl alone.
set -euo pipefail
target="${1:-127.0.0.1:8500}"
session="line-$$"

# usage: call RPC [FIELDS]
call() {
  grpcurl -plaintext -d "{\"session\": \"$session\"${2:+, $2}}" \
    "$target" "tensorweir.v1.GraphService/$1"
}

call CreateSession "\"graph\": $(<"$(dirname "${BASH_SOURCE[0]}")/line.json")" >/dev/null
trap 'call CloseSession >/dev/null' EXIT

step="$(call Minimize '"loss": "loss", "optimizer": {"sgd": {"learning_rate": 0.05}}' |
  sed -nE 's/.*"trainOp": (".*").*/\1/p')"
call InitializeVariables >/dev/null

# The points lie near y = 2x + 1.
call UploadDataset '"dataset": "points", "columns": {
  "x": {"shape": [5], "values": [0, 1, 2, 3, 4]},
  "y": {"shape": [5], "values": [1.1, 2.9, 5.2, 6.8, 9.1]}}' >/dev/null
call Train '"dataset": "points", "targets": ['"$step"'], "loss": "loss",
  "steps": 600, "report_every": 200' | grep '"loss"'

call Run '"feeds": {"x": {"values": [10]}}, "fetches": ["w", "b", "guess"]'
