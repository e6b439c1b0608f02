// The replies of the server's calls. Most are messages of proto/tensorweir/v1, which explains their
// fields. Protobuf's JSON spells a NaN, an infinity or an integer past 2^53 as a string.

/**
 * @typedef {number | string} Numeric
 *
 * @typedef {object} TensorDescription
 * @property {string} dtype
 * @property {{dim: {size: number}[], unknown_rank: boolean}} [shape]
 *
 * @typedef {object} Tensor
 * @property {string} dtype
 * @property {number[]} shape
 * @property {Numeric[]} [values]
 * @property {Numeric[]} [ints]
 * @property {Numeric[]} [uints]
 * @property {boolean[]} [bools]
 * @property {string[]} [strings]
 * @property {string[]} [blobs]
 * @property {string} [data]
 *
 * @typedef {object} Signature
 * @property {Record<string, TensorDescription>} inputs
 * @property {Record<string, TensorDescription>} outputs
 *
 * @typedef {object} Model
 * @property {string} model
 * @property {Numeric[]} versions
 * @property {Record<string, Numeric>} labels
 * @property {Record<string, Signature>} signatures
 * @property {"folder" | "snapshot" | "live"} source
 * @property {string} base_model
 *
 * @typedef {object} ModelTotals
 * @property {number} calls
 * @property {number} failed
 * @property {number} seconds
 * @property {number} rows
 * @property {number} runs
 * @property {number[]} latencies The calls in each bucket, of which the last has no upper bound.
 * @property {number[]} batches The runs in each bucket, likewise.
 *
 * @typedef {object} ModelUsage
 * @property {number[]} latency_bounds
 * @property {number[]} batch_bounds
 * @property {(ModelTotals & {model: string})[]} entries
 *
 * @typedef {object} GraphNode
 * @property {string} name
 * @property {string} op
 * @property {string} type
 * @property {string} weight
 * @property {number[]} inputs
 *
 * @typedef {object} NodeProfile
 * @property {string} node
 * @property {string} op
 * @property {string} kind
 * @property {string} device
 * @property {number} nanos
 * @property {string[]} results
 *
 * @typedef {{nodes: NodeProfile[], total_nanos: number}} Profile
 * @typedef {{step: number, loss: Numeric, metrics: Record<string, Numeric>}} Measurement
 *
 * @typedef {object} Job
 * @property {string} job
 * @property {string} tenant
 * @property {string} session
 * @property {"QUEUED" | "RUNNING" | "SUCCEEDED" | "FAILED" | "CANCELLED"} state
 * @property {string} error_message
 * @property {Numeric} step
 * @property {Numeric} total_steps
 * @property {boolean} stopped_early
 * @property {number} seconds
 * @property {number} rows_per_second
 * @property {number} seconds_left
 * @property {number} training_rows
 * @property {number} validation_rows
 * @property {Measurement} [training]
 * @property {Measurement} [validation]
 * @property {Measurement} [best]
 * @property {Measurement[]} training_history
 * @property {Measurement[]} validation_history
 * @property {string} model
 * @property {Numeric} version
 * @property {string[]} warnings
 * @property {number} started_micros
 *
 * @typedef {object} Session
 * @property {string} session
 * @property {number} node_count
 * @property {number} variable_bytes
 * @property {number} dataset_bytes
 * @property {number} run_count
 * @property {number} cached_plans
 * @property {boolean} pinned
 * @property {boolean} durable
 * @property {string} save_error
 * @property {number} ranks
 * @property {string} precision
 *
 * @typedef {object} Device
 * @property {string} name
 * @property {string} description
 * @property {string} evaluator
 * @property {number} memory_bytes
 * @property {{steps: number, used_bytes: number, bytes_in: number, bytes_out: number}} usage
 *
 * @typedef {object} TenantUsage
 * @property {string} tenant
 * @property {number} weight
 * @property {number} sessions
 * @property {number} requests
 * @property {number} failed_requests
 * @property {number} request_seconds
 * @property {number} queued_seconds
 * @property {number} host_bytes
 * @property {number} host_quota
 * @property {number} device_bytes
 * @property {number} device_quota
 * @property {Record<string, number>} device_seconds
 *
 * @typedef {{tenants: TenantUsage[], seconds: number}} Usage
 *
 * @typedef {object} Replies The reply of each call, by its name.
 * @property {Job} CancelJob
 * @property {{tenant: string, admin: boolean}} GetCaller
 * @property {Job} GetJob
 * @property {{nodes: GraphNode[]}} GetModelGraph
 * @property {ModelUsage} GetModelUsage
 * @property {Usage} GetUsage
 * @property {{devices: Device[]}} ListDevices
 * @property {{jobs: Job[]}} ListJobs
 * @property {{models: Model[]}} ListModels
 * @property {{sessions: Session[]}} ListSessions
 * @property {{outputs: Record<string, Tensor>}} Predict
 * @property {Profile} Profile
 *
 * @typedef {object} Page What main.js gives the function that fills a page.
 * @property {HTMLElement} root
 * @property {URLSearchParams} query
 * @property {(seconds: number, refresh: () => Promise<unknown>) => void} poll Calls `refresh` now
 *     and then at intervals, until it returns "done" or the user leaves. It shows any error.
 */

export {};
